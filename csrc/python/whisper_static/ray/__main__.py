"""The command: plans a run, has the cluster decode what the output folder lacks, and reports."""

import importlib.util
import os
import signal
import sys
from contextlib import closing, redirect_stdout
from typing import Any

from ._arguments import parse
from ._folder import Folder
from ._shards import Plan
from ._work import Work

# Ray reads these when it is imported.
_DEFAULTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_LOG_LEVEL": "CRITICAL", "RAY_BACKEND_LOG_LEVEL": "fatal"}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, on Linux too


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _decode(work: Work, plan: Plan, folder: Folder) -> None:
    os.environ.update(_DEFAULTS | dict(os.environ) | ({} if work.address else _LOOPBACK_ONLY))
    from . import _cluster, _pipeline

    with redirect_stdout(sys.stderr), _cluster.connected(work.address):  # Ray prints its notices
        layout, description = _pipeline.try_out(work, plan)
        _say(f"Actors: {layout.actors}, threads each: {layout.threads}; {description}")
        folder.begin()
        with closing(_pipeline.decode(work, plan, layout)) as results:
            for done, result in enumerate(results, plan.shards - plan.unfinished + 1):
                for error in folder.store(result):
                    _say(f"failed: {error}")
                _say(f"Shard {result.index} is stored: {done} of {plan.shards}")


def _print(summary: dict[str, Any]) -> None:
    print(f"{summary['samples']} clips, {summary['failed_samples']} failed, {summary['audio_seconds']:.1f} s of audio")
    if "wer" in summary:
        print(f"WER {summary['wer']:.2f}%, CER {summary['cer']:.2f}%")


def _run(work: Work) -> int:
    if importlib.util.find_spec("ray") is None:
        raise RuntimeError("this needs Ray: pip install 'whisper-static[ray]'")
    plan = Plan(work)
    for note in plan.notes:
        _say(note)
    with Folder(work.output, work.settings() | plan.settings()) as folder:
        for index, failed in folder.stored(plan.shards):
            plan.mark_stored(index, failed)
        _say(f"{plan.samples} clips in {plan.shards} shards, of which {plan.shards - plan.unfinished} are finished")
        if plan.unfinished:
            _decode(work, plan, folder)
        summary = folder.summarise(plan.shards)
    _print(summary)
    return 1 if summary["failed_samples"] else 0


def main() -> int:
    try:
        return _run(parse())
    except KeyboardInterrupt:
        _say("Interrupted. The same command goes on from the finished shards.")
        return 128 + signal.SIGINT
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        _say("error: " + " ".join(str(error).splitlines()))
        return 2


if __name__ == "__main__":
    sys.exit(main())
