#include "csrc/transcribe/ctc_recognizer.h"

#include <fmt/format.h>

#include <algorithm>

#include "csrc/text/languages.h"
#include "csrc/transcribe/ctc_transcription.h"

namespace ws {
namespace {

void refuse_if(bool is_asked, std::string_view name) {
  if (is_asked) throw std::runtime_error(fmt::format("{} is only for Whisper, and this is a wav2vec2 model", name));
}

// Whatever asks for more than one greedy pass, or differs from its default.
void refuse_whispers(const api::TranscribeOptions& wanted) {
  const api::TranscribeOptions usual;
  refuse_if(wanted.task != usual.task, "the task translate");
  refuse_if(!wanted.language.allowed.empty(), "allowed_languages");
  refuse_if(wanted.language.script != usual.language.script, "script");
  refuse_if(wanted.temperature.empty() || wanted.temperature.front() != 0, "a temperature other than 0");
  refuse_if(wanted.beam_size.value_or(1) != 1, "beam_size");
  refuse_if(wanted.best_of.value_or(1) != 1, "best_of");
#define REFUSE_IF_CHANGED(option) refuse_if(wanted.option != usual.option, #option)
  REFUSE_IF_CHANGED(patience);
  REFUSE_IF_CHANGED(length_penalty);
  REFUSE_IF_CHANGED(sample_len);
  REFUSE_IF_CHANGED(suppress_tokens);
  REFUSE_IF_CHANGED(suppress_blank);
  REFUSE_IF_CHANGED(without_timestamps);
  REFUSE_IF_CHANGED(max_initial_timestamp);
  REFUSE_IF_CHANGED(compression_ratio_threshold);
  REFUSE_IF_CHANGED(logprob_threshold);
  REFUSE_IF_CHANGED(no_speech_threshold);
  REFUSE_IF_CHANGED(condition_on_previous_text);
  REFUSE_IF_CHANGED(initial_prompt);
  REFUSE_IF_CHANGED(carry_initial_prompt);
  REFUSE_IF_CHANGED(prepend_punctuations);
  REFUSE_IF_CHANGED(append_punctuations);
  REFUSE_IF_CHANGED(hallucination_silence_threshold);
  REFUSE_IF_CHANGED(hotwords);
  REFUSE_IF_CHANGED(repetition_penalty);
  REFUSE_IF_CHANGED(seed);
#undef REFUSE_IF_CHANGED
}

std::string label_of(const std::string& language) { return language.empty() ? "" : language_code(language); }

CtcSettings settle(const api::TranscribeOptions& wanted) {
  refuse_whispers(wanted);
  check_clip_timestamps(wanted.clip_timestamps);
  return {label_of(wanted.language.name), wanted.clip_timestamps, wanted.word_timestamps};
}

// Any language will do, as it only labels the result.
CtcSettings settle(const api::EvaluateOptions& wanted) {
  refuse_if(wanted.max_length.has_value(), "max_length");
  return settle(api::TranscribeOptions{.language = {find_language_code(wanted.language).value_or("")},
                                       .task = wanted.task,
                                       .beam_size = wanted.beam_size});
}

CtcSettings settle(const api::AlignOptions& wanted, const ctc::Alphabet& alphabet) {
  if (wanted.text.size() > api::AlignOptions::kMostBytes) {
    throw std::runtime_error(
        fmt::format("the text to align may have at most {} MB", api::AlignOptions::kMostBytes / 1'000'000));
  }
  CtcSettings settings{.language = label_of(wanted.language), .words = true, .text = ctc::spell(wanted.text, alphabet)};
  if (settings.text.empty()) throw std::runtime_error("the text to align has no words");
  const auto is_spelled = [](const ctc::SpelledWord& word) { return !word.tokens.empty(); };
  if (std::ranges::any_of(settings.text, is_spelled)) return settings;
  throw std::runtime_error("the model's alphabet spells no word of the text: choose a model for its language");
}

}  // namespace

CtcRecognizer CtcRecognizer::load(const std::filesystem::path& folder) {
  const Wav2Vec2Config config = Wav2Vec2Config::load(folder);
  return {config, ctc::Alphabet::load(folder, config.vocabulary, config.blank)};
}

Recognizer::Starter CtcRecognizer::prepare(api::Options options) const {
  try {
    refuse_if(std::holds_alternative<api::GenerateOptions>(options), "GenerateOptions");
    const auto* aligning = std::get_if<api::AlignOptions>(&options);
    const auto* evaluating = std::get_if<api::EvaluateOptions>(&options);
    CtcSettings settings = aligning != nullptr     ? settle(*aligning, alphabet)
                           : evaluating != nullptr ? settle(*evaluating)
                                                   : settle(std::get<api::TranscribeOptions>(options));
    return [this, settings = std::move(settings)](const Recording& recording) {
      return std::make_unique<CtcTranscription>(*this, settings, recording);
    };
  } catch (const std::runtime_error& error) {
    throw api::Error(api::Error::Kind::kBadOptions, error.what());
  }
}

}  // namespace ws
