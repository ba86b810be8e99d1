"""What a run was asked to do, and which part of that decides its results."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_ONLY_SPEED = {"threads", "batch_size", "encoder_batch_size"}


@dataclass(frozen=True)
class Work:
    command: str
    dataset: dict[str, Any]  # the keywords of Dataset(),
    loading: dict[str, Any]  # of load_model(),
    decoding: dict[str, Any]  # and of submit() or submit_evaluation()
    normalizer: str | None  # None for transcription
    output: Path
    shard_size: int | None
    address: str | None
    actors: int | None

    def settings(self) -> dict[str, Any]:
        """What must stay the same for two runs to share a folder."""
        loading = {name: value for name, value in self.loading.items() if name not in _ONLY_SPEED}
        loading["model"] = loading.pop("name")
        for name in ("model", "plan"):
            if name in loading and Path(loading[name]).exists():
                loading[name] = "files with the SHA-256 " + _digest(Path(loading[name]))
        return {"command": self.command, **loading, **self.decoding, "normalizer": self.normalizer}


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
