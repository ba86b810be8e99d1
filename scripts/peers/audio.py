"""Audio as the bytes of 16-bit mono samples at 16 kHz, and the WAV files that every side reads."""

import wave
from pathlib import Path

from peers.job import Failed

SAMPLE_RATE = 16000
BYTES_PER_SECOND = 2 * SAMPLE_RATE


def decode(path: Path) -> bytes:
    import av

    resampler = av.AudioResampler(format="s16", layout="mono", rate=SAMPLE_RATE)
    try:
        with av.open(str(path)) as container:
            frames = [out for frame in [*container.decode(audio=0), None] for out in resampler.resample(frame)]
    except av.FFmpegError as error:
        raise Failed(f"cannot read {path}: {error.strerror}") from error
    return b"".join(bytes(frame.planes[0])[: 2 * frame.samples] for frame in frames)


def read_wav(path: str) -> bytes:
    with wave.open(path) as file:
        return bytes(file.readframes(file.getnframes()))


def write_wav(path: Path, sound: bytes) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(sound)
