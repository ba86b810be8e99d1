#include "csrc/transcribe/long_form.h"

#include <algorithm>

#include "csrc/text/languages.h"
#include "csrc/transcribe/anomalies.h"
#include "csrc/transcribe/text.h"
#include "csrc/transcribe/token_frames.h"
#include "csrc/transcribe/words.h"

namespace ws {
namespace {

constexpr double kHottestTrusted = 0.5;  // text from a higher temperature is no context for the next window
constexpr int64_t kEdge = 5 * kFramesPerSecond;
constexpr int64_t kShortestRest = 2 * kFramesPerSecond;  // of a piece; from less, the model invents words
constexpr int64_t kTimestampSlack = kFramesPerSecond / 5;

}  // namespace

// The context takes at most half of the positions, with its marker, so that the other half is left for new text.
LongForm::LongForm(const Settings& settings, Findings& findings, std::deque<Frames> clips, Frames bounds)
    : Track(std::move(clips)),
      settings_(settings),
      options_(std::get<api::TranscribeOptions>(settings.options)),
      config_(settings.model.config),
      findings_(findings),
      bounds_(bounds),
      context_(config_.text_positions / 2 - 1, settings.hotwords, settings.initial_prompt,
               options_.carry_initial_prompt),
      last_speech_(to_seconds(bounds.begin)) {}

std::optional<Request> LongForm::open(Excerpt& audio) {
  const Frames ahead = stretch();
  const int64_t size = window_frames(config_);
  audio_ = &audio;
  // Without timestamps the model cannot say where it stopped, so a word across the edge would be lost.
  window_ = {ahead.begin,
             options_.without_timestamps ? audio.end_at_pause(ahead, size) : std::min(ahead.end, ahead.begin + size)};
  if (options_.no_speech_threshold && !audio.may_hold_speech(window_)) {
    resume_at(window_.end);
    return std::nullopt;
  }

  Request request;
  if (findings_.language_is_settled) {
    request = first_attempt();
  } else {
    stage_ = Stage::kDetecting;
    request.prompt = {config_.tokens.start, kDetectLanguage};
    request.decoding = {.max_length = 2, .languages = settings_.decoding.languages};
    request.no_speech = true;
  }
  request.window = audio.window(window_, Padding::kZeroFeatures, config_);
  request.aligns_later = options_.word_timestamps;
  return request;
}

std::optional<Request> LongForm::accept(Result result) {
  switch (stage_) {
    case Stage::kDetecting:
      findings_.guess_language(result, config_.tokens);
      findings_.language_is_settled = result.no_speech_prob <= options_.no_speech_threshold.value_or(1);
      return first_attempt();
    case Stage::kDecoding:
      return fallback_->accept(result) ? take_text() : fallback_->next_request();
    case Stage::kAligning:
      take_word_times(result);
      close_window();
  }
  return std::nullopt;
}

Request LongForm::first_attempt() {
  std::vector<int32_t> prompt = context_.tokens();
  if (!prompt.empty()) prompt.insert(prompt.begin(), config_.tokens.previous_text());
  std::ranges::copy(settings_.task_tokens(findings_.language, !options_.without_timestamps),
                    std::back_inserter(prompt));
  stage_ = Stage::kDecoding;
  return fallback_.emplace(settings_, std::move(prompt), window_.begin).next_request();
}

std::vector<int32_t> LongForm::text_tokens(const api::Segment& segment) const {
  std::vector<int32_t> tokens = segment.tokens;
  std::erase_if(tokens, [this](int32_t token) { return token >= config_.tokens.end; });
  return tokens;
}

std::optional<Request> LongForm::take_text() {
  if (fallback_->is_silence()) {
    resume_at(window_.end);
    return std::nullopt;
  }
  const Attempt& attempt = fallback_->chosen();
  split_ = split_segments(attempt.tokens, config_.tokens.first_timestamp(), window_);
  if (split_.closed && (window_.end < stretch().end || options_.chunked)) reopen_edge();
  std::vector<int32_t> text;
  for (api::Segment& segment : split_.segments) {
    const std::vector<int32_t> own = text_tokens(segment);
    text.insert(text.end(), own.begin(), own.end());
    segment.text = settings_.model.tokenizer.decode(own);
    segment.temperature = attempt.temperature;
    segment.avg_logprob = attempt.avg_logprob;
    segment.compression_ratio = attempt.compression_ratio;
    segment.no_speech_prob = fallback_->no_speech_prob();
  }
  if (!options_.word_timestamps || text.empty()) {
    close_window();
    return std::nullopt;
  }
  stage_ = Stage::kAligning;
  text.push_back(config_.tokens.end);
  return Request{.prompt = settings_.task_tokens(findings_.language, false),
                 .forced = std::move(text),
                 .among_text = true,
                 .aligned_frames = std::max<int64_t>(window_.size() / kFramesPerTimestamp, 1)};
}

// The model may close a window although its edge cuts a word. The next window then goes back for that.
void LongForm::reopen_edge() {
  const int64_t from = std::max(to_frames(split_.segments.back().end), window_.end - kEdge);
  const Frames unheard{from + kTimestampSlack, window_.end};
  const int64_t least = window_.end < stretch().end ? 1 : kShortestRest;
  if (from > window_.begin && unheard.size() >= least && audio_->may_hold_speech(unheard)) split_.resume = from;
}

// A token is heard in the step that predicts it. So it lasts from the row of the token before it to its own.
void LongForm::take_word_times(const Result& result) {
  const Alignment& alignment = result.alignment;
  Affinity affinity(alignment.tokens, alignment.frames);
  for (int64_t head = 0; head < alignment.heads; ++head) affinity.add_head(alignment.scores(head));
  const int64_t prompt = std::ssize(result.prompt);
  const std::vector<int64_t> frames = affinity.first_frames(prompt - 1, alignment.tokens - prompt);
  const auto time = [&](size_t row) { return to_seconds(window_.begin + frames.at(row) * kFramesPerTimestamp); };

  std::vector<std::vector<TimedToken>> tokens;
  for (size_t row = 0; const api::Segment& segment : split_.segments) {
    tokens.emplace_back();
    for (const int32_t token : text_tokens(segment)) {
      tokens.back().push_back({.bytes = settings_.model.tokenizer.bytes({&token, 1}),
                               .start = time(row),
                               .end = time(row + 1),
                               .probability = std::exp(result.log_probs.at(row))});
      ++row;
    }
  }
  const bool unspaced = settings_.task == Task::kTranscribe && is_unspaced(findings_.language);
  add_words(split_.segments, tokens, {unspaced, options_.prepend_punctuations, options_.append_punctuations},
            last_speech_);
}

void LongForm::follow_words() {
  if (const int64_t end = to_frames(end_of_speech(split_.segments)); !split_.closed && end > window_.begin) {
    split_.resume = end;
  }
  if (options_.hallucination_silence_threshold) {
    drop_anomalies(split_, {window_, window_frames(config_), bounds_.end, last_speech_},
                   *options_.hallucination_silence_threshold);
  }
  if (!split_.segments.empty()) last_speech_ = end_of_speech(split_.segments);
}

void LongForm::close_window() {
  if (options_.word_timestamps) follow_words();
  std::string text;
  for (api::Segment& segment : split_.segments) {
    if (segment.start == segment.end || trimmed(segment.text).empty()) {
      segment.text.clear();
      segment.tokens.clear();
      segment.words.clear();
    }
    text += segment.text;
    context_.append(segment.tokens);
    segments.push_back(std::move(segment));
  }

  // A loop in the context would start the next window off in it, as would a window that only echoes the last.
  const Attempt& attempt = fallback_->chosen();
  const bool echoes = !text.empty() && text == last_text_;
  const bool trusted = attempt.temperature <= kHottestTrusted && !attempt.repetitive && !echoes;
  if (!options_.condition_on_previous_text || !trusted) context_.forget();
  if (!text.empty()) {
    findings_.language_is_settled = true;
    last_text_ = std::move(text);
  }
  resume_at(std::max(split_.resume, window_.begin + 1));
}

}  // namespace ws
