import concurrent.futures
import contextlib
import io
import json
import os
import pickle
import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch
import whisper_static
from support import DEMO, joined, oracle_cases, tiny

SHORT = DEMO[7]
WORDS = " Please remember to water the tomatoes while I am away."


class Transcribe(unittest.TestCase):
    def test_gives_the_dictionary_of_openai_whisper(self):
        cases = [case for case in oracle_cases("transcript") if case["name"] in ("words", "clips", "no_timestamps")]
        jobs = [tiny().submit(joined(*case["clips"]), temperature=0, **case["options"]) for case in cases]
        self.assertEqual(len(jobs), 3)
        for case, job in zip(cases, jobs, strict=True):
            ours, theirs = json.loads(json.dumps(job.result())), case["transcript"]
            self.assertEqual(list(ours), list(theirs))
            self.assertEqual((ours["text"], ours["language"]), (theirs["text"], theirs["language"]))
            for segment, other in zip(ours["segments"], theirs["segments"], strict=True):
                self.assertEqual(list(segment), list(other))
                self.assertEqual(segment["tokens"], other["tokens"])
                self.assertAlmostEqual(segment["start"], other["start"], delta=0.041)
                self.assertAlmostEqual(segment["avg_logprob"], other["avg_logprob"], delta=1e-3)
                for word, same in zip(segment.get("words", []), other.get("words", []), strict=True):
                    self.assertEqual((list(word), word["word"]), (list(same), same["word"]))

    def test_every_kind_of_audio_gives_the_same(self):
        samples = whisper_static.load_audio(SHORT)
        strided = np.repeat(samples, 2)[::2]
        with open(SHORT, "rb") as file:
            exact = [str(SHORT), SHORT, whisper_static.File(SHORT), SHORT.read_bytes(), bytearray(SHORT.read_bytes())]
            exact += [file, io.BytesIO(SHORT.read_bytes()), samples, samples.astype(">f8"), strided, samples[:, None]]
            exact += [torch.from_numpy(samples)[None], torch.tensor(samples, requires_grad=True)]
            results = tiny().transcribe(exact, language="en")
        self.assertEqual(results[0]["text"], WORDS)
        self.assertEqual(results, [results[0]] * len(exact))
        rounded = ((samples * 32767).astype(np.int16), torch.from_numpy(samples).bfloat16())
        self.assertEqual([result["text"] for result in tiny().transcribe(rounded)], [WORDS] * 2)
        self.assertEqual(tiny().transcribe([]), [])
        self.assertEqual(tiny().transcribe(np.zeros(0))["segments"], [])

    def test_takes_the_spellings_of_openai_whisper(self):
        typed = dict(temperature=(0.0,), suppress_tokens=[-1], clip_timestamps=[0, 1.5], language="en")
        spelled = dict(temperature=np.float32(0), suppress_tokens="-1", clip_timestamps="0,1.5", language="English")
        unset = dict(fp16=False, verbose=None, initial_prompt=None, beam_size=None, patience=None)
        result = tiny().transcribe(SHORT, **typed)
        self.assertEqual(result, tiny().transcribe(SHORT, **spelled, **unset))
        self.assertTrue(WORDS.startswith(result["text"][:16]) and "away" not in result["text"])

    def test_segments_come_in_order_and_verbose_prints_them(self):
        job = tiny().submit(joined(1, 8), language="en")
        self.assertEqual(list(job), job.result()["segments"])
        self.assertTrue(job.done())
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            end = tiny().transcribe(SHORT, verbose=True)["segments"][0]["end"]
        self.assertEqual(printed.getvalue(), f"[00:00.000 --> 00:{end:06.3f}] {WORDS}\n")

    def test_threads_get_their_own_results(self):
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            self.assertEqual(list(pool.map(tiny().transcribe, DEMO[:6])), tiny().transcribe(DEMO[:6]))

    def test_faults_are_ordinary_exceptions_that_name_the_cause(self):
        audio_error = whisper_static.AudioError
        for kind, cause, audio, options in [
            (audio_error, "missing.wav", "missing.wav", {}),
            (audio_error, r"caf.xe9", os.fsdecode(b"caf\xe9.wav"), {}),
            (audio_error, "the given bytes", b"not audio", {}),
            (audio_error, "not finite", np.full(16000, np.nan), {}),
            (ValueError, r"one channel.*\(2, 16000\)", np.zeros((2, 16000)), {}),
            (ValueError, "reach 20000", np.full(16000, -2e4), {}),
            (TypeError, "use initial_prompt", SHORT, {"prompt": "Hello"}),
            (TypeError, "int32", np.zeros(16000, np.int32), {}),
            (TypeError, "not NoneType", None, {}),
            (TypeError, "not float", [0.0, 0.1], {}),
            (TypeError, "binary mode", io.StringIO(""), {}),
            (TypeError, "no option 'beams'", SHORT, {"beams": 2}),
            (TypeError, "beam_size cannot be 'two'", SHORT, {"beam_size": "two"}),
            (ValueError, "beam_size must be from 1 to 5", SHORT, {"beam_size": 6}),
            (ValueError, "Klingon", [SHORT], {"language": "Klingon"}),
            (ValueError, "task must be one of", SHORT, {"task": "sing"}),
            (ValueError, "clip_timestamps must be numbers", SHORT, {"clip_timestamps": "1:30"}),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(kind, cause):
                tiny().transcribe(audio, **options)
        with tempfile.TemporaryDirectory() as empty, self.assertRaisesRegex(RuntimeError, Path(empty).name):
            whisper_static.load_model(Path(empty))

    def test_a_bad_item_loses_no_other(self):
        with self.assertRaisesRegex(whisper_static.BatchError, "1 of 3 items failed; item 1: .*missing") as raised:
            tiny().transcribe([SHORT, "missing.wav", SHORT])
        first, error, last = pickle.loads(pickle.dumps(raised.exception)).results
        self.assertEqual((first["text"], type(error), last["text"]), (WORDS, whisper_static.AudioError, WORDS))

    def test_jobs_can_be_cancelled_and_models_closed(self):
        hours = np.tile(joined(1, 16), 20)
        with whisper_static.load_model("tiny", device=torch.device("cpu"), precision="fp32", threads=1) as model:
            self.assertEqual((model.device, model.is_multilingual), ("cpu", True))
            cancelled, left = model.submit(hours), model.submit(hours)
            self.assertRaises(TimeoutError, cancelled.result, timeout=0)
            cancelled.cancel()
            self.assertRaises(concurrent.futures.CancelledError, cancelled.result)
        self.assertRaises(concurrent.futures.CancelledError, left.result)
        self.assertRaisesRegex(RuntimeError, "closed", model.transcribe, SHORT)

    def test_wav2vec2_transcribes_and_aligns(self):
        model = whisper_static.load_model("facebook/wav2vec2-base-960h", precision="fp32", threads=1)
        heard = model.transcribe(SHORT, word_timestamps=True, fp16=False)["segments"][0]["words"]
        aligned = model.align(SHORT, WORDS)["segments"][0]["words"]
        self.assertEqual("".join(word["word"] for word in aligned), WORDS)
        self.assertEqual(heard[1]["word"], " REMEMBER")
        self.assertAlmostEqual(aligned[1]["start"], heard[1]["start"], delta=0.041)
        self.assertRaisesRegex(ValueError, "beam_size is only for Whisper", model.transcribe, SHORT, beam_size=2)


if __name__ == "__main__":
    unittest.main()
