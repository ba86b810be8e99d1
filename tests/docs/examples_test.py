"""Runs the manual's shell and Python examples as they are written, each page in a folder that has the files they name.

whisper-tiny stands in for the larger models, under their names. The C++ example is part of the ordinary tests.
"""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "csrc/datasets/demo"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PROGRAMS = Path(os.environ["WS_PROGRAMS"])
NOT_RUN = {
    r"^scripts/test": "CI starts with it",
    r"^(conda|pip|cmake|python -m venv|scripts/build_conda_package) ?": "builds anew, as scripts/check_packages does",
    r"--device cuda|gpu_check": "needs a GPU",
    r"compare_(peers|commits|whisper|transformers|interfaces)|load_server|plan_check|tuned\.json": "takes long",
    r"\bSET\b|\bMODEL\b|@ H\)": "is a pattern",
}


def examples(page):
    """Each Python block, and each command of a shell block."""
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        yield from (
            (language, text) for text in (block.replace("\\\n", "").splitlines() if language == "sh" else [block])
        )


def write_files(folder):
    rows = [json.loads(line) for line in (DEMO / "manifest.jsonl").read_text().splitlines()[:2]]

    def audio(name, row=rows[0]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["ffmpeg", "-v", "error", "-i", DEMO / row["audio_filepath"], folder / name], check=True)

    for name in "talk.mp3 talk.mp4 talk.ogg rede.mp3 recordings/a.wav recordings/b/c.flac".split():
        audio(name)
    for name in "talk.txt script.txt rede.txt".split():
        (folder / name).write_text(rows[0]["text"])
    for name in "manifest.jsonl set.jsonl calls/manifest.jsonl".split():
        (folder / name).parent.mkdir(exist_ok=True)
        lines = (json.dumps(row | {"audio_filepath": str(DEMO / row["audio_filepath"])}) for row in rows)
        (folder / name).write_text("\n".join(lines))
    for name in "cv/hi", "cv-corpus-17.0-2024-03-15/de":
        audio(f"{name}/clips/1.mp3")
        (folder / name / "test.tsv").write_text(f"client_id\tpath\tsentence\nx\t1.mp3\t{rows[0]['text']}\n")
    for name in "dev-clean", "dev-other":
        audio(f"LibriSpeech/{name}/1/2/1-2-0000.flac")
        (folder / f"LibriSpeech/{name}/1/2/1-2.trans.txt").write_text(f"1-2-0000 {rows[0]['text'].upper()}\n")
    (folder / ".local/bin").mkdir(parents=True)
    for name in "scripts", "build":
        (folder / name).symlink_to(ROOT / name)


class Examples(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        shared = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.files, hub = shared / "files", shared / "hub"
        write_files(cls.files)
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        real = Path(os.environ.get("HF_HUB_CACHE", Path(os.environ.get("HF_HOME", cache / "huggingface"), "hub")))
        tiny, ctc = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
        hub.mkdir()
        for model, names in (tiny, [tiny, "openai/whisper-small", "openai/whisper-large-v3-turbo"]), (ctc, [ctc]):
            fetch = [PROGRAMS / "whisper_static", "transcribe", DEMO / "01.opus", "--model", model, "-o", shared]
            subprocess.run(fetch, check=True, stdout=subprocess.DEVNULL)
            for name in names:
                (hub / f"models--{name.replace('/', '--')}").symlink_to(real / f"models--{model.replace('/', '--')}")
        (cls.files / "wav2vec2-german").symlink_to(next(hub.glob("*wav2vec2*/snapshots/*")))
        path = os.pathsep.join([str(PROGRAMS), str(Path(sys.executable).parent), os.environ["PATH"]])
        cls.environment = os.environ | dict(PATH=path, HF_HUB_CACHE=hub, HF_HUB_OFFLINE="1", XDG_CACHE_HOME=cache)

    def serve(self, words, stack, **where):
        """It lasts to the end of the page."""
        with socket.socket() as port:
            port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            port.bind(("127.0.0.1", 8000))  # or the next examples would talk to somebody else's server
        server = stack.enter_context(subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **where))
        stack.callback(server.terminate)
        self.assertTrue(any("http://" in line for line in server.stderr), "the server did not start")

    def run_example(self, language, text, stack, **where):
        if language == "python":
            words = [os.environ["WS_CLIENT_PYTHON"] if "openai" in text else sys.executable, "-c", text]
        elif " serve " in text:
            return self.serve(["bash", "-c", f"exec {text}"], stack, **where)
        else:
            words = ["bash", "-eo", "pipefail", "-c", re.sub("^curl ", "curl --fail ", text)]
        run = subprocess.run(words, capture_output=True, text=True, **where)
        self.assertIn(run.returncode, (0, 2) if "--min-speedup" in text else (0,), run.stdout + run.stderr)

    def test_every_page(self):
        for page in PAGES:
            with tempfile.TemporaryDirectory() as home, contextlib.ExitStack() as stack:
                shutil.copytree(self.files, home, symlinks=True, dirs_exist_ok=True)
                for language, text in examples(page):
                    if not any(re.search(pattern, text) for pattern in NOT_RUN):
                        with self.subTest(f"{page.name}: {text}"):
                            self.run_example(language, text, stack, cwd=home, env=self.environment | {"HOME": home})


class Pages(unittest.TestCase):
    def test_every_exception_is_needed(self):
        texts = [text for page in PAGES for _, text in examples(page)]
        self.assertEqual([pattern for pattern in NOT_RUN if not any(re.search(pattern, text) for text in texts)], [])

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    titles = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text(), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
                    self.assertIn(anchor, ["", *anchors])


if __name__ == "__main__":
    unittest.main()
