"""Good, broken, oversized and dropped requests at once. Every answer must be the one that its request gets alone."""

import json
import os
import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from serving.process import DEMO, HEADERS, ROUTE, Server, form

CLIENTS = 24
MOST_GROWTH = 1.05  # of resident memory, from the second fifth of the run to the last
KINDS = {"good": 40, "streamed": 15, "broken": 15, "oversized": 10, "dropped in upload": 10, "dropped in wait": 10}


class Soak:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.clips = [file.read_bytes() for file in DEMO]
        self.texts = [server.transcribe(form(clip)) for clip in self.clips]
        assert len(set(self.texts)) == len(self.clips)
        self.oversized = form(bytes(3_000_000))

    def drop(self, body: bytes, sent: int, wait: float) -> None:
        connection = self.server.connect()
        connection.request("POST", ROUTE, body[:sent], {**HEADERS, "Content-Length": str(len(body))})
        time.sleep(wait)
        connection.close()

    def request(self, seed: int) -> tuple[str, bool]:
        """Its kind, and whether the answer was right."""
        chance = random.Random(seed)
        kind = chance.choices(list(KINDS), list(KINDS.values()))[0]
        clip, text = chance.choice(list(zip(self.clips, self.texts, strict=True)))
        if kind == "good":
            return kind, self.server.transcribe(form(clip)) == text
        if kind == "streamed":
            lines = self.server.ask(ROUTE, form(clip, stream="true"))[1].splitlines()
            *deltas, done = (json.loads(line[6:]) for line in lines if line.startswith(b"data: "))
            return kind, "".join(event["delta"] for event in deltas) == done["text"] == text
        if kind == "broken":
            broken = chance.choice([b"", clip[: chance.randrange(1, 100)], b"not audio " * chance.randrange(1, 9999)])
            return kind, self.server.ask(ROUTE, form(broken))[0] == 400
        if kind == "oversized":
            return kind, self.server.ask(ROUTE, self.oversized)[0] == 413
        body = form(clip, stream=chance.choice(["true", "false"]))
        self.drop(body, chance.randrange(len(body)) if kind == "dropped in upload" else len(body), chance.random() / 10)
        return kind, True

    def held(self) -> tuple[int, int]:
        """Threads and descriptors, once the server is idle."""
        while self.server.metrics()["whisper_static_queue_length"] > 0:
            time.sleep(0.05)
        time.sleep(0.5)
        return len(os.listdir(f"/proc/{self.server.process.pid}/task")), len(
            os.listdir(f"/proc/{self.server.process.pid}/fd")
        )


def soak(programs: Path, requests: int) -> bool:
    with Server(programs / "whisper_static", ["--model", "tiny", "--max-upload-mb", "1"]) as server:
        run = Soak(server)
        answers: Counter[tuple[str, bool]] = Counter()
        fifths, held = [], []
        for fifth in range(5):
            memory = []
            with ThreadPoolExecutor(CLIENTS) as pool:
                for answer in pool.map(run.request, range(fifth, requests, 5)):
                    answers[answer] += 1
                    if answers.total() % 10 == 0:
                        memory.append(server.metrics()["process_resident_memory_bytes"] / 1e6)
            fifths.append(statistics.median(memory))
            held.append(run.held())
        failures = [name for name in server.metrics() if 'status="5' in name]
        server.process.terminate()
        status = server.process.wait()
    wrong = sum(count for (_, is_right), count in answers.items() if not is_right)
    print(", ".join(f"{answers[kind, True] + answers[kind, False]} {kind}" for kind in KINDS))
    print(f"wrong answers: {wrong}; server errors: {failures}; exit status: {status}")
    print("median MB in each fifth:", *(f"{value:.0f}" for value in fifths), "\nidle threads and descriptors:", *held)
    return wrong == 0 and not failures and status == 0 and fifths[4] <= MOST_GROWTH * fifths[1] and held[4] == held[1]
