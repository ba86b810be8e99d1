"""Makes each line's clips from a folder with common_voice/LANG and LibriSpeech."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from peers import audio
from peers.job import Failed
from peers.lines import Line

WINDOW = 30 * audio.BYTES_PER_SECOND
FULL_WINDOW = 29 * audio.BYTES_PER_SECOND
MAX_CHAPTERS = 16  # of a larger LibriSpeech, since they are held in memory


@dataclass(frozen=True)
class Clip:
    sound: bytes
    text: str


def text_lines(file: Path) -> list[str]:
    try:
        return [line for line in file.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError as error:
        raise Failed(f"{file} is not UTF-8") from error


def common_voice(folder: Path) -> Iterator[Clip]:
    table = folder / "validated.tsv"
    # Releases differ in their quoting, and the normaliser drops quotes anyway.
    rows = ([cell.strip(' "') for cell in line.split("\t")] for line in text_lines(table))
    header = [name.lower() for name in next(rows, [])]
    if not {"path", "sentence"} <= set(header):
        raise Failed(f"{table} must start with tab-separated column names, among them path and sentence")
    for number, row in enumerate(rows, 1):
        cells = dict(zip(header, row, strict=False))
        if not (cells.get("path") and cells.get("sentence")):
            raise Failed(f"row {number} of {table} lacks a path or a sentence")
        yield Clip(audio.decode(folder / "clips" / cells["path"]), cells["sentence"])


def chapters(folder: Path) -> Iterator[list[Clip]]:
    for listing in sorted(folder.rglob("*.trans.txt"))[:MAX_CHAPTERS]:
        rows = (line.strip().partition(" ") for line in text_lines(listing))
        yield [Clip(audio.decode(listing.with_name(f"{name}.flac")), text) for name, _, text in rows]


def join(clips: Sequence[Clip]) -> Clip:
    return Clip(b"".join(clip.sound for clip in clips), " ".join(clip.text for clip in clips))


def full_windows(chapter: Sequence[Clip]) -> Iterator[Clip]:
    """Joins whole utterances into 29 to 30 s, so that no side has padding to skip. Each is used at most once."""
    left = list(chapter)
    while True:
        choices: dict[int, list[Clip]] = {0: []}  # by length
        for clip in left:
            for length, chosen in list(choices.items()):
                if length + len(clip.sound) <= WINDOW:
                    choices.setdefault(length + len(clip.sound), [*chosen, clip])
            if max(choices) >= FULL_WINDOW:
                break
        else:
            return
        window = choices[max(choices)]
        yield join(window)
        left = [clip for clip in left if not any(clip is used for used in window)]


def in_turn(groups: Sequence[Sequence[Clip]]) -> Iterator[Clip]:
    """One of each group, then the next of each, so that even a few clips have many speakers."""
    return (clip for turn in itertools.zip_longest(*groups) for clip in turn if clip)


def candidates(line: Line, folder: Path) -> Iterator[Clip]:
    if line.speech in ("hindi", "english"):
        return (clip for clip in common_voice(folder / "common_voice" / line.language) if len(clip.sound) <= WINDOW)
    read = list(chapters(folder / "LibriSpeech"))
    if line.speech == "windows":
        return in_turn([list(full_windows(chapter)) for chapter in read])
    if line.speech == "chapters":
        return map(join, read)
    return (clip for clip in in_turn(read) if len(clip.sound) <= WINDOW)


def write_clips(line: Line, folder: Path, destination: Path) -> dict[str, str]:
    """Returns each WAV file's reference text."""
    references = {}
    for index, clip in enumerate(itertools.islice(candidates(line, folder), line.clips)):
        file = destination / f"{index:05}.wav"
        audio.write_wav(file, clip.sound)
        references[str(file)] = clip.text
    if len(references) < line.clips:
        raise Failed(f"{folder} gives {len(references)} clips of '{line.speech}', not {line.clips}")
    return references
