import json
import pickle
import tempfile
import unittest
import wave
from pathlib import Path

import whisper_static
from support import DEMO, joined, tiny

QUICK = dict(device="cpu", precision="fp32", threads=1, baseline=False, loss=False)


class Evaluate(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def manifest(self, *rows):
        path = self.folder / "clips.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def test_the_parts_add_up_to_the_report(self):
        with wave.open(str(self.folder / "long.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes((joined(1, 8) * 32767).astype("<i2").tobytes())
        texts = [clip.text for clip in whisper_static.Dataset()]
        manifest = self.manifest(
            {"audio": "long.wav", "text": " ".join(texts[:8]), "language": "English"},
            {"audio": "long.wav", "offset": 0, "duration": 4.5, "text": texts[0]},
            {"audio": str(DEMO[9]), "text": texts[9], "language": "de-DE"},
        )
        options = dict(beam_size=2, max_length=120)
        predictions = self.folder / "predictions.jsonl"
        report = whisper_static.evaluate("tiny", manifest, predictions=predictions, graph=False, **options, **QUICK)
        self.assertEqual(report["static"]["settings"]["graph"], "off")

        clips = list(whisper_static.Dataset(manifest))
        self.assertEqual([clip.language for clip in clips], ["en", "", "de"])
        jobs = [tiny().submit_evaluation(clip.audio, language=clip.language, **options) for clip in clips]
        scorer, total = whisper_static.Scorer(tiny()), whisper_static.Score()
        for clip, job, line in zip(clips, jobs, predictions.read_text().splitlines(), strict=True):
            self.assertEqual(job.result()["text"], json.loads(line)["pred_text"])
            total += pickle.loads(pickle.dumps(scorer.score(clip.text, job.result()["text"], job.result()["language"])))
        self.assertGreater(total.word_errors, 0)
        for name in ("wer", "cer", "word_errors", "reference_words", "character_errors", "reference_characters"):
            self.assertEqual(getattr(total, name), report["static"][name])

    def test_a_data_set_can_be_read_twice(self):
        dataset = whisper_static.Dataset(max_samples=3)
        self.assertEqual(len(dataset), 3)
        for _ in range(2):
            self.assertEqual([clip.audio for clip in dataset], [path.read_bytes() for path in DEMO[:3]])

    def test_a_failed_clip_raises_and_keeps_the_report(self):
        manifest = self.manifest({"audio": str(DEMO[7]), "text": "Please"}, {"audio": "missing.wav", "text": "gone"})
        with self.assertRaisesRegex(whisper_static.EvaluationError, "missing.wav") as raised:
            whisper_static.evaluate("tiny", manifest, **QUICK)
        self.assertEqual(raised.exception.report["static"]["failed_samples"], 1)

    def test_bad_options_are_named(self):
        self.assertRaisesRegex(ValueError, "--beams", whisper_static.evaluate, "tiny", beams=2)
        self.assertRaisesRegex(RuntimeError, "unknown data set 'nowhere'", whisper_static.evaluate, "tiny", "nowhere")


if __name__ == "__main__":
    unittest.main()
