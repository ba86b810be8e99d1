#include "csrc/transcribe/generation.h"

#include <algorithm>

#include "csrc/transcribe/segments.h"
#include "csrc/transcribe/text.h"

namespace ws {

Generation::Generation(const Settings& settings, Findings& findings, Frames window)
    : Track({window}),
      settings_(settings),
      options_(std::get<api::GenerateOptions>(settings.options)),
      special_(settings.model.config.tokens),
      findings_(findings) {}

std::optional<Request> Generation::open(Excerpt& audio) {
  Request request = search();
  // The language is detected on the audio alone, in a request that generates nothing.
  detects_ = !options_.prompt_ids.empty() && std::ranges::count(request.prompt, kDetectLanguage) > 0;
  if (detects_) {
    request = {.prompt = {special_.start, kDetectLanguage},
               .decoding = {.max_length = 2, .languages = settings_.decoding.languages}};
  }
  request.window = audio.window(stretch(), Padding::kSilence, settings_.model.config);
  return request;
}

Request Generation::search() const {
  Request request{.prompt = options_.decoder_input_ids, .decoding = settings_.decoding};
  if (request.prompt.empty()) request.prompt = settings_.task_tokens(findings_.language, options_.return_timestamps);
  request.no_speech = std::ranges::count(request.prompt, special_.start) > 0;
  request.prompt.insert(request.prompt.begin(), options_.prompt_ids.begin(), options_.prompt_ids.end());
  return request;
}

// Beams change places from step to step, so logits come from a second pass that is forced along each hypothesis.
std::optional<Request> Generation::accept(Result result) {
  if (!result.language_probs.empty()) findings_.guess_language(result, special_);
  if (std::exchange(detects_, false)) return search();
  if (for_logits_.empty()) {
    take_hypotheses(result);
    take_segments(result);
  } else {
    findings_.hypotheses[findings_.hypotheses.size() - for_logits_.size()].logits = std::move(result.logits);
    for_logits_.pop_front();
  }
  if (!for_logits_.empty()) return for_logits_.front();
  resume_at(stretch().end);
  return std::nullopt;
}

void Generation::take_hypotheses(const Result& result) {
  for (const auto& [code, token] : special_.languages) {
    if (std::ranges::count(options_.decoder_input_ids, token) > 0) findings_.language = code;
  }
  findings_.language_is_settled = true;

  findings_.hypotheses.clear();
  const auto list = [&](const Hypothesis& found) {
    std::vector<int32_t> tokens = result.prompt;
    tokens.insert(tokens.end(), found.tokens.begin(), found.tokens.end());
    if (!found.hit_limit) tokens.push_back(special_.end);
    if (options_.output_logits) {
      for_logits_.push_back({.prompt = result.prompt,
                             .forced = {tokens.begin() + std::ssize(result.prompt), tokens.end()},
                             .logits = true});
    }
    findings_.hypotheses.push_back({settings_.model.tokenizer.decode(found.tokens), std::move(tokens), found.score});
  };
  list(result);
  std::ranges::for_each(result.runners_up, list);
}

// No later window returns to an unfinished segment, so it is kept.
void Generation::take_segments(const Result& result) {
  const Frames window = stretch();
  Segmentation split = split_segments(result.tokens, special_.first_timestamp(), window);
  split.segments.push_back({.seek = window.begin,
                            .start = to_seconds(split.resume),
                            .end = to_seconds(window.end),
                            .tokens = std::move(split.unfinished)});
  const Tokenizer& tokenizer = settings_.model.tokenizer;
  const double ratio = compression_ratio(trimmed(tokenizer.decode(result.tokens)));
  for (api::Segment& segment : split.segments) {
    segment.text = tokenizer.decode(segment.tokens);
    segment.avg_logprob = result.log_prob / static_cast<double>(result.tokens.size() + 1);
    segment.compression_ratio = ratio;
    segment.no_speech_prob = result.no_speech_prob;
    if (!trimmed(segment.text).empty()) segments.push_back(std::move(segment));
  }
}

}  // namespace ws
