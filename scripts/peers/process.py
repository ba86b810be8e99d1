"""Starts the programs under comparison, and measures them all in one way."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from peers.job import Failed

# Several peers report their use to their makers unless told not to, OpenVINO as soon as it is imported.
NO_TELEMETRY = dict.fromkeys(
    ("OPENVINO_TELEMETRY_OPTOUT", "NNCF_CI", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"), "1"
)


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float  # of the largest process in its tree
    output: str


def run(command: Sequence[object], environment: Mapping[str, str]) -> Finished:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **NO_TELEMETRY, **environment},
            )
        except OSError as error:
            raise Failed(f"cannot start {words[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if child.returncode != 0:
        raise Failed(f"{words[0]} ended with status {child.returncode}:\n{output[-1500:].strip()}")
    return Finished(seconds, usage.ru_maxrss * 1024 / 1e6, output)


def pin_to_physical_cores() -> int:
    """Keeps this process and its children on one hardware thread of each core that it may use. Returns how many."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        cores.setdefault(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text(), cpu)
    os.sched_setaffinity(0, cores.values())
    return len(cores)
