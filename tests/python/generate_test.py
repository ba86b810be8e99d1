import unittest

import numpy as np
import torch
import whisper_static
from support import joined, oracle_cases, tiny

END, GERMAN, FIRST_TIMESTAMP = 50257, 50261, 50364


def features(samples, frames=3000):
    """Whisper's log-mel features, on Slaney's scale."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, 82)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.linspace(0, 8000, 201)
    filters = [np.interp(bins, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(80)]
    padded = torch.from_numpy(np.pad(samples, (0, frames * 160 - len(samples))))
    power = torch.stft(padded, 400, 160, window=torch.hann_window(400), return_complex=True)[:, :-1].abs() ** 2
    log = (torch.tensor(np.array(filters), dtype=torch.float32) @ power).clamp(min=1e-10).log10()
    return torch.maximum(log, log.max() - 8) / 4 + 1


class Generate(unittest.TestCase):
    def test_a_batch_with_options_for_each_item_agrees_with_transformers(self):
        cases = oracle_cases("hypotheses")
        names = {name for case in cases for name in case["options"]}
        options = {name: [case["options"].get(name) for case in cases] for name in names}
        batch = torch.stack([features(joined(*case["clips"])) for case in cases])
        output = tiny().generate(batch, return_dict_in_generate=True, output_logits=True, **options)

        rows = [row for case in cases for row in case["hypotheses"]]
        self.assertEqual(output.sequences.dtype, torch.int64)
        logits = torch.stack(output.logits, 1)
        for tokens, score, steps, row in zip(output.sequences, output.sequences_scores, logits, rows, strict=True):
            self.assertEqual(tokens.tolist(), row["tokens"] + [END] * (len(tokens) - len(row["tokens"])))
            if "score" in row:
                self.assertAlmostEqual(score.item(), row["score"], delta=1e-3)
            count = len(row["chosen_logits"])
            np.testing.assert_allclose(steps[range(count), row["tokens"][-count:]], row["chosen_logits"], atol=5e-3)
            self.assertTrue(steps[count:].isnan().all())

    def test_one_option_serves_the_batch_and_arrays_give_arrays(self):
        clips = [joined(1, 1), joined(8, 8)]
        options = dict(language="<|de|>", max_new_tokens=3, do_sample=False, temperature=0.0)
        sequences = tiny().generate(np.stack([features(clip) for clip in clips]), **options)
        self.assertIsInstance(sequences, np.ndarray)
        self.assertEqual((sequences.shape, sequences[:, 1].tolist()), ((2, 7), [GERMAN, GERMAN]))
        np.testing.assert_array_equal(tiny().generate(clips, **options), sequences)
        prompt = torch.from_numpy(sequences[:1, :5])
        continued = tiny().generate(features(clips[0]), decoder_input_ids=prompt, max_length=7)
        self.assertEqual(continued.tolist(), sequences[:1].tolist())

    def test_the_mask_cuts_the_padding_of_a_long_batch(self):
        clips = [joined(1, 8), joined(8, 8)]
        mask = np.stack([np.arange(6400) * 160 < len(clip) for clip in clips])
        batch = torch.stack([features(clip, 6400) for clip in clips])
        output = tiny().generate(batch, attention_mask=mask, language="en", return_dict_in_generate=True)
        self.assertRegex(output.text[0], "^ The fairy leaves.*while I am away.$")
        self.assertEqual(output.text[1], " Please remember to water the tomatoes while I am away.")

    def test_earlier_text_is_not_in_the_plain_result(self):
        case = next(case for case in oracle_cases("hypotheses") if "prompt_ids" in case["options"])
        sequences = tiny().generate(joined(*case["clips"]), **case["options"])
        self.assertEqual(sequences[0].tolist(), case["hypotheses"][0]["tokens"][len(case["options"]["prompt_ids"]) :])

    def test_a_doubled_timestamp_marks_where_long_audio_was_cut(self):
        audio = joined(1, 7)
        output = tiny().generate(audio, language="en", return_timestamps=True, return_dict_in_generate=True)
        times = [(token - FIRST_TIMESTAMP) / 50 for token in output["sequences"][0] if token >= FIRST_TIMESTAMP]
        (restart,) = [i for i in range(1, len(times)) if times[i] < times[i - 1]]
        self.assertEqual(times[restart - 2], times[restart - 1])
        self.assertAlmostEqual(times[restart - 1] + times[-1], len(audio) / 16000, delta=1)

    def test_faults_name_their_cause(self):
        batch = np.zeros((2, 80, 3000), np.float32)
        for cause, given, options in [
            (r"shape \(80, frames\)", np.zeros((1, 128, 3000)), {}),
            ("3 entries for a batch of 2", batch, {"language": ["en"] * 3}),
            ("max_new_tokens must be from 1 to 444", batch, {"max_new_tokens": 445}),
            ("only for features", [np.zeros(9000)], {"attention_mask": np.ones((1, 3000))}),
            ("does not sample", batch, {"do_sample": True}),
            ("needs return_dict_in_generate", batch, {"output_logits": True}),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                tiny().generate(given, **options)
        self.assertRaises(whisper_static.AudioError, tiny().generate, "missing.wav")
        self.assertRaisesRegex(TypeError, "use language", tiny().generate, batch, forced_decoder_ids=[(1, 2)] * 3)
        with self.assertRaisesRegex(ValueError, "output_logits needs audio of at most 30 s"):
            tiny().generate(joined(1, 8), output_logits=True, return_dict_in_generate=True)


if __name__ == "__main__":
    unittest.main()
