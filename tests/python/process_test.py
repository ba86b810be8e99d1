"""What the module does to the process around it. Each case is a program of its own."""

import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from support import DEMO

START = f"""
import numpy, whisper_static
clip = {str(DEMO[7])!r}
def load(**options):
    return whisper_static.load_model("tiny", **dict(device="cpu", precision="fp32", threads=1) | options)
def hours():
    return numpy.tile(whisper_static.load_audio(clip), 1000)
"""


def start(program, before="", **environment):
    words = [sys.executable, "-uc", before + START + textwrap.dedent(program)]
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return subprocess.Popen(words, text=True, env=os.environ | environment, **pipes)


class Process(unittest.TestCase):
    def finish(self, process, status=0):
        with process:
            output = process.stdout.read()
        self.assertEqual(process.returncode, status, output)
        return output

    def test_torch_may_come_first_or_last_and_keeps_its_threads(self):
        program = """
            import concurrent.futures
            model = load()
            print(model.transcribe(clip)["text"][:7])
            import torch
            elsewhere = concurrent.futures.ThreadPoolExecutor().submit(torch.get_num_threads).result()
            print(torch.get_num_threads(), elsewhere, (torch.ones(64, 64) @ torch.ones(64, 64)).sum().item())
            print(model.transcribe(torch.from_numpy(whisper_static.load_audio(clip)))["text"][:7])
        """
        usual = subprocess.check_output([sys.executable, "-c", "import torch; print(torch.get_num_threads())"])
        for before, threads in [("", int(usual)), ("import torch; torch.set_num_threads(3)", 3)]:
            self.assertEqual(self.finish(start(program, before)), f" Please\n{threads} {threads} 262144.0\n Please\n")

    def test_another_version_of_torch_is_refused_by_name(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in [("torch/__init__.py", ""), ("torch-1.2.3.dist-info/METADATA", "Version: 1.2.3")]:
            (folder / name).parent.mkdir()
            (folder / name).write_text(text)
        output = self.finish(start("", f"import sys; sys.path.insert(0, {str(folder)!r})"), 1)
        self.assertRegex(output, r"ImportError: .*torch 1\.2\.3")

    def test_ctrl_c_stops_the_work_and_leaves_the_model_fit(self):
        process = start("""
            import concurrent.futures, unittest
            model, audio, result = load(), hours(), whisper_static.Job.result
            def announce(job):
                globals()["awaited"] = job
                print("started")
                return result(job)
            whisper_static.Job.result = announce
            for given in audio, [audio, audio]:
                unittest.TestCase().assertRaises(KeyboardInterrupt, model.transcribe, given)
                unittest.TestCase().assertRaises(concurrent.futures.CancelledError, result, awaited)
            print(result(model.submit(clip))["text"][:7])
        """)
        for _ in range(2):
            self.assertEqual(process.stdout.readline(), "started\n")
            process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process), " Please\n")

    def test_ctrl_c_stops_the_probe(self):
        cache = Path(self.enterContext(tempfile.TemporaryDirectory()))
        hub = os.environ.get("HF_HOME", Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface"))
        process = start("load(precision='auto')", XDG_CACHE_HOME=str(cache), HF_HOME=str(hub))
        self.assertIn("checking which shortcuts", process.stdout.readline())
        process.send_signal(signal.SIGINT)
        self.assertIn("KeyboardInterrupt", self.finish(process, -signal.SIGINT))
        self.assertEqual(list(cache.rglob("*.plan")), [])

    def test_other_threads_run_during_a_wait(self):
        # The thread that feeds the pipe is the only way for the audio to arrive.
        program = """
            import os, threading
            reading, writing = os.pipe()
            def feed():
                with open(writing, "wb", 0) as pipe:
                    for byte in open(clip, "rb").read():
                        pipe.write(bytes([byte]))
            model = load()
            threading.Timer(0.2, feed).start()
            print(model.transcribe(f"/dev/fd/{reading}")["text"][:7])
        """
        self.assertEqual(self.finish(start(program)), " Please\n")

    def test_exits_cleanly_in_the_middle_of_work(self):
        program = """
            import os, tempfile, threading
            model = load()
            job = model.submit(hours())
            os.mkfifo(pipe := tempfile.mktemp())
            stalled = model.submit(pipe)  # nobody writes to it
            next(iter(job))
            os.remove(pipe)
            assert not stalled.done()
            threading.Thread(target=lambda: threading.Event().wait() and job, daemon=True).start()
        """
        self.assertEqual(self.finish(start(program)), "")

    def test_a_forked_copy_is_refused_and_does_not_hang(self):
        program = """
            import os, warnings
            warnings.simplefilter("ignore")
            model = load(threads=2)
            if os.fork() == 0:
                try:
                    model.transcribe(clip)
                except RuntimeError as error:
                    print(error)
            else:
                print(os.wait()[1], model.transcribe(clip)["text"][:7])
        """
        self.assertRegex(self.finish(start(program)), "after a fork.*\n0  Please\n$")


if __name__ == "__main__":
    unittest.main()
