// The search against openai-whisper's decode and transformers' generate: the cases of make_oracle_cases.py, all mixed
// in one engine.
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "csrc/audio/decode.h"
#include "kernels/backend.h"
#include "tests/support/models.h"
#include "tests/support/toy_whisper.h"

namespace ws::test {
namespace {

using nlohmann::json;

template <class T>
std::optional<T> optional_field(const json& test_case, const std::string& key) {
  return test_case.value(key, json()).is_null() ? std::nullopt : std::optional(test_case[key].get<T>());
}

Request request_of(const json& test_case, std::span<const float> samples) {
  const auto forced = test_case.value("forced", std::vector<int32_t>());
  return {.window = {.samples = samples},
          .prompt = test_case["prompt"],
          .forced = forced,
          .decoding = {.min_length = test_case.value("min_length", 0),
                       .max_length = test_case.value("max_length", 0),
                       .suppressed = optional_field<std::vector<int32_t>>(test_case, "suppressed"),
                       .suppress_blank = test_case.value("suppress_blank", true),
                       .repetition_penalty = test_case.value("repetition_penalty", 1.0F),
                       .timestamps = test_case.value("timestamps", false),
                       .max_initial_timestamp = optional_field<int32_t>(test_case, "max_initial_timestamp"),
                       .beams = test_case.value("beams", 1),
                       .dialect = test_case.contains("transformers") ? Dialect::kTransformers : Dialect::kOpenAi,
                       .patience = test_case.value("patience", 1.0),
                       .length_penalty = optional_field<float>(test_case, "length_penalty"),
                       .hypotheses = static_cast<int32_t>(test_case["tokens"].size())},
          .no_speech = test_case.contains("no_speech_prob"),
          .among_text = true,
          .aligned_frames = forced.empty() ? 0 : 1500};
}

void expect_alignment(const Alignment& alignment, const json& test_case) {
  ASSERT_EQ(alignment.heads, test_case["peak_frames"].size());
  ASSERT_EQ(alignment.tokens, test_case["peak_frames"][0].size());
  for (int64_t head = 0; head < alignment.heads; ++head) {
    const std::vector<float> scores = alignment.scores(head);
    for (int64_t token = 0; token < alignment.tokens; ++token) {
      const auto row = std::span(scores).subspan(token * alignment.frames, alignment.frames);
      const auto peak = std::ranges::max_element(row);
      double total = 0;
      for (const float score : row) total += std::exp(score - *peak);
      EXPECT_EQ(peak - row.begin(), test_case["peak_frames"][head][token]);
      EXPECT_NEAR(1 / total, test_case["peak_weights"][head][token], 1e-3);
    }
  }
}

void expect_result(const Result& result, const json& test_case) {
  std::vector<Hypothesis> all = result.runners_up;
  all.insert(all.begin(), result);
  ASSERT_EQ(all.size(), test_case["tokens"].size());
  for (size_t i = 0; i < all.size(); ++i) EXPECT_EQ(json(all[i].tokens), test_case["tokens"][i]) << i;
  for (size_t i = 0; i < test_case.value("scores", json()).size(); ++i) {
    EXPECT_NEAR(all[i].score / test_case["scores"][i].get<double>(), 1, 2e-3);
  }
  for (size_t i = 0; i < test_case.value("log_probs", json()).size(); ++i) {
    EXPECT_NEAR(result.log_probs.at(i), test_case["log_probs"][i], 2e-3);
  }
  if (test_case.contains("avg_logprob")) {
    EXPECT_NEAR(result.log_prob / static_cast<double>(result.tokens.size() + 1), test_case["avg_logprob"], 1e-3);
    EXPECT_NEAR(result.no_speech_prob / test_case["no_speech_prob"].get<double>(), 1, 5e-3);
  }
  if (test_case.contains("language_prob")) {
    const float expected = test_case["language_prob"];
    EXPECT_THAT(result.language_probs,
                ::testing::Contains(::testing::Pair(result.prompt[1], ::testing::FloatNear(expected, 1e-4))));
  }
  if (test_case.contains("forced")) expect_alignment(result.alignment, test_case);
}

TEST(SearchOracle, GivesTheTokensAndScoresOfOpenAiWhisperAndTransformers) {
  std::ifstream lines(WS_SOURCE_DIR "/tests/engine/oracle_cases.jsonl");
  std::vector<json> cases;
  std::map<std::vector<int>, std::vector<float>> recordings;
  std::vector<Request> requests;
  for (std::string line; std::getline(lines, line);) {
    const json& test_case = cases.emplace_back(json::parse(line));
    const auto [recording, is_new] = recordings.try_emplace(test_case["clips"].get<std::vector<int>>());
    for (const int clip : is_new ? recording->first : std::vector<int>()) {
      const auto samples = decode_audio(c10::str(WS_SOURCE_DIR "/csrc/datasets/demo/", clip / 10, clip % 10, ".opus"));
      recording->second.insert(recording->second.end(), samples.begin(), samples.end());
    }
    requests.push_back(request_of(test_case, recording->second));
  }
  ASSERT_GE(cases.size(), 12);

  const Backend backend({});
  const Whisper model = Whisper::load(model_dir("openai/whisper-tiny"), *backend.ops, Precision::kFp32);
  Engine engine(model, {.slots = 5, .beams = 5, .alignment = true});
  const std::vector<Result> results = run_all(engine, requests);
  for (size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(c10::str("line ", i + 1));
    expect_result(results[i], cases[i]);
  }
}

}  // namespace
}  // namespace ws::test
