"""How each runtime is started, and how its results are read."""

import json
import re
import shutil
import statistics
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path

from peers.job import Failed, Job, Outcome
from peers.lines import Line
from peers.process import run

OURS = "whisper-static"
PEERS = ("openvino", "faster-whisper", "whisper.cpp", "onnxruntime", "transformers")

Environment = Mapping[str, str]

# Every library that picks its instructions at run time has a switch of its own.
AVX2_CAP = {
    "WHISPER_STATIC_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OV_CPU_MAX_ISA": "AVX2",
}


def can_run(side: str, line: Line) -> bool:
    return side not in (("faster-whisper", "whisper.cpp") if line.is_ctc else ("onnxruntime",))


def check_cap(instruction_sets: str) -> None:
    if not instruction_sets:
        raise Failed("it does not say which instruction sets it uses")
    if re.search("avx.?512|avx3|avx10|amx|vnni", instruction_sets, re.IGNORECASE):
        raise Failed(f"the cap at AVX2 has no effect: it uses {instruction_sets}")


def converted(peer: str, model: str, cache: Path) -> Path:
    folder = cache / "models" / model.rpartition("/")[2] / peer
    if not folder.is_dir():
        print(f"Converting {model} for {peer}", file=sys.stderr)
        partial = folder.with_name(f"{peer}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        returning_memory = {"MALLOC_MMAP_THRESHOLD_": str(2**20)}  # glibc would keep the weights' freed copies
        run([sys.executable, "-m", "peers.convert", peer, model, partial], returning_memory)
        partial.rename(folder)
    return folder


def read_texts(job: Job, folder: Path) -> list[str]:
    files = (folder / Path(file).with_suffix(".txt").name for file in job.files)
    return [" ".join(file.read_text(encoding="utf-8", errors="replace").split()) for file in files]


class Side(ABC):
    @abstractmethod
    def run(self, job: Job, environment: Environment, scratch: Path) -> Outcome:
        """`scratch` is an empty folder."""


@dataclass
class Ours(Side):
    harness: Path  # whisper_static is beside it

    def run(self, job: Job, environment: Environment, scratch: Path) -> Outcome:
        options = ["--model", job.model, "--language", job.language, "--threads", job.threads, "--device", "cpu"]
        if job.settings.precision != "default":
            options += ["--precision", job.settings.precision]
        if job.whole_process:
            options += ["--beam_size", job.beam_size if job.beam_size > 1 else None, "--chunked", job.chunked]
            options += ["--output_format", "txt", "--output_dir", scratch]
            done = run([self.harness.with_name("whisper_static"), "transcribe", *job.files, *options], environment)
            outcome = Outcome(read_texts(job, scratch), done.seconds, "", peak_mb=done.peak_mb)
            if environment == AVX2_CAP:  # only the harness names its kernels
                short = replace(job, files=job.files[:1], whole_process=False, max_length=8)
                outcome.instruction_sets = self.run(short, environment, scratch).instruction_sets
            return outcome

        manifest, report, predictions = (scratch / name for name in ("clips.jsonl", "report.json", "texts.jsonl"))
        manifest.write_text("".join(json.dumps({"audio_filepath": file, "text": "-"}) + "\n" for file in job.files))
        options += ["--dataset", manifest, "--batch-size", job.settings.batch]
        options += [] if job.is_ctc else ["--max-length", job.max_length]
        options += ["--no-baseline", "--no-loss", "--json", report, "--predictions", predictions]
        done = run([self.harness, *options], environment)
        side = json.loads(report.read_bytes())["static"]
        texts = [json.loads(line)["pred_text"] for line in predictions.read_bytes().splitlines()]
        return Outcome(texts, side["seconds"], "", side["latency_p50_ms"], done.peak_mb, side["kernels"])


@dataclass
class PythonPeer(Side):
    module: str

    def run(self, job: Job, environment: Environment, scratch: Path) -> Outcome:
        (scratch / "job.json").write_text(json.dumps(asdict(job)))
        module = f"{self.module}_ctc" if job.is_ctc else self.module
        worker = [sys.executable, "-m", "peers.worker", module, scratch / "job.json"]
        done = run([*worker, scratch / "outcome.json"], environment)
        outcome = Outcome(**json.loads((scratch / "outcome.json").read_bytes()))
        outcome.peak_mb = done.peak_mb
        if job.whole_process:
            outcome.seconds, outcome.latency_ms = done.seconds, None
        if environment == AVX2_CAP:
            log = run(worker, AVX2_CAP | {"ONEDNN_VERBOSE": "1"}).output
            outcome.instruction_sets = "; ".join(re.findall(r"(?:ISA: |,isa:)(.+)", log))
        return outcome


@dataclass
class WhisperCpp(Side):
    program: Path

    def run(self, job: Job, environment: Environment, scratch: Path) -> Outcome:
        if job.settings.batch > 1 or job.settings.streams > 1:
            raise Failed("whisper-cli works on one clip at a time")
        options = ["--model", Path(job.model) / f"{job.settings.precision}.bin", "--language", job.language]
        options += ["--threads", job.threads, "--beam-size", job.beam_size, "--no-gpu", "--output-txt"]
        options += ["--flash-attn" if job.settings.flash_attention else "--no-flash-attn"]
        outputs = [scratch / Path(file).stem for file in job.files]
        files = job.files
        if not job.whole_process:  # its own limit is 220 new tokens
            options += ["--no-timestamps", "--no-fallback", "--best-of", 1]
            files, outputs = [files[0], *files], [scratch / "warm-up", *outputs]
        for file, output in zip(files, outputs, strict=True):
            options += ["--file", file, "--output-file", output]
        done = run([self.program, *options], environment)

        listed = done.output.partition("CPU :")[2].partition("\n")[0]
        features = " ".join(re.findall(r"(?:SSE|AVX|AMX|NEON)\w*(?= = 1)", listed))
        outcome = Outcome(read_texts(job, scratch), done.seconds, "", None, done.peak_mb, features)
        if not job.whole_process:  # it prints no time for a clip, but writes each text as soon as it has it
            ends = [output.with_suffix(".txt").stat().st_mtime for output in outputs]
            outcome.seconds = ends[-1] - ends[0]
            outcome.latency_ms = 1000 * statistics.median(after - before for before, after in pairwise(ends))
        return outcome
