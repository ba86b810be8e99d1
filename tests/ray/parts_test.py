"""What needs no cluster: options, the output folder's guards, the layout and the engine."""

import contextlib
import json
import socket
import subprocess
import sys
import unittest
from unittest import mock

import whisper_static
from support import Case
from whisper_static.ray._arguments import parse
from whisper_static.ray._cluster import Layout, lay_out
from whisper_static.ray._engine import Engine
from whisper_static.ray._folder import Folder, to_line
from whisper_static.ray._shards import Plan, default_shard_size
from whisper_static.ray._work import Work


class InProcessTest(Case):
    def work(self, *options: str) -> Work:
        self.enterContext(contextlib.chdir(self.folder))
        usual = ["-o", "out", "--model", "tiny", "--device", "cpu", "--threads", "1", "--shard-size", "2"]
        return parse(["evaluate", "set.jsonl", *usual, *options])

    def decode(self, *options: str) -> None:
        plan = Plan(work := self.work(*options))
        engine = Engine(work, plan.max_length)
        with engine.model, Folder(work.output, work.settings() | plan.settings()) as folder:
            folder.begin()
            for shard in plan.read_unfinished():
                folder.store(engine.decode(shard))
            folder.summarise(plan.shards)

    def test_a_rerun_with_anything_else_is_refused(self) -> None:
        self.decode()
        before = self.receipts()
        self.assert_refused(self.start("--beam-size", "2"), "beam_size was not given and is now 2")
        self.assert_refused(self.start("--model", "base"), 'model was "tiny" and is now "base"')
        self.assert_refused(self.start("--shard-size", "3"), "shard_size was 2 and is now 3")
        self.assert_refused(self.start(command="transcribe"), 'command was "evaluate"')
        self.assertIn("of which 6 are finished", self.finish(self.start("--threads", "2")))
        self.write_manifest([*self.entries[:-1], self.entries[-1] | {"text": "Something else."}])
        self.assert_refused(self.start(), "dataset was")
        self.assertEqual(self.receipts(), before)

    def test_changed_weights_are_another_model(self) -> None:
        (self.folder / "tuned").mkdir()
        weights = self.folder / "tuned" / "model.safetensors"
        weights.write_bytes(b"one")
        before = self.work("--model", "tuned").settings()
        self.assertEqual(self.work("--model", "./tuned").settings(), before)
        weights.write_bytes(b"two")
        self.assertNotEqual(self.work("--model", "tuned").settings(), before)

    def test_folders_that_are_not_ours_are_refused(self) -> None:
        self.assert_refused(self.start("-o", "audio"), "not empty")
        self.output.mkdir()
        (self.output / "run.json").write_text('{"format_version": 2}')
        self.assert_refused(self.start(), "format version 2")
        (self.output / "run.json").write_text("{")
        self.assert_refused(self.start(), "damaged")

    def test_a_cut_or_missing_shard_counts_as_unfinished(self) -> None:
        self.decode()
        files = sorted(self.output.glob("shards/*/*.jsonl"))
        files[1].write_bytes(files[1].read_bytes()[:-1])
        files[2].unlink()
        files[4].with_suffix(".json").unlink()
        stored = Folder(self.output, {"command": "evaluate"}).stored(6)
        self.assertEqual([index for index, _ in stored], [0, 3, 5])

    def test_a_manifest_that_changes_during_the_run_stops_it(self) -> None:
        plan = Plan(self.work())
        self.write_manifest(self.entries[::-1])
        with self.assertRaisesRegex(RuntimeError, "has changed during the run"):
            next(plan.read_unfinished())

    def test_a_failed_device_gives_no_result(self) -> None:
        plan = Plan(work := self.work())
        engine = Engine(work, plan.max_length)
        self.enterContext(engine.model)
        self.enterContext(mock.patch.object(whisper_static.Job, "details", side_effect=RuntimeError("out of memory")))
        self.enterContext(mock.patch.object(whisper_static.Model, "has_failed", True))
        with self.assertRaisesRegex(RuntimeError, "the device on .* has failed: out of memory"):
            engine.decode(next(plan.read_unfinished()))

    def test_decoding_options_reach_the_engine(self) -> None:
        self.decode("--beam-size", "6", "--max-length", "14", "--language", "auto", "--normalizer", "none")
        self.assert_equals_harness(beam_size=6, max_length=14, language="auto", normalizer="none")

    def test_an_address_without_a_cluster_is_refused_at_once(self) -> None:
        silent = self.enterContext(socket.socket())
        silent.bind(("127.0.0.1", 0))
        self.assert_refused(self.start("--address", f"127.0.0.1:{silent.getsockname()[1]}"), "no cluster answers")

    def test_bad_input_gives_one_line(self) -> None:
        for run in [self.start(dataset="missing.jsonl"), self.start("--beam-size", "x"), self.start("--actors", "0")]:
            self.assertRegex(self.finish(run, 2), r"\Aerror: .*\n\Z")
        self.assertFalse(self.output.exists())


class PartsTest(unittest.TestCase):
    def test_options_take_their_types_from_the_python_calls(self) -> None:
        options = "--chunked --suppress_blank False --temperature 0,0.5 --logprob-threshold None --patience 2"
        work = parse(["transcribe", "a", "-o", "b", *options.split(), "--allowed-languages", "en,de", "--seed", "7"])
        wanted = {"chunked": True, "suppress_blank": False, "temperature": "0,0.5", "logprob_threshold": None}
        self.assertEqual(work.decoding, wanted | {"patience": 2.0, "allowed_languages": ["en", "de"], "seed": 7})

    def test_layouts(self) -> None:
        self.assertEqual(lay_out([(2, 0)], "auto", None, None), Layout(1, 2, 0))
        self.assertEqual(lay_out([(2, 0)], "auto", 2, None), Layout(2, 1, 0))
        self.assertEqual(lay_out([(64, 0), (18, 0)], "auto", None, None), Layout(20, 4, 0))
        self.assertEqual(lay_out([(64, 0), (16, 8)], "auto", None, None), Layout(8, 2, 1))
        self.assertEqual(lay_out([(64, 0), (16, 8)], "cpu", None, 16), Layout(5, 16, 0))
        with self.assertRaisesRegex(RuntimeError, "no GPU"):
            lay_out([(8, 0)], "cuda", None, None)
        with self.assertRaisesRegex(RuntimeError, "no room for --actors 3 with --threads 4"):
            lay_out([(8, 0)], "cpu", 3, 4)

    def test_the_number_of_shards_is_bounded(self) -> None:
        sizes = [default_shard_size(samples) for samples in (1, 2620, 1_000_000, 500_000_000)]
        self.assertEqual(sizes, [1, 11, 1000, 10_000])

    def test_a_line_is_always_json_in_utf_8(self) -> None:
        line = to_line({"name": "caf\udce9 है", "score": float("-inf")})
        self.assertEqual(json.loads(line.decode()), {"name": "caf\udce9 है", "score": None})

    def test_ray_is_optional(self) -> None:
        script = "import runpy, sys; sys.modules['ray'] = None; runpy.run_module('whisper_static.ray', {}, '__main__')"
        run = subprocess.run([sys.executable, "-c", script, "evaluate", "demo", "-o", "out"], capture_output=True)
        self.assertEqual(run.stderr, b"error: this needs Ray: pip install 'whisper-static[ray]'\n")
        self.assertEqual(run.returncode, 2)
