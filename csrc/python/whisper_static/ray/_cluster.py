"""Starts or joins a cluster, and shares its cores and GPUs out among engines."""

import logging
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

import ray

_USUAL_THREADS = 4
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Layout:
    actors: int
    threads: int  # for each of them
    gpus: int


def _check_reachable(address: str) -> None:
    """Ray itself keeps trying for many minutes."""
    host, _, port = address.rpartition(":")
    if "/" in host or not port.isdecimal():
        raise ValueError(f"--address must be HOST:PORT or auto, not '{address}'")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise RuntimeError(f"no cluster answers at {address}: {error}") from None


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    try:
        if address:
            if address != "auto":
                _check_reachable(address)
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        else:
            # Even with the dashboard and usage statistics off, Ray starts a server that asks the clouds' metadata
            # addresses where it runs, and has no setting against that. Its search for TPUs can ask them too.
            with mock.patch("ray._private.node.Node.start_api_server"):
                ray.init(
                    "local",
                    include_dashboard=False,
                    resources={"TPU": 0},
                    logging_level=logging.ERROR,
                    log_to_driver=False,
                )
        yield
    finally:
        ray.shutdown()


def machines() -> list[tuple[int, int]]:
    """The CPUs and GPUs of each machine that takes work."""
    resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return [(int(has["CPU"]), int(has.get("GPU", 0))) for has in resources if has.get("CPU", 0) >= 1]


def lay_out(machines: Sequence[tuple[int, int]], device: str, actors: int | None, threads: int | None) -> Layout:
    """An engine for each GPU if there are any, and otherwise for every few CPUs."""
    on_gpus = device == "cuda" or (device == "auto" and any(gpus for _, gpus in machines))
    usable = [(cpus, gpus if on_gpus else cpus) for cpus, gpus in machines if gpus or not on_gpus]
    if not usable:
        raise RuntimeError(f"the cluster has no {'GPU' if on_gpus else 'CPU'}")

    def room(threads: int) -> int:
        return sum(min(cpus // threads, most) for cpus, most in usable)

    if not threads:
        wanted = actors or (room(1) if on_gpus else 1)
        threads = next((count for count in range(_USUAL_THREADS, 1, -1) if room(count) >= wanted), 1)
    if threads < 1 or room(threads) < (actors or 1):
        raise RuntimeError(f"the cluster has no room for --actors {actors or 1} with --threads {threads}")
    return Layout(actors or room(threads), threads, int(on_gpus))
