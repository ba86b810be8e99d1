#include "csrc/eval/long_clip.h"

#include <limits>

namespace ws {
namespace {

api::EvaluateOptions options_for(const Job& job, const std::string& language) {
  return {.language = language,
          .task = job.options.task == Task::kTranslate ? api::Task::kTranslate : api::Task::kTranscribe,
          .max_length = job.ctc ? std::nullopt : std::optional<int>(job.max_length),
          .beam_size = job.options.beam_size};
}

}  // namespace

LongClip::LongClip(const Job& job, const Recognizer& model, std::vector<float> samples, Transcript& transcript)
    : transcript_(transcript),
      first_special_token_(job.ctc ? std::numeric_limits<int32_t>::max() : job.config.tokens.end),
      start_(model.prepare(options_for(job, transcript.language))),
      recording_(api::Samples{std::move(samples)}, model.mels()) {}

std::optional<Request> LongClip::open() {
  return advance([&]() -> std::optional<Request> {
    while (!recording_.is_scanned()) recording_.scan();
    if (!transcription_) transcription_ = start_(recording_);
    while (transcription_->can_open()) {
      if (std::optional<Transcription::Opening> opening = transcription_->open()) {
        lane_ = opening->lane;
        return std::move(opening->request);
      }
    }
    return std::nullopt;
  });
}

std::optional<Request> LongClip::accept(Result result) {
  return advance([&] { return transcription_->accept(lane_, std::move(result)); });
}

std::optional<Request> LongClip::advance(const std::function<std::optional<Request>()>& action) {
  std::optional<Request> request;
  try {
    request = action();
  } catch (const api::Error& error) {
    transcript_.error = transcript_.clip.audio_filepath + ": " + error.what();
    transcript_.text.clear();
    transcript_.tokens.clear();
    return std::nullopt;
  }
  for (const api::Segment& segment : transcription_->take_segments()) {
    transcript_.text += segment.text;
    std::ranges::copy_if(segment.tokens, std::back_inserter(transcript_.tokens),
                         [&](int32_t token) { return token < first_special_token_; });
  }
  if (is_finished()) transcript_.language = transcription_->summary().language;
  if (request) request->keep = true;
  return request;
}

}  // namespace ws
