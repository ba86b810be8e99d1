"""Runs a Python peer in a process that imports nothing of the others.

python -m peers.worker MODULE JOB OUTCOME   does a job
python -m peers.worker MODULE JOB           prints the instruction sets that the peer would use
"""

import importlib
import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from peers.audio import read_wav
from peers.job import Job, Outcome, Settings
from peers.runtime import Runtime, as_samples


def work(runtime: Runtime, job: Job) -> Outcome:
    def transcribe(files: list[str]) -> tuple[list[str], float]:
        clips = [as_samples(read_wav(file)) for file in files]
        start = time.perf_counter()
        return runtime.transcribe(clips), time.perf_counter() - start

    size = 1 if job.chunked else job.settings.batch  # there the batch is of one file's chunks
    batches = [job.files[first : first + size] for first in range(0, len(job.files), size)]
    with ThreadPoolExecutor(job.settings.streams) as streams:
        if not job.whole_process:
            list(streams.map(transcribe, [job.files[:1]] * job.settings.streams))
        start = time.perf_counter()
        results = list(streams.map(transcribe, batches))
        seconds = time.perf_counter() - start
    texts = [text for batch, _ in results for text in batch]
    return Outcome(texts, seconds, runtime.version, 1000 * statistics.median(took for _, took in results))


def main(module: str, job_file: str, outcome_file: str | None = None) -> None:
    peer = importlib.import_module(f"peers.{module}")
    fields = json.loads(Path(job_file).read_bytes())
    job = Job(**fields | {"settings": Settings(**fields["settings"])})
    if outcome_file:
        Path(outcome_file).write_text(json.dumps(asdict(work(peer.Peer(job), job))))
    else:
        peer.print_instruction_sets(job)


if __name__ == "__main__":
    main(*sys.argv[1:])
