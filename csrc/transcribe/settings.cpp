#include "csrc/transcribe/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "csrc/text/languages.h"
#include "csrc/transcribe/text.h"
#include "kernels/search/state.h"
#include "whisper_static/transcript.h"

namespace ws {
namespace {

constexpr int64_t kLongestPromptBytes = 100'000;
constexpr int64_t kMostTemperatures = 1000;
constexpr int64_t kMostSeconds = 1'000'000'000;
constexpr double kAny = std::numeric_limits<double>::infinity();

void require(bool holds, const std::string& fault) {
  if (!holds) throw std::runtime_error(fault);
}

void require_range(const char* name, std::optional<double> value, double low, double high) {
  if (!value || (*value >= low && *value <= high)) return;
  throw std::runtime_error(fmt::format("{} must be from {} to {}, not {}", name, low, high, *value));
}

std::vector<int32_t> encode_prompt(const char* name, const std::string& text, const Tokenizer& tokenizer) {
  require_range(name, text.size(), 0, kLongestPromptBytes);
  return trimmed(text).empty() ? std::vector<int32_t>() : tokenizer.encode(" " + std::string(trimmed(text)));
}

// The set that openai-whisper suppresses. A checkpoint's own list cannot stand in for it: fine-tunes often have none.
std::vector<int32_t> find_non_speech(const Tokenizer& tokenizer) {
  std::vector<std::string> whole = {"「", "」",  "『", "』", "<<",  ">>",  "<<<", ">>>", "--", "---", "-(", "-[",
                                    "('", "(\"", "((", "))", "(((", ")))", "[[",  "]]",  "{{", "}}",  "♪♪", "♪♪♪"};
  for (const char symbol : std::string_view("\"#()*+/:;<=>@[\\]^_`{|}~")) whole.emplace_back(1, symbol);
  std::vector<int32_t> tokens = {tokenizer.encode(" -").at(0), tokenizer.encode(" '").at(0)};
  for (const std::string space : {"", " "}) {
    for (const std::string& symbol : whole) {
      if (const auto spelled = tokenizer.encode(space + symbol); spelled.size() == 1) tokens.push_back(spelled[0]);
    }
    for (const char* note : {"♩", "♪", "♫", "♬", "♭", "♮", "♯"}) tokens.push_back(tokenizer.encode(space + note).at(0));
  }
  return tokens;
}

std::vector<int32_t> suppressed_tokens(const std::vector<int32_t>& wanted, const ModelInfo& model) {
  std::vector<int32_t> tokens;
  for (const int32_t token : wanted) require_range("each of suppress_tokens", token, -1, model.config.vocabulary - 1);
  std::ranges::remove_copy(wanted, std::back_inserter(tokens), -1);
  if (tokens.size() < wanted.size()) tokens.insert(tokens.end(), model.non_speech.begin(), model.non_speech.end());
  if (wanted.empty()) return tokens;
  // In every Whisper, the two tasks and the three markers come just before <|notimestamps|>.
  const SpecialTokens& special = model.config.tokens;
  for (int32_t back = 1; back <= 5; ++back) tokens.push_back(special.no_timestamps - back);
  tokens.push_back(special.start);
  return tokens;
}

}  // namespace

ModelInfo::ModelInfo(WhisperConfig config_in, Tokenizer tokenizer_in, int max_beams, bool can_align)
    : config(std::move(config_in)),
      tokenizer(std::move(tokenizer_in)),
      max_beams(max_beams),
      can_align(can_align),
      non_speech(find_non_speech(tokenizer)) {}

Settings::Settings(api::Options options_in, const ModelInfo& model) : model(model), options(std::move(options_in)) {
  try {
    std::visit(
        [this]<class Wanted>(const Wanted& wanted) {
          if constexpr (std::is_same_v<Wanted, api::AlignOptions>) {
            throw std::runtime_error("aligning a text needs a wav2vec2 model, such as facebook/wav2vec2-base-960h");
          } else if constexpr (!std::is_same_v<Wanted, api::EvaluateOptions>) {
            task = wanted.task == api::Task::kTranslate ? Task::kTranslate : Task::kTranscribe;
            settle_language(wanted.language);
            require_range("repetition_penalty", wanted.repetition_penalty, 1 / kMostRepetitionPenalty,
                          kMostRepetitionPenalty);
            decoding.repetition_penalty = static_cast<float>(wanted.repetition_penalty);
            settle(wanted);
          }
        },
        options);
  } catch (const std::runtime_error& error) {
    throw api::Error(api::Error::Kind::kBadOptions, error.what());
  }
}

std::vector<int32_t> Settings::task_tokens(const std::string& spoken, bool timestamps) const {
  std::vector<int32_t> tokens = model.config.tokens.prompt(spoken, task);
  if (timestamps) tokens.pop_back();
  return tokens;
}

void Settings::settle_language(const api::Language& wanted) {
  const SpecialTokens& special = model.config.tokens;
  require(task != Task::kTranslate || model.can_translate,
          "large-v3-turbo was not trained to translate, and would answer in the spoken language; use small, medium or "
          "large");
  script = wanted.script;
  if (!wanted.name.empty()) language = language_code(wanted.name);
  special.prompt(language, task);
  for (const std::string& name : wanted.allowed) {
    const std::string code = language_code(name);
    special.prompt(code, task);
    if (!special.languages.empty()) decoding.languages.push_back(special.languages.at(code));
  }
  if (special.languages.empty()) language = "en";
}

void Settings::settle(const api::TranscribeOptions& wanted) {
  require_range("the number of temperatures", wanted.temperature.size(), 1, kMostTemperatures);
  for (const double temperature : wanted.temperature) require_range("temperature", temperature, 0, 100);
  const auto [coldest, hottest] = std::ranges::minmax(wanted.temperature);
  require_range("beam_size", wanted.beam_size, 1, coldest == 0 ? model.max_beams : kAny);
  require_range("best_of", wanted.best_of, 1, hottest > 0 ? model.max_beams : kAny);
  require(!wanted.patience || wanted.beam_size, "patience needs beam_size");
  require_range("patience", wanted.patience, 0, 100);
  decoding.patience = wanted.patience.value_or(0) > 0 ? *wanted.patience : 1;
  require_range("beam_size times patience", std::nearbyint(wanted.beam_size.value_or(1) * decoding.patience), 1,
                kMaxFinished);
  require_range("length_penalty", wanted.length_penalty, 0, 1);
  require_range("sample_len", wanted.sample_len, 1, model.config.text_positions);
  require_range("max_initial_timestamp", wanted.max_initial_timestamp, 0, kMostSeconds);
  require_range("compression_ratio_threshold", wanted.compression_ratio_threshold, -kAny, kAny);
  require_range("logprob_threshold", wanted.logprob_threshold, -kAny, kAny);
  require_range("no_speech_threshold", wanted.no_speech_threshold, -kAny, kAny);
  require_range("hallucination_silence_threshold", wanted.hallucination_silence_threshold, 0, kAny);
  require(!wanted.word_timestamps || model.can_align, "word_timestamps needs a model that was loaded with them");
  check_clip_timestamps(wanted.clip_timestamps);

  decoding.suppressed = suppressed_tokens(wanted.suppress_tokens, model);
  decoding.suppress_blank = wanted.suppress_blank;
  decoding.timestamps = !wanted.without_timestamps;
  decoding.max_initial_timestamp.reset();
  if (const double latest = wanted.max_initial_timestamp.value_or(0); latest > 0) {
    const int64_t steps = std::llrint(latest * kFramesPerSecond / kFramesPerTimestamp);
    decoding.max_initial_timestamp = std::min(steps, model.config.audio_frames);
  }
  decoding.stop_loops = wanted.compression_ratio_threshold.has_value();
  decoding.key.seed = wanted.seed;
  decoding.length_penalty = wanted.length_penalty;
  initial_prompt = encode_prompt("the number of bytes in initial_prompt", wanted.initial_prompt, model.tokenizer);
  hotwords = encode_prompt("the number of bytes in hotwords", wanted.hotwords, model.tokenizer);
  // As an open sentence, they make the model skip the speech up to where it hears the last of them.
  if (!hotwords.empty() && !trimmed(wanted.hotwords).ends_with('.'))
    hotwords.push_back(model.tokenizer.encode(".").at(0));
}

void Settings::settle(const api::GenerateOptions& wanted) {
  const WhisperConfig& config = model.config;
  const std::vector<int32_t>& ids = wanted.decoder_input_ids;
  for (const int32_t token : ids) require_range("each of decoder_input_ids", token, 0, config.vocabulary - 1);
  require_range("the number of decoder_input_ids", ids.size(), 0, config.text_positions - 1);
  for (const int32_t token : wanted.prompt_ids) require_range("each of prompt_ids", token, 0, config.vocabulary - 1);
  const int64_t prompt_length =
      std::ssize(wanted.prompt_ids) + std::ssize(ids.empty() ? task_tokens(language, wanted.return_timestamps) : ids);
  require_range("the length of the prompt", prompt_length, 1, config.text_positions - 1);
  require_range("max_new_tokens", wanted.max_new_tokens, 1, config.text_positions - prompt_length);
  decoding.max_length = wanted.max_new_tokens ? prompt_length + *wanted.max_new_tokens
                                              : wanted.max_length.value_or(config.text_positions);
  require_range("max_length, which counts the prompt,", decoding.max_length, prompt_length + 1, config.text_positions);
  require_range("min_length", wanted.min_length, 0, config.text_positions);
  require_range("num_beams", wanted.num_beams, 1, model.max_beams);
  require_range("num_return_sequences, which is at most num_beams,", wanted.num_return_sequences, 1, wanted.num_beams);
  require_range("length_penalty", wanted.length_penalty, -10, 10);
  decoding.min_length = wanted.min_length;
  decoding.timestamps = wanted.return_timestamps;
  decoding.beams = wanted.num_beams;
  decoding.dialect = Dialect::kTransformers;
  decoding.length_penalty = wanted.length_penalty;
  decoding.hypotheses = wanted.num_return_sequences;
}

}  // namespace ws
