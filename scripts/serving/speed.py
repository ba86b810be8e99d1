"""The server's throughput beside the harness's, its latency beside the API's, and a tuned config under its load."""

import json
import math
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from serving.process import Server, form


def throughput(programs: Path, options: list[str], dataset: str, clients: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Server(programs / "whisper_static", options) as server:
        report, predictions = Path(folder, "report.json"), Path(folder, "predictions.jsonl")
        harness = [str(programs / "whisper_static_eval"), "--dataset", dataset, "--no-baseline", "--no-loss", *options]
        for _ in range(rounds):
            outputs = ["--json", str(report), "--predictions", str(predictions)]
            subprocess.run(harness + outputs, check=True, capture_output=True)
            reference = json.loads(report.read_text())["static"]["samples_per_second"]
            rows = map(json.loads, predictions.read_text().splitlines())
            bodies = [form(Path(row["audio_filepath"]).read_bytes(), language=row["language"]) for row in rows]
            server.transcribe(bodies[0])
            start = time.perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                list(pool.map(server.transcribe, bodies))
            rate = len(bodies) / (time.perf_counter() - start)
            print(f"samples/s: harness {reference:.2f}, server {rate:.2f}, which is {rate / reference:.1%}", flush=True)


def latency(programs: Path, model: str, files: list[Path], rounds: int) -> None:
    command = [str(programs / "whisper_static_api_latency"), model]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as api,
        Server(programs / "whisper_static", ["--model", model]) as server,
    ):
        assert api.stdin and api.stdout
        pairs = []
        for file in files * (rounds + 1):
            print(file, file=api.stdin)
            direct = float(api.stdout.readline())
            time.sleep(0.01)  # until that process's threads have stopped spinning
            start = time.perf_counter()
            server.transcribe(form(file.read_bytes()))
            pairs.append((direct, 1000 * (time.perf_counter() - start)))
            time.sleep(0.01)
    del pairs[: len(files)]
    direct, served = (statistics.median(side) for side in zip(*pairs, strict=True))
    extra = statistics.median(http - api for api, http in pairs)
    print(f"median ms of {len(pairs)} pairs: API {direct:.1f}, server {served:.1f}, difference {extra:.1f}")


def arrivals(programs: Path, config: Path, files: list[Path], requests: int, seed: int) -> bool:
    """Whether the server meets the config's limit, under Poisson arrivals at the config's rate."""
    measured = json.loads(config.read_text())["measured"]
    rate, fraction, limit = (measured[k] for k in ("requests_per_second", "max_latency_percentile", "max_latency_ms"))
    chance = random.Random(seed)
    bodies = [form(file.read_bytes()) for file in files]
    with Server(programs / "whisper_static", ["--config", str(config)]) as server, ThreadPoolExecutor(256) as pool:

        def answer(body: bytes, due: float) -> float:
            server.transcribe(body)
            return 1000 * (time.perf_counter() - due)

        answers, due = [], time.perf_counter()
        for _ in range(requests):
            due += chance.expovariate(rate)
            time.sleep(max(0, due - time.perf_counter()))
            answers.append(pool.submit(answer, chance.choice(bodies), due))
        found = sorted(each.result() for each in answers)[math.ceil(fraction * requests) - 1]
    print(f"{requests} requests at {rate:.2f} a second: p{100 * fraction:g} {found:.0f} ms, limit {limit:g} ms")
    return bool(found <= limit)
