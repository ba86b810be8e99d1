// Against what openai-whisper and transformers made of the same audio, as make_oracle_cases.py stored it.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/transcribe/tiny.h"

namespace ws::test {
namespace {

using nlohmann::json;

// Takes the option out, so that none can go unused.
template <class Field>
void take(json& options, const char* name, Field& field) {
  if (!options.contains(name)) return;
  if constexpr (requires { field.has_value(); }) {
    field = options[name].get<typename Field::value_type>();
  } else {
    options[name].get_to(field);
  }
  options.erase(name);
}

#define WS_TAKE(name) take(given, #name, options.name)

api::Options long_form_options(json given) {
  api::TranscribeOptions options{.temperature = {0}};
  take(given, "language", options.language.name);
  WS_TAKE(beam_size), WS_TAKE(patience), WS_TAKE(length_penalty), WS_TAKE(suppress_tokens), WS_TAKE(without_timestamps);
  WS_TAKE(initial_prompt), WS_TAKE(carry_initial_prompt), WS_TAKE(condition_on_previous_text), WS_TAKE(clip_timestamps);
  WS_TAKE(word_timestamps), WS_TAKE(hallucination_silence_threshold);
  EXPECT_TRUE(given.empty()) << given;
  return options;
}

api::Options generate_options(json given) {
  api::GenerateOptions options{.output_logits = true};
  WS_TAKE(num_beams), WS_TAKE(num_return_sequences), WS_TAKE(length_penalty), WS_TAKE(repetition_penalty);
  WS_TAKE(max_length), WS_TAKE(min_length), WS_TAKE(decoder_input_ids), WS_TAKE(max_new_tokens), WS_TAKE(prompt_ids);
  EXPECT_TRUE(given.empty()) << given;
  return options;
}

template <class Timed>
void expect_times(const Timed& ours, const json& theirs, double duration, double tolerance) {
  EXPECT_NEAR(ours.start, std::min(theirs["start"].get<double>(), duration), tolerance);
  EXPECT_NEAR(ours.end, std::min(theirs["end"].get<double>(), duration), tolerance);
}

void expect_transcript(const api::Transcript& ours, const json& theirs) {
  EXPECT_EQ(json(ours.language), theirs["language"]);
  ASSERT_EQ(ours.text, theirs["text"].get<std::string>());
  ASSERT_EQ(ours.segments.size(), theirs["segments"].size());
  for (const api::Segment& segment : ours.segments) {
    const json& other = theirs["segments"][segment.id];
    const json words = other.value("words", json::array());
    SCOPED_TRACE(segment.text);
    EXPECT_EQ(json(segment.seek), other["seek"]);
    EXPECT_EQ(json(segment.tokens), other["tokens"]);
    expect_times(segment, other, ours.duration, words.empty() ? 1e-6 : 0.041);
    EXPECT_NEAR(segment.avg_logprob, other["avg_logprob"], 1e-3);
    EXPECT_NEAR(segment.compression_ratio, other["compression_ratio"], 1e-3);
    EXPECT_NEAR(segment.no_speech_prob, other["no_speech_prob"], 1e-3);
    ASSERT_EQ(segment.words.size(), words.size());
    for (size_t i = 0; i < words.size(); ++i) {
      EXPECT_EQ(json(segment.words[i].word), words[i]["word"]);
      expect_times(segment.words[i], words[i], ours.duration, 0.041);
      EXPECT_NEAR(segment.words[i].probability, words[i]["probability"], 2e-3);
    }
  }
}

void expect_logits(const api::Hypothesis& ours, const json& theirs) {
  const size_t steps = theirs["mean_logits"].size();
  const size_t vocabulary = tiny().vocabulary_size();
  ASSERT_EQ(ours.logits.size(), steps * vocabulary);
  for (size_t step = 0; step < steps; ++step) {
    const auto row = std::span(ours.logits).subspan(step * vocabulary, vocabulary);
    EXPECT_NEAR(row[std::span(ours.tokens).last(steps)[step]], theirs["chosen_logits"][step], 2e-3);
    EXPECT_NEAR(std::reduce(row.begin(), row.end(), 0.0) / vocabulary, theirs["mean_logits"][step], 2e-3);
  }
}

void expect_hypotheses(const api::Transcript& ours, const json& theirs) {
  ASSERT_EQ(ours.hypotheses.size(), theirs.size());
  for (size_t i = 0; i < theirs.size(); ++i) {
    EXPECT_EQ(json(ours.hypotheses[i].tokens), theirs[i]["tokens"]);
    expect_logits(ours.hypotheses[i], theirs[i]);
    if (theirs[i].contains("score")) {
      EXPECT_NEAR(ours.hypotheses[i].score, theirs[i]["score"], 1e-3);
    }
  }
  EXPECT_EQ(ours.text, ours.hypotheses[0].text);
}

TEST(Oracle, EveryCaseAgreesInOneMixedBatch) {
  std::vector<json> cases;
  std::vector<api::Item> items;
  std::ifstream lines(source_dir() / "tests/transcribe/oracle_cases.jsonl");
  for (std::string line; std::getline(lines, line);) {
    const json& entry = cases.emplace_back(json::parse(line));
    items.push_back(
        {.audio = api::Samples{demo_speech(entry["clips"][0], entry["clips"][1])},
         .options = (entry.contains("transcript") ? long_form_options : generate_options)(entry["options"])});
  }
  ASSERT_GE(cases.size(), 12);
  const std::vector<api::Result> results = tiny().run(std::move(items));
  for (size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(cases[i]["name"].dump());
    ASSERT_FALSE(results[i].error) << results[i].error->what();
    if (cases[i].contains("transcript")) {
      expect_transcript(results[i].transcript, cases[i]["transcript"]);
    } else {
      expect_hypotheses(results[i].transcript, cases[i]["hypotheses"]);
    }
  }
}

}  // namespace
}  // namespace ws::test
