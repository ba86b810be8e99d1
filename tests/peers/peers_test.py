"""The parts of scripts/compare_peers that need no peer, with stand-ins for the programs that it starts."""

import contextlib
import importlib.util
import io
import random
import struct
import sys
import tempfile
import unittest
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from peers import audio, speech
from peers.chart import chart
from peers.job import Failed, Job, Outcome, Settings
from peers.lines import LINES
from peers.main import parse_options
from peers.process import run
from peers.results import Comparison, gather
from peers.runner import Runner
from peers.scoring import keep_marks, loops
from peers.settings import best_settings
from peers.sides import OURS, PEERS, Environment, Ours, Side, WhisperCpp
from peers.table import markdown

SECOND = audio.BYTES_PER_SECOND
TABLE = 'path\tsentence\tlocale\na.wav\tone "two\thi\nb.wav\tthree\thi\nc.wav\tfour\thi\n'


def wrong_clips(references: Sequence[str], texts: Sequence[str], language: str) -> float:
    return 100 * sum(a != b for a, b in zip(references, texts, strict=True)) / len(texts)


@dataclass
class StandIn(Side):
    seconds: float = 1
    texts: Sequence[str] = ('one "two', "three", "four")
    instructions: str = "avx2"
    fails: bool = False
    calls: list[tuple[Job, Environment]] = field(default_factory=list)

    def run(self, job: Job, environment: Environment, scratch: Path) -> Outcome:
        self.calls.append((job, environment))
        if self.fails:
            raise Failed("broken")
        texts = list(self.texts[: len(job.files)])
        return Outcome(texts, self.seconds, "1.0", 100 * self.seconds, 1000 / self.seconds, self.instructions)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(mock.patch("peers.audio.decode", lambda path: audio.read_wav(str(path))))
        stack.enter_context(mock.patch("peers.runner.converted", lambda peer, model, cache: cache / peer))
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        self.table = self.folder / "common_voice" / "hi" / "validated.tsv"
        clips = self.table.with_name("clips")
        clips.mkdir(parents=True)
        self.table.write_text(TABLE)
        for seconds, name in enumerate("abc", 1):
            audio.write_wav(clips / f"{name}.wav", bytes(seconds * SECOND))

    def measure(self, sides: dict[str, Side], line: str = "hindi", avx2: bool = False, cores: int = 2) -> list[str]:
        runner = Runner(sides, self.folder, self.folder, self.folder, cores, avx2)
        runner.run_line(line, replace(LINES[line], clips=3))
        return runner.failures

    def comparisons(self) -> list[Comparison]:
        return gather(self.folder, wrong_clips)

    def program(self, name: str, body: str) -> Path:
        file = self.folder / name
        file.write_text(f"#!{sys.executable}\nimport json, os, sys\nwords = sys.argv\n{body}\n")
        file.chmod(0o755)
        return file


class Clips(Case):
    def texts(self, clips: int) -> list[str]:
        return list(speech.write_clips(replace(LINES["hindi"], clips=clips), self.folder, self.folder).values())

    def test_a_table_reads_alike_however_it_was_saved(self) -> None:
        for text in (
            TABLE,
            "\ufeff" + TABLE,
            TABLE.replace("\n", "\r\n"),
            TABLE.replace("\n", " \n\n"),
            TABLE.replace("path", '"Path"'),
        ):
            self.table.write_bytes(text.encode())
            self.assertEqual(self.texts(3), ['one "two', "three", "four"])

    def test_too_few_clips_are_refused(self) -> None:
        with self.assertRaisesRegex(Failed, "gives 3 clips of 'hindi', not 4"):
            self.texts(4)

    def test_a_bad_table_fails_its_line_alone(self) -> None:
        for content in (TABLE.encode("utf-16"), TABLE.replace("\t", ",").encode(), TABLE.replace("four", "").encode()):
            self.table.write_bytes(content)
            self.assertEqual(self.measure({OURS: StandIn()}), ["the clips of hindi"])

    def test_windows_are_full_and_use_an_utterance_once(self) -> None:
        generator = random.Random(1)
        for _ in range(5):
            lengths = [2 * generator.randrange(SECOND, 8 * SECOND) for _ in range(30)]
            windows = list(speech.full_windows([speech.Clip(bytes(n), str(i)) for i, n in enumerate(lengths)]))
            used = [int(word) for window in windows for word in window.text.split()]
            self.assertGreaterEqual(len(windows), 5)
            self.assertEqual(len(used), len(set(used)))
            for window in windows:
                self.assertTrue(29 * SECOND <= len(window.sound) <= 30 * SECOND)
                self.assertEqual(len(window.sound), sum(lengths[int(word)] for word in window.text.split()))


class Running(Case):
    def test_a_failed_peer_loses_no_other_run(self) -> None:
        failures = self.measure({OURS: StandIn(), "openvino": StandIn(fails=True), "transformers": StandIn()})
        self.assertEqual(failures, ["openvino on hindi"])
        self.assertEqual(list(self.comparisons()[0].sides), [OURS, "transformers"])

    def test_missing_transcripts_are_a_failure(self) -> None:
        self.assertEqual(self.measure({OURS: StandIn(texts=["one"])}), [f"{OURS} on hindi"])

    def test_sides_get_the_same_work_after_a_warm_up(self) -> None:
        ours, peer = StandIn(), StandIn()
        self.measure({OURS: ours, "openvino": peer})
        self.assertEqual([len(job.files) for job, _ in ours.calls], [1, 3])
        mine, theirs = ours.calls[1][0], peer.calls[1][0]
        self.assertEqual(mine, replace(theirs, model=mine.model, settings=mine.settings))

    def test_each_family_has_its_own_peers(self) -> None:
        for model, names in (("small", ["faster-whisper"]), ("wav2vec2-base-960h", ["onnxruntime"])):
            sides = {"faster-whisper": StandIn(), "onnxruntime": StandIn()}
            runner = Runner(sides, self.folder, self.folder, self.folder, 2)
            runner.run_line("hindi", replace(LINES["hindi"], clips=3, model=model))
            self.assertEqual([name for name, side in sides.items() if side.calls], names)
            self.assertEqual(sides[names[0]].calls[0][0].is_ctc, model != "small")

    def test_a_cap_without_effect_is_a_failure(self) -> None:
        ours = StandIn()
        sides: dict[str, Side] = {OURS: ours, "openvino": StandIn(instructions="brgemm_avx512_bf16")}
        self.assertEqual(
            self.measure(sides | {"whisper.cpp": StandIn(instructions="")}, avx2=True),
            ["openvino on hindi", "whisper.cpp on hindi"],
        )
        self.assertEqual(ours.calls[1][1]["WHISPER_STATIC_ISA"], "avx2")

    def test_no_peer_has_more_clips_in_flight_than_the_line_allows(self) -> None:
        for line in LINES.values():
            for peer in PEERS:
                for cores in (1, 2, 6, 64):
                    settings = best_settings(peer, line, cores, avx2=False)
                    self.assertLessEqual(settings.batch * settings.streams, line.batch)
                    self.assertEqual(cores % settings.streams, 0)

    def test_a_process_is_measured_and_its_failure_quoted(self) -> None:
        small, large = (run([self.program("p", f"block = b'x' * {size}")], {}) for size in (0, 300_000_000))
        self.assertLess(small.peak_mb, 200)
        self.assertGreater(large.peak_mb, 300)
        with self.assertRaisesRegex(Failed, "status 1:\nno model"):
            run([self.program("p", "sys.exit('no model')")], {})

    def test_bad_options_are_refused(self) -> None:
        self.assertEqual(parse_options(["--report", "--lines", "tiny, base,tiny"]).lines, ["tiny", "base"])
        for words in (["--report", "--lines", "huge"], ["--report", "--clips", "0"], ["--speech", "nowhere"], []):
            with self.assertRaises(SystemExit):
                parse_options(words)


class Programs(Case):
    JOB = Job("model", ["x/0.wav", "x/1.wav"], "hi", 2, Settings("default"), 225, whole_process=False)

    def test_the_harness_is_timed_by_its_own_clock(self) -> None:
        body = """after = lambda option: words[words.index(option) + 1]
json.dump({"static": {"seconds": 7, "latency_p50_ms": 9, "kernels": "k"}}, open(after("--json"), "w"))
lines = [json.dumps({"pred_text": json.loads(line)["audio_filepath"]}) for line in open(after("--dataset"))]
open(after("--predictions"), "w").write("\\n".join(lines))"""
        outcome = Ours(self.program("harness", body)).run(self.JOB, {}, self.folder)
        self.assertEqual((outcome.texts, outcome.seconds, outcome.latency_ms), (self.JOB.files, 7, 9))

    def test_the_command_gets_the_beam_size_and_its_files_are_read(self) -> None:
        body = """after = lambda option: words[words.index(option) + 1]
for name in "01":
    open(f"{after('--output_dir')}/{name}.txt", "w").write(f"{name}\\n{after('--beam_size')} {after('--chunked')}")"""
        ours = Ours(self.program("whisper_static", body).with_name("harness"))
        job = replace(self.JOB, whole_process=True)
        self.assertEqual(ours.run(job, {}, self.folder).texts, ["0 None False", "1 None False"])
        self.assertEqual(ours.run(replace(job, beam_size=5, chunked=True), {}, self.folder).texts[0], "0 5 True")

    def test_whisper_cpp_is_timed_from_the_end_of_its_warm_up(self) -> None:
        body = """print("system_info: WHISPER : COREML = 0 | CPU : AVX = 1 | AVX2 = 1 | ")
outputs = [words[i + 1] + ".txt" for i, word in enumerate(words) if word == "--output-file"]
for output, end in zip(outputs, (100, 102, 106)):
    open(output, "w").write(f" at\\n {end}\\n")
    os.utime(output, (end, end))"""
        outcome = WhisperCpp(self.program("whisper-cli", body)).run(self.JOB, {}, self.folder)
        self.assertEqual((outcome.texts, outcome.seconds, outcome.latency_ms), (["at 102", "at 106"], 6, 3000))
        self.assertEqual(outcome.instruction_sets, "AVX AVX2")


class Reporting(Case):
    def test_separate_runs_meet_the_best_peer_of_each_figure(self) -> None:
        self.measure({"transformers": StandIn(10), "openvino": StandIn(4)})
        self.measure({OURS: StandIn(1)})
        self.measure({OURS: StandIn(2), "openvino": StandIn(1)}, "single")
        text = markdown(self.comparisons())
        self.assertIn("| 3.00 samples/s | 0.75 samples/s, OpenVINO | **4.00×** |", text)
        self.assertIn("| 1,000 MB | 100 MB, transformers | **0.10×** |", text)
        self.assertIn("| 200 ms | 100 ms, OpenVINO | **0.50×** |", text)

    def test_capped_runs_are_kept_apart(self) -> None:
        self.measure({OURS: StandIn()})
        self.measure({"openvino": StandIn()}, avx2=True)
        self.assertEqual([one.advantage("samples_per_second") for one in self.comparisons()], [None, None])

    def test_runs_on_other_cores_or_clips_are_refused(self) -> None:
        self.measure({OURS: StandIn()})
        self.measure({"openvino": StandIn()}, cores=4)
        with self.assertRaisesRegex(Failed, "differ in their machine"):
            self.comparisons()
        self.table.write_text(TABLE.replace("four", "five"))
        self.measure({"openvino": StandIn()})
        with self.assertRaisesRegex(Failed, "differ in their references"):
            self.comparisons()

    def test_a_clip_that_loops_on_one_side_is_left_out_on_all(self) -> None:
        self.measure(
            {OURS: StandIn(texts=["x", "y", "four"]), "openvino": StandIn(texts=["la " * 40, "three", "four"])}
        )
        sides = self.comparisons()[0].sides.values()
        scores = [(round(side["wer"]), side["wer_without_loops"], side["loops"]) for side in sides]
        self.assertEqual(scores, [(67, 50, 0), (33, 0, 1)])

    def test_bars_are_as_long_as_the_sides_are_fast(self) -> None:
        for line in ("hindi", "single"):
            self.measure({OURS: StandIn(1), "openvino": StandIn(4)}, line)
        comparisons = [replace(one, machine="<b> & co") for one in self.comparisons()]
        drawing = ElementTree.fromstring(chart(comparisons))
        bars = [float(bar.attrib["width"]) for bar in drawing.findall("{*}rect")[1:]]
        self.assertEqual([bars[0] / bar for bar in bars], [1, 4, 1, 4])
        self.assertIn("<b> & co", "".join(drawing.itertext()))

    def test_hindi_words_stay_whole(self) -> None:
        self.assertEqual(keep_marks(" मैं जा रहा हूँ। “OK”?"), "मैं जा रहा हूँ ok")
        self.assertFalse(loops("मैं मोहन के साथ गेंद खेलने जा रहा हूँ।"))


@unittest.skipUnless(importlib.util.find_spec("numpy"), "needs NumPy")
class Ggml(unittest.TestCase):
    def test_names_are_those_of_openai_whisper(self) -> None:
        from peers import ggml

        names = {
            "model.encoder.layer_norm.bias": "encoder.ln_post.bias",
            "model.decoder.layer_norm.weight": "decoder.ln.weight",
            "model.decoder.layers.3.encoder_attn_layer_norm.bias": "decoder.blocks.3.cross_attn_ln.bias",
            "model.encoder.layers.0.self_attn.k_proj.weight": "encoder.blocks.0.attn.key.weight",
            "model.encoder.layers.0.final_layer_norm.weight": "encoder.blocks.0.mlp_ln.weight",
        }
        self.assertEqual({name: ggml.tensor_name(name) for name in names}, names)
        self.assertEqual(ggml.token_bytes("ĠcafÃ©ĊłŃ"), " café\n".encode() + b"\xa0\xad")

    def test_a_convolution_bias_is_a_column_of_floats(self) -> None:
        import numpy as np
        from peers import ggml

        file = io.BytesIO()
        ggml.write_tensor(file, "encoder.conv1.bias", np.array([1, 2], np.float16))
        self.assertEqual(struct.unpack("<5i18s2f", file.getvalue()), (2, 18, 0, 1, 2, b"encoder.conv1.bias", 1, 2))


if __name__ == "__main__":
    unittest.main()
