"""Each side's best settings. The options of scripts/compare_peers try others."""

from pathlib import Path

from peers.job import Settings
from peers.lines import Line
from peers.sides import OURS


def best_settings(side: str, line: Line, threads: int, avx2: bool) -> Settings:
    # A stream for each core beats threads that share a clip, where there are clips enough.
    streams = max(count for count in range(1, min(line.batch, line.clips) + 1) if threads % count == 0)
    if side == OURS:
        return Settings("default", line.batch)
    if side in ("openvino", "onnxruntime"):
        return Settings("int8", streams=streams)
    if side == "faster-whisper":
        return Settings("int8", batch=8 if line.chunked else max(1, min(4, line.batch // streams)), streams=streams)
    if side == "whisper.cpp":
        return Settings("q4_0")  # twice as fast as q8_0, since ggml repacks it for its products
    has_bf16 = not avx2 and "bf16" in Path("/proc/cpuinfo").read_text()
    if line.is_ctc:
        return Settings("bf16" if has_bf16 else "int8", streams=streams)
    return Settings("bf16" if has_bf16 else "fp32", min(8, line.batch))
