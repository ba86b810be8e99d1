"""`whisper_static serve` as a child process, and a client that costs it little."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DEMO = sorted((ROOT / "csrc/datasets/demo").glob("*.opus"))
ROUTE = "/v1/audio/transcriptions"
BOUNDARY = "a-line-that-no-audio-holds"
HEADERS = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


def form(audio: bytes, **fields: str) -> bytes:
    parts = [('name="file"; filename="clip"', audio), *((f'name="{k}"', v.encode()) for k, v in fields.items())]
    start = f"--{BOUNDARY}\r\nContent-Disposition: form-data; "
    body = b"".join(f"{start}{about}\r\n\r\n".encode() + content + b"\r\n" for about, content in parts)
    return body + f"--{BOUNDARY}--\r\n".encode()


class Server:
    """Listens on a free port of loopback for as long as a `with` block lasts."""

    def __init__(self, program: Path, options: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self._log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen([program, "serve", "--port", "0", *options], stderr=self._log, env=env)
        while not (ready := re.search(r"at (http://.*:(\d+))\n", self.log())):
            if self.process.poll() is not None:
                raise RuntimeError(f"the server did not start: {self.log()}")
            time.sleep(0.02)
        self.url, self.port = ready[1], int(ready[2])

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._log.close()

    def log(self) -> str:
        return Path(self._log.name).read_text()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port)

    def ask(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        connection = self.connect()
        try:
            connection.request("GET" if body is None else "POST", path, body, HEADERS)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def transcribe(self, body: bytes) -> Any:
        status, answer = self.ask(ROUTE, body)
        if status != 200:
            raise RuntimeError(f"status {status}: {answer.decode()}")
        return json.loads(answer)["text"]

    def metrics(self) -> dict[str, float]:
        lines = self.ask("/metrics")[1].decode().splitlines()
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}
