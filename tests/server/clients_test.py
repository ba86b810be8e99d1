"""The server as OpenAI's client, curl and Prometheus meet it. scripts/check_clients runs this."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import openai
from openai.types import Model
from openai.types.audio import Transcription, TranscriptionVerbose, TranslationVerbose
from prometheus_client.parser import text_string_to_metric_families
from serving.process import DEMO, ROUTE, Server

PROGRAM = Path(os.environ["WS_PROGRAMS"], "whisper_static")
TINY = ["--model", "tiny", "--device", "cpu"]
CLIP = DEMO[0]
LONG = ("long.ogg", b"".join(file.read_bytes() for file in DEMO))  # Ogg streams may be chained


def client_of(server, key="unused"):
    # Strict validation checks each answer against the client's own types.
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0, _strict_response_validation=True)


class Formats(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server(PROGRAM, TINY))
        cls.client = cls.enterClassContext(client_of(cls.server))
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / LONG[0]).write_bytes(LONG[1])

    def transcribe(self, file=CLIP, **options):
        return self.client.audio.transcriptions.create(model="whisper-1", file=file, **options)

    def command(self, *options):
        greedy = ["--beam_size", "None", "--best_of", "None", "-o", "-"]
        words = [PROGRAM, "transcribe", self.folder / LONG[0], *TINY, *greedy, *options]
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    def test_json_and_text(self):
        answer = self.transcribe()
        self.assertIsInstance(answer, Transcription)
        self.assertRegex(answer.text, r"^The f\w+ leaves at dawn.*bed\.$")
        self.assertEqual(answer.usage.seconds, 5)
        self.assertEqual(self.transcribe(response_format="text"), answer.text + "\n")

    def test_subtitles_are_the_commands(self):
        for kind in "srt", "vtt":
            self.assertEqual(self.transcribe(LONG, response_format=kind), self.command("-f", kind))

    def test_verbose_json_has_the_commands_segments_and_words(self):
        expected = json.loads(self.command("-f", "json", "--word_timestamps", "--initial_prompt", "Über ferries."))
        answer = self.transcribe(
            LONG, response_format="verbose_json", timestamp_granularities=["word", "segment"], prompt="Über ferries."
        )
        self.assertIsInstance(answer, TranscriptionVerbose)
        self.assertEqual((answer.language, answer.text), ("english", expected["text"].strip()))
        words = [word for segment in expected["segments"] for word in segment.pop("words")]
        self.assertEqual([segment.model_dump() for segment in answer.segments], expected["segments"])
        self.assertEqual(
            [(word.word, word.start, word.end) for word in answer.words],
            [(word["word"].strip(), word["start"], word["end"]) for word in words],
        )

    def test_granularities_choose_what_is_listed(self):
        self.assertIsNone(self.transcribe(response_format="verbose_json").words)
        self.assertIsNone(self.transcribe(response_format="verbose_json", timestamp_granularities=["word"]).segments)

    def test_language_and_temperature_reach_the_model(self):
        answer = self.transcribe(response_format="verbose_json", language="de", temperature=0.3)
        self.assertEqual((answer.language, answer.segments[0].temperature), ("german", 0.3))

    def test_translation(self):
        answer = self.client.audio.translations.create(model="tiny", file=CLIP, response_format="verbose_json")
        self.assertIsInstance(answer, TranslationVerbose)
        self.assertEqual((answer.task, answer.language), ("translate", "english"))
        self.assertIn("leaves at dawn", answer.text)

    def test_deltas_add_up_to_the_text(self):
        *deltas, done = self.transcribe(LONG, stream=True)
        self.assertGreater(len(deltas), 5)
        self.assertEqual({event.type for event in deltas}, {"transcript.text.delta"})
        self.assertEqual(done.type, "transcript.text.done")
        self.assertEqual("".join(event.delta for event in deltas), done.text)
        self.assertEqual(done.text, self.transcribe(LONG).text)

    def test_models(self):
        self.assertEqual([model.id for model in self.client.models.list()], ["whisper-1", "tiny"])
        self.assertIsInstance(self.client.models.retrieve("whisper-1"), Model)

    def test_errors_become_the_clients_exceptions(self):
        with self.assertRaises(openai.BadRequestError) as caught:
            self.transcribe(("notes.mp3", b"no sound here"), stream=True)
        self.assertEqual((caught.exception.code, caught.exception.param), ("invalid_audio", "file"))
        with self.assertRaises(openai.NotFoundError) as caught:
            self.client.audio.transcriptions.create(model="large", file=CLIP)
        self.assertEqual(caught.exception.code, "model_not_found")

    def test_curl(self):
        for way in [], ["-H", "Transfer-Encoding: chunked"], ["-H", "Expect: 100-continue"]:
            words = ["curl", "-sf", self.server.url + ROUTE, "-F", f"file=@{CLIP}", "-F", "model=whisper-1", *way]
            answer = subprocess.run(words, check=True, capture_output=True).stdout
            self.assertEqual(json.loads(answer)["text"], self.transcribe().text)


class Process(unittest.TestCase):
    def test_key_limits_and_metrics(self):
        environment = {**os.environ, "WHISPER_STATIC_API_KEY": "secret"}
        with Server(PROGRAM, [*TINY, "--max-upload-mb", "1"], environment) as server:
            with client_of(server, "wrong") as client, self.assertRaises(openai.AuthenticationError):
                client.models.list()
            with client_of(server, "secret") as client:
                client.audio.transcriptions.create(model="whisper-1", file=CLIP)
                with self.assertRaisesRegex(openai.APIStatusError, "413.*limit of 1 MB"):
                    client.audio.transcriptions.create(model="whisper-1", file=("a.wav", bytes(50_000_000)))
                page = client.get(f"{server.url}/metrics", cast_to=str)
            self.assertNotIn("secret", server.log())
        families = {family.name: family for family in text_string_to_metric_families(page)}
        self.assertAlmostEqual(families["whisper_static_audio_seconds"].samples[0].value, 4.591, 2)
        counts = {tuple(sample.labels.values()): sample.value for sample in families["whisper_static_requests"].samples}
        self.assertEqual((counts[ROUTE, "200"], counts["/v1/models", "401"]), (1, 1))
        *buckets, _, count = families["whisper_static_transcription_seconds"].samples
        self.assertEqual((buckets[-1].labels["le"], buckets[-1].value, count.value), ("+Inf", 1, 1))

    def test_sigterm_finishes_a_stream(self):
        with Server(PROGRAM, [*TINY, "--beam-size", "2"]) as server, client_of(server) as client:
            events = client.audio.transcriptions.create(model="whisper-1", file=(LONG[0], LONG[1] * 3), stream=True)
            server.process.send_signal(signal.SIGTERM)
            self.assertEqual(list(events)[-1].text.count("leaves at dawn"), 3)
            self.assertEqual(server.process.wait(), 0)

    def test_faulty_options_are_refused_before_a_model_is_loaded(self):
        for options, words in (
            (["--host", "0.0.0.0"], "--no-api-key"),
            (["--host", "0.0.0.0", "--api-key", ""], "--api-key is empty"),
            (["--max-upload-mb", "nan"], "--max-upload-mb"),
            (["--config", "missing.json"], "missing.json"),
        ):
            outcome = subprocess.run([PROGRAM, "serve", "--model", "/none", *options], capture_output=True, text=True)
            self.assertNotEqual(outcome.returncode, 0)
            self.assertIn(words, outcome.stderr)
