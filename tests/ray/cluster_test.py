"""The command on real local clusters."""

import ipaddress
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from unittest import mock

import psutil
import whisper_static
from support import CLIPS, Case, wait_until

LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


def has_ended(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


class FaultTest(Case):
    def test_a_killed_worker_loses_and_repeats_no_clip(self) -> None:
        gate = self.gate(CLIPS - 3)
        run = self.start("--actors", str(min(2, len(os.sched_getaffinity(0)))))
        victim = gate.wait_for_reader(run)
        self.assertIn(victim, [child.pid for child in psutil.Process(run.pid).children(recursive=True)])
        os.kill(victim, signal.SIGKILL)
        gate.open()
        self.finish(run)
        self.assertNotEqual(self.receipts()["000000004.json"]["pid"], victim)
        self.assert_equals_harness()

    def stop_midway_and_resume(self, how: signal.Signals, status: int) -> str:
        gate = self.gate(CLIPS - 1)
        run = self.start()
        gate.wait_for_reader(run)
        wait_until(lambda: len(self.receipts()) >= 2)
        cluster = psutil.Process(run.pid).children(recursive=True)
        agents = [process for process in cluster if process.name().startswith(("ray::Dashboard", "ray::RuntimeEnv"))]
        (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)  # a terminal signals the whole group
        for agent in agents if how == signal.SIGKILL else []:  # they would idle for two minutes more
            with suppress(psutil.NoSuchProcess):
                agent.kill()
        errors = self.finish(run, status)
        gate.open()
        wait_until(lambda: all(map(has_ended, cluster)))
        before = self.receipts()
        self.assertLess(len(before), 6)
        self.assertFalse((self.output / "summary.json").exists())

        self.assertIn(f"of which {len(before)} are finished", self.finish(self.start("--batch-size", "4")))
        self.assertEqual({name: self.receipts()[name] for name in before}, before)
        return errors

    def test_a_rerun_after_a_killed_driver_skips_finished_shards(self) -> None:
        self.stop_midway_and_resume(signal.SIGKILL, -signal.SIGKILL)
        self.assert_equals_harness()

    def test_ctrl_c_ends_the_cluster_and_keeps_finished_shards(self) -> None:
        errors = self.stop_midway_and_resume(signal.SIGINT, 130)
        self.assertIn("Interrupted", errors)
        self.assertNotIn("Traceback", errors)

    def test_a_bad_clip_is_scored_as_deletions_and_tried_again_alone(self) -> None:
        whole = self.files[3].read_bytes()
        self.files[3].write_bytes(b"not audio")
        self.assertRegex(self.finish(self.start("--language", "English"), 1), "failed: .*03.opus")
        self.assertEqual([row["index"] for row in self.rows() if "error" in row], [3])
        self.assert_equals_harness(language="English")

        self.files[3].write_bytes(whole)
        neighbour = self.files[2].rename(self.folder / "aside")
        self.finish(self.start("--language", "English"))
        neighbour.rename(self.files[2])
        self.assert_equals_harness(language="English")

    def test_a_mistake_is_reported_and_does_not_bind_the_folder(self) -> None:
        self.assert_refused(self.start("--language", "Klingon"), "Klingon")
        self.assertFalse((self.output / "run.json").exists())


class ClusterTest(Case):
    def start_cluster(self) -> tuple[subprocess.Popen[str], str]:
        self.enterContext(mock.patch.dict(os.environ, LOOPBACK_ONLY))
        command = [sys.executable, Path(__file__).with_name("three_nodes.py")]
        cluster = self.enterContext(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return cluster, cluster.stdout.readline().strip()

    def test_another_machine_takes_over_from_one_that_is_lost(self) -> None:
        cluster, address = self.start_cluster()
        gate = self.gate(CLIPS - 3)
        run = self.start("--address", address, "--actors", "2")
        worker = psutil.Process(gate.wait_for_reader(run))
        self.assertIn(worker, psutil.Process(cluster.pid).children(recursive=True))
        raylet = next(parent for parent in worker.parents() if parent.name() == "raylet")
        for process in [raylet, *raylet.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        gate.open()
        self.finish(run)
        self.assert_equals_harness()

    def test_a_local_cluster_is_private_and_its_engine_overlaps_shards(self) -> None:
        gate = self.gate(0)
        run = self.start()
        gate.wait_for_reader(run)
        listening, commands = [], []
        for process in [driver := psutil.Process(run.pid), *driver.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                listening += [socket.laddr.ip for socket in process.net_connections() if socket.status == "LISTEN"]
                commands += process.cmdline()
        self.assertGreater(len(listening), 3)
        for address in listening:
            self.assertTrue(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback, address)
        self.assertEqual([word for word in commands if word.endswith("dashboard.py")], [])
        self.assert_refused(self.start(), "another run is writing")

        gate.open()
        self.finish(run)
        first, second, *_ = self.receipts().values()
        self.assertEqual(first["pid"], second["pid"])
        self.assertLess(second["started"], first["finished"])

    def test_transcribes_a_folder_and_a_manifest_on_a_cluster_that_it_joins(self) -> None:
        cluster, address = self.start_cluster()
        options = ["--address", address, "--word_timestamps", "--beam-size", "2"]
        model = self.enterContext(whisper_static.load_model("tiny", "cpu", threads=1))

        def check(audio: list[whisper_static.Audio]) -> None:
            found = [
                {"text": row["pred_text"], "segments": row["segments"], "language": row["language"]}
                for row in self.rows()
            ]
            self.assertEqual(found, model.transcribe(audio, word_timestamps=True, beam_size=2))

        self.finish(self.start(*options, "--max-samples", "3", command="transcribe", dataset="audio"))
        check(self.files[:3])

        self.output = self.folder / "parts"
        self.write_manifest([{"audio": "audio/00.opus", "offset": 1, "duration": 2}, {"audio": "audio/01.opus"}])
        self.finish(self.start(*options, "-o", "parts", command="transcribe"))
        check([whisper_static.File(self.files[0], 1, 2), self.files[1]])
        self.assertEqual([row.get("offset") for row in self.rows()], [1, None])
        self.assertIsNone(cluster.poll())
