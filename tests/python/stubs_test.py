"""The types that editors see are those of the built module, and reach every field of the C++ options."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import ROOT
from whisper_static import _core, _options

# What only one side has, or has in another form.
IN_PYTHON_ONLY = {"TranscribeOptions": {"fp16"}, "GenerateOptions": {"do_sample", "temperature", "use_cache"}}
ARGUMENTS_OF_LOAD_MODEL = {"model", "device", "model_dir"}
PARTS_OF_LANGUAGE = {"allowed_languages", "script"}


class Stubs(unittest.TestCase):
    def test_the_stub_is_current(self):
        stub = ROOT / "csrc/python/whisper_static/_core.pyi"
        fresh = Path(self.enterContext(tempfile.TemporaryDirectory()), stub.name)
        command = [sys.executable, "-m", "nanobind.stubgen", "-q", "-m", "whisper_static._core", "-o"]
        subprocess.run([*command, fresh], check=True)
        self.assertEqual(
            fresh.read_text(), stub.read_text(), f"run: PYTHONPATH=build/python {' '.join(command)} {stub}"
        )

    def test_every_field_is_a_keyword(self):
        header = (ROOT / "include/whisper_static/options.h").read_text()
        for name in ("ModelOptions", "TranscribeOptions", "GenerateOptions", "EvaluateOptions"):
            body = re.search(rf"struct {name} {{(.*?)\n}};", header, re.DOTALL)[1]
            fields = set(re.findall(r"^  [\w:<>]+ (\w+)(?:;| =)", body, re.MULTILINE))
            bound = {key for key, value in vars(getattr(_core, name)).items() if isinstance(value, property)}
            self.assertEqual(bound - PARTS_OF_LANGUAGE, fields)
            self.assertEqual(
                set(getattr(_options, name).__annotations__) - IN_PYTHON_ONLY.get(name, set()),
                bound - ARGUMENTS_OF_LOAD_MODEL,
            )


if __name__ == "__main__":
    unittest.main()
