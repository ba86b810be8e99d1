"""The command line. Its model and decoding options are made from the types of the Python calls' keywords."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin, get_type_hints

from .._options import EvaluateOptions, ModelOptions, TranscribeOptions
from ._work import Work

_DECODING = {"transcribe": get_type_hints(TranscribeOptions), "evaluate": get_type_hints(EvaluateOptions)}
_DEFAULT_MODEL = {"transcribe": "turbo", "evaluate": "small"}  # those of the two programs
# The engine is sized for the decoding options, so these follow from them.
_LOADING = {
    name: hint for name, hint in get_type_hints(ModelOptions).items() if name not in ("max_beams", "word_timestamps")
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not '{text}'")
    return int(text)


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected True or False, not '{text}'")
    return text.lower() == "true"


def _name_or_path(text: str) -> str:
    """Workers have another working directory."""
    return os.path.abspath(text) if os.path.exists(text) else text


def _or_none(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    def converted(text: str) -> Any:
        return None if text == "None" else convert(text)

    converted.__name__ = convert.__name__  # for argparse's message
    return converted


def _reading(hint: Any) -> dict[str, Any]:
    """The keywords of add_argument() for a value of this type."""
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    origins: list[Any] = [get_origin(kind) for kind in kinds]
    if origins == [Literal]:
        return {"choices": get_args(hint)}
    if hint is bool:
        return {"type": _switch, "nargs": "?", "const": True, "metavar": "True|False"}
    if hint == Sequence[str]:
        return {"type": lambda text: text.split(","), "metavar": "A,B"}
    if os.PathLike in origins:
        return {"type": _name_or_path, "metavar": "PATH"}
    is_list = Sequence in origins  # Model.submit() splits numbers at commas
    convert = str if is_list else kinds[0]
    metavar = "X,Y" if is_list else {int: "N", float: "X", str: "TEXT"}[convert]
    return {"type": _or_none(convert) if NoneType in kinds else convert, "metavar": metavar}


def _add(group: Any, name: str, **keywords: Any) -> None:
    group.add_argument(*dict.fromkeys(["--" + name.replace("_", "-"), "--" + name]), dest=name, **keywords)


def _parser() -> _Parser:
    parser = _Parser(prog="python -m whisper_static.ray", description="Transcribes or evaluates on a Ray cluster.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, decoding in _DECODING.items():
        command = commands.add_parser(
            name, help=f"{name} a data set", usage="%(prog)s DATASET -o FOLDER [options]", prog=f"{parser.prog} {name}"
        )
        command.add_argument("dataset", metavar="DATASET", help="a manifest, a folder or a data set's name")
        command.add_argument("-o", "--output", required=True, type=Path, metavar="FOLDER", help="a rerun resumes it")
        _add(command, "data_dir", metavar="PATH", help="where a named data set or a manifest's audio is")
        _add(command, "split", metavar="NAME")
        _add(command, "max_samples", type=_count, metavar="N")
        _add(command, "shard_size", type=_count, metavar="N", help="clips that are stored together")
        _add(command, "address", metavar="HOST:PORT", help="a cluster to join, or auto; else a local one is started")
        _add(command, "actors", type=_count, metavar="N", help="engines; by default as many as fit")
        if name == "evaluate":
            _add(command, "normalizer", default="auto", metavar="NAME")
        model = command.add_argument_group("the keywords of load_model()")
        _add(model, "model", type=_name_or_path, default=_DEFAULT_MODEL[name], help="default: %(default)s")
        _add(model, "device", choices=["auto", "cpu", "cuda"], default="auto")
        title = "the keywords of Model.submit_evaluation()" if name == "evaluate" else "the keywords of Model.submit()"
        for group, hints in [(model, _LOADING), (command.add_argument_group(title), decoding)]:
            for option, hint in hints.items():
                _add(group, option, default=argparse.SUPPRESS, **_reading(hint))
    return parser


def parse(arguments: Sequence[str] | None = None) -> Work:
    """Raises ValueError."""
    given = vars(_parser().parse_args(arguments))

    def pick(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    command = given["command"]
    return Work(
        command=command,
        dataset={"name": given["dataset"], "references": command == "evaluate"}
        | pick("data_dir", "split", "max_samples"),
        loading={"name": given["model"]} | pick("device", *_LOADING),
        decoding=pick(*_DECODING[command]),
        normalizer=given.get("normalizer"),
        **pick("output", "shard_size", "address", "actors"),
    )
