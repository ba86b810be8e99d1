#include "csrc/transcribe/fallback.h"

#include <algorithm>

#include "csrc/transcribe/segments.h"
#include "csrc/transcribe/text.h"

namespace ws {
namespace {

// The pass for word times needs positions for a prompt and an end token around the text.
constexpr int64_t kAlignmentOverhead = 5;

// large-v3-turbo gives about 1e-10 to speech and noise alike.
constexpr double kNeverSaysNoSpeech = 1e-7;
constexpr int64_t kMostInventedTokens = 8;
constexpr double kDoubtful = -0.2;  // mean log-probabilities
constexpr double kGuessed = -1.5;

}  // namespace

Fallback::Fallback(const Settings& settings, std::vector<int32_t> prompt, int64_t first_frame)
    : settings_(settings),
      options_(std::get<api::TranscribeOptions>(settings.options)),
      prompt_(std::move(prompt)),
      first_frame_(first_frame) {}

Request Fallback::next_request() const {
  const int64_t positions = settings_.model.config.text_positions;
  const int64_t most = std::min<int64_t>(options_.sample_len.value_or(positions / 2), positions - kAlignmentOverhead);
  Request request{.prompt = prompt_, .decoding = settings_.decoding, .no_speech = attempts_ == 0};
  Decoding& decoding = request.decoding;
  decoding.max_length = std::min(std::ssize(prompt_) + most, positions + 1);
  decoding.temperature = static_cast<float>(options_.temperature[attempts_]);
  decoding.beams = (options_.temperature[attempts_] > 0 ? options_.best_of : options_.beam_size).value_or(1);
  if (decoding.temperature > 0) decoding.patience = 1;
  decoding.key.window = first_frame_;
  decoding.key.attempt = attempts_;
  return request;
}

bool Fallback::accept(const Result& result) {
  const ModelInfo& model = settings_.model;
  if (attempts_ == 0) no_speech_prob_ = result.no_speech_prob;
  Attempt attempt{
      .tokens = result.looped ? without_loop(result.tokens, model.config.tokens.first_timestamp()) : result.tokens,
      .temperature = options_.temperature[attempts_],
      .avg_logprob = result.log_prob / static_cast<double>(result.tokens.size() + 1),
      .compression_ratio = compression_ratio(trimmed(model.tokenizer.decode(result.tokens)))};
  const auto& most_ratio = options_.compression_ratio_threshold;
  attempt.repetitive = result.looped || (most_ratio && attempt.compression_ratio > *most_ratio);
  const bool improbable = options_.logprob_threshold && attempt.avg_logprob < *options_.logprob_threshold;
  const bool silent = improbable && options_.no_speech_threshold && no_speech_prob_ > *options_.no_speech_threshold;
  attempt.passed = silent || (!attempt.repetitive && !improbable);

  const auto merit = [](const Attempt& a) { return std::tuple(a.passed, !a.repetitive, a.avg_logprob); };
  if (attempts_++ == 0 || merit(attempt) > merit(chosen_)) chosen_ = std::move(attempt);
  return chosen_.passed || attempts_ == std::ssize(options_.temperature);
}

// What large-v3-turbo makes of a knock or a tune: a few doubtful words, said to last the whole window, or a lone token.
bool Fallback::is_invented() const {
  const WhisperConfig& config = settings_.model.config;
  const std::vector<int32_t>& tokens = chosen_.tokens;
  const int64_t count = std::ranges::count_if(tokens, [&](int32_t token) { return token < config.tokens.end; });
  if (count == 0 || count > kMostInventedTokens || std::ssize(tokens) != count + 2) return false;
  const bool fills_window = tokens.back() - tokens.front() >= config.audio_frames - 1;
  return chosen_.avg_logprob < (fills_window ? kDoubtful : kGuessed) || (count == 1 && !chosen_.passed);
}

bool Fallback::is_silence() const {
  if (!options_.no_speech_threshold) return false;
  const std::string text = settings_.model.tokenizer.decode(chosen_.tokens);
  const bool is_punctuation = text.find_first_not_of(" .,!?-") == std::string::npos;
  if (no_speech_prob_ < kNeverSaysNoSpeech) return is_punctuation || is_invented();
  if (is_punctuation && !chosen_.passed) return true;
  const bool probable = options_.logprob_threshold && chosen_.avg_logprob > *options_.logprob_threshold;
  return no_speech_prob_ > *options_.no_speech_threshold && !probable;
}

}  // namespace ws
