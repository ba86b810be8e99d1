"""The commands that pip puts on the PATH. They are outside the package so that they start without importing it."""

import importlib.util
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _become(program: str) -> NoReturn:
    spec = importlib.util.find_spec("whisper_static")
    assert spec is not None and spec.origin is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)  # its modules, without its __init__
    from whisper_static._built import TORCH_IS_PYTHONS

    if TORCH_IS_PYTHONS:
        from whisper_static._torch_package import find_torch

        try:
            find_torch()
        except ImportError as error:
            sys.exit(str(error))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(Path(spec.origin).parent / "bin" / program, [program, *sys.argv[1:]])


def whisper_static() -> NoReturn:
    _become("whisper_static")


def whisper_static_eval() -> NoReturn:
    _become("whisper_static_eval")
