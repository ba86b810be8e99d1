"""`whisper_static tune` with whisper-tiny. Its limits are so loose or so tight that no verdict depends on speed."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from serving.process import DEMO, Server, form

PROGRAMS = Path(os.environ["WS_PROGRAMS"])
PROGRAM = PROGRAMS / "whisper_static"
QUICK = "--model tiny --device cpu --threads 1 --min-duration-sec 0 --max-latency-percentile 0.5 --dataset audio"


class Tune(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        (self.folder / "audio").mkdir()
        (self.folder / "tiny").mkdir()  # which is not the model
        shutil.copy(DEMO[7], self.folder / "audio")

    def start(self, options):
        words = [PROGRAM, "tune", *QUICK.split(), "--report-dir", "report", *options.split()]
        return subprocess.Popen(words, cwd=self.folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def finish(self, options, status):
        with self.start(options) as process:
            output = process.stdout.read()
        self.assertEqual(process.returncode, status, output)
        return output

    def report(self):
        return json.loads((self.folder / "report/trials.json").read_text())

    def test_the_winner_is_confirmed_and_every_command_takes_its_config(self):
        output = self.finish("--max-latency-ms 1e6 --max-batch-size 1 --output tuned.json", 0)
        self.assertLess(output.index("This will take about"), output.index("alone"))
        report = self.report()
        self.assertEqual(report["winner"], report["trials"][-1])
        self.assertEqual((report["winner"]["kind"], report["winner"]["requests"]), ("confirmation", 100))
        for figure, slack in ("process_threads", 3), ("peak_memory_mb", 20):  # readers start as they are needed
            self.assertLessEqual(report["winner"][figure], report["trials"][1][figure] + slack)
        self.assertIn("<circle", (self.folder / "report/chart.html").read_text())

        config = self.folder / "tuned.json"
        rate = json.loads(config.read_text())["measured"]["requests_per_second"]
        self.assertAlmostEqual(rate * 1.1, report["winner"]["rate"])
        self.assertIn(f"Plan for {rate:.2f} a second", output)
        with Server(PROGRAM, ["--config", str(config)]) as server:
            text = server.transcribe(form(DEMO[7].read_bytes()))
        command = [PROGRAM, "transcribe", DEMO[7], "--config", config, "-o", "-", "-f", "txt"]
        self.assertEqual(subprocess.check_output(command, text=True).strip(), text)
        harness = [PROGRAMS / "whisper_static_eval", "--batch-size", "3", "--config", config, "--max-samples", "1"]
        subprocess.check_output([*harness, "--no-baseline", "--json", self.folder / "run.json"])
        settings = json.loads((self.folder / "run.json").read_text())["settings"]
        self.assertEqual((settings["model"], settings["threads"], settings["batch_size"]), ("tiny", 1, 3))

    def test_nothing_qualifies(self):
        output = self.finish("--max-latency-ms 0.01 --output tuned.json", 2)
        self.assertRegex(output, r"No setting meets the limit\. The closest is 1 thread.*p50 \d+ ms")
        self.assertIsNone(self.report()["winner"])
        self.assertFalse((self.folder / "tuned.json").exists())

    def test_a_failed_trial_is_recorded_and_ctrl_c_keeps_the_finished_ones(self):
        with self.start("--max-latency-ms 1e6 --max-batch-size 4096 --beam-size 32") as process:
            self.assertIn("memory", next(line for line in process.stdout if "failed" in line))
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, -signal.SIGINT)
        report = self.report()
        self.assertFalse(report["finished"])
        self.assertEqual([trial["batch_size"] for trial in report["trials"][:3]], [1, 4096, 2048])
        self.assertIn("memory", report["trials"][1]["error"])

    def test_faults_are_named_and_are_not_status_2(self):
        self.assertIn("0.9999", self.finish("--max-latency-ms 500 --max-latency-percentile 95", 105))
        self.assertIn("overwritten", self.finish(f"--max-latency-ms 500 --output audio/{DEMO[7].name}", 1))
        (self.folder / "audio/notes.mp3").write_text("no sound here")
        self.assertIn("notes.mp3", self.finish("--max-latency-ms 500", 1))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # in the background it is ignored, also by children
    unittest.main()
