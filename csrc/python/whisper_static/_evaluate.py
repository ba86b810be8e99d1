"""whisper_static_eval, which needs processes of its own to measure each side's memory and threads."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ._audio import StrPath

_PROGRAM = Path(__file__).parent / "bin" / "whisper_static_eval"
_FIRST_USAGE_STATUS = 100  # CLI11's


class EvaluationError(RuntimeError):
    """The evaluation failed, or missed a limit. `report` has what was measured, if anything was."""

    report: dict[str, Any] | None


def evaluate(
    model: StrPath | None = None,
    dataset: StrPath | None = None,
    *,
    baseline: bool = True,
    loss: bool = True,
    ablate: bool = False,
    verbose: bool = False,
    **options: StrPath | float | None,
) -> dict[str, Any]:
    """Returns the report that --json writes. The options are the command's, with underscores."""
    flags = [
        flag for flag, on in [("--no-baseline", not baseline), ("--no-loss", not loss), ("--ablate", ablate)] if on
    ]
    if "json" in options:
        raise TypeError("evaluate() returns the report, so it has no option 'json'")
    for name, value in {"model": model, "dataset": dataset, **options}.items():
        if value is not None:
            flags += [
                "--" + name.replace("_", "-"),
                ("on" if value else "off") if isinstance(value, bool) else str(value),
            ]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.json")
        output = None if verbose else subprocess.PIPE
        run = subprocess.run([_PROGRAM, "--json", file, *flags], stdout=output, stderr=output, errors="replace")
        report: dict[str, Any] | None = json.loads(file.read_bytes()) if file.exists() else None
    if run.returncode == 0 and report is not None:
        return report
    lines = (run.stderr or "").splitlines()
    if run.returncode >= _FIRST_USAGE_STATUS:
        raise ValueError(lines[0] if lines else "whisper_static_eval refused the options")
    causes = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    error = EvaluationError("; ".join(causes[:3]) or f"whisper_static_eval ended with the status {run.returncode}")
    error.report = report
    raise error
