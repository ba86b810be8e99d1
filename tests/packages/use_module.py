"""use_module.py PREFIX before|after|absent: uses the module in PREFIX, with torch imported at that point.

It reads clip.opus and clip.parquet, and prints the clip's transcript.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

prefix, order = sys.argv[1:]
if order == "before":
    importlib.import_module("torch")

import whisper_static  # noqa: E402

package = Path(whisper_static.__file__).parent
assert package.is_relative_to(prefix), package
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

model = whisper_static.load_model("tiny")
text = model.transcribe("clip.opus")["text"]

if order == "absent":
    assert importlib.util.find_spec("torch") is None
else:
    assert ("torch" in sys.modules) == (order == "before")
    import torch

    assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64**3
    assert model.transcribe(torch.from_numpy(whisper_static.load_audio("clip.opus")))["text"] == text

libraries = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "libtorch_cpu" in line}
assert len(libraries) == 1, libraries

(clip,) = whisper_static.Dataset("clip.parquet")
assert clip.audio == Path("clip.opus").read_bytes()

if order != "before":  # it runs in a process of its own, so once is enough
    result = whisper_static.evaluate("tiny", baseline=False)["static"]
    assert result["samples"] == 16 and result["wer"] < 10, result
print(text)
