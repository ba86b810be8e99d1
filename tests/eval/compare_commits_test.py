"""scripts/compare_commits, with stand-ins for the two builds that report made-up figures."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/compare_commits"

# The machine loses 10% of its speed with every run.
STAND_IN = """
import json, pathlib, sys
log = pathlib.Path(sys.argv[0]).with_name("log")
with log.open("a") as out:
    print(pathlib.Path(sys.argv[0]).name, *sys.argv[1:], file=out)
value = lambda option: sys.argv[sys.argv.index(option) + 1]
side = dict(samples_per_second=SPEED * 0.9 ** len(log.read_text().splitlines()), wer=WER, cer=1, loss=None,
            peak_memory_mb=1, looping_samples=0)
report = dict(static=side, settings=dict(plan="fp32", lead_metric="wer"), gate=[])
if "--compare-to" in sys.argv:
    more = WER - json.loads(pathlib.Path(value("--compare-to")).read_text())["static"]["wer"]
    limit = float(value("--max-wer-increase"))
    report["stored_comparison"] = dict(samples=1, differing_transcripts=0, wer_difference=more,
                                       wer_difference_interval=[more, more])
    report["gate"] = [dict(figure="WER increase over the stored run", value=more, at_most=limit, passed=more <= limit)]
pathlib.Path(value("--json")).write_text(json.dumps(report))
sys.exit(STATUS or (0 if all(check["passed"] for check in report["gate"]) else 2))
"""


class CompareCommits(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def program(self, name: str, speed: float = 10, wer: float = 5, status: int = 0) -> str:
        file = self.folder / name
        file.write_text(f"#!{sys.executable} -S\nSPEED, WER, STATUS = {speed}, {wer}, {status}\n{STAND_IN}")
        file.chmod(0o755)
        return str(file)

    def compare(self, b: str, *options: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, SCRIPT, self.program("a"), b, *options], capture_output=True, text=True)

    def test_equal_builds_pass_on_a_machine_that_drifts(self) -> None:
        run = self.compare(self.program("b"), "--rounds", "4", "--", "--dataset", "my clips")
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        calls = (self.folder / "log").read_text().splitlines()
        self.assertEqual("".join(call[0] for call in calls), "abbaabba")
        self.assertTrue(all("--dataset my clips" in call for call in calls))

    def test_a_slowdown_is_caught(self) -> None:
        run = self.compare(self.program("b", speed=9), "--rounds", "2")
        self.assertEqual(run.returncode, 2)
        self.assertIn("MISSED: slowdown", run.stdout)
        self.assertIn("passed: WER", run.stdout)

    def test_more_errors_are_caught_in_a_faster_build(self) -> None:
        run = self.compare(self.program("b", speed=20, wer=6), "--rounds", "2")
        self.assertEqual(run.returncode, 2)
        self.assertIn("passed: slowdown", run.stdout)
        self.assertIn("MISSED: WER increase over A: 1.00", run.stdout)

    def test_a_failure_is_not_a_verdict(self) -> None:
        for arguments, cause in (
            ([self.program("broken", status=1)], "ended with status 1"),
            (["no-such-commit"], "neither a commit nor a program"),
            ([self.program("b"), "--rounds", "0"], "--rounds"),
            ([self.program("b"), "--rounds", "many"], "--rounds"),
            ([self.program("b"), "--", "--json=mine.json"], "--json"),
        ):
            with self.subTest(cause):
                run = self.compare(*arguments)
                self.assertEqual(run.returncode, 1)
                self.assertIn(cause, run.stderr)


if __name__ == "__main__":
    unittest.main()
