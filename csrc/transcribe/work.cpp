#include "csrc/transcribe/work.h"

#include <algorithm>

namespace ws {
namespace {

api::Error as_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const api::Error& error) {
    return error;
  } catch (const std::exception& error) {
    return {api::Error::Kind::kFailed, error.what()};
  } catch (...) {
    return {api::Error::Kind::kFailed, "a callback threw something that is not a std::exception"};
  }
}

}  // namespace

Work::Work(api::Item item, const Recognizer& model)
    : item_(std::move(item)), model_(model), recording_(std::move(item_.audio), model.mels(), item_.max_duration) {}

std::function<void()> Work::next_reading() {
  if (reading_) return nullptr;
  if (!transcription_) {
    reading_ = true;
    return [this] {
      if (!start_) start_ = model_.prepare(std::move(item_.options));
      if (!recording_.is_scanned()) recording_.scan();
    };
  }
  const std::optional<Frames> part = transcription_->wanted();
  if (!part) return nullptr;
  reading_ = true;
  return [this, part] { recording_.fetch(*part); };
}

void Work::end_reading(const std::exception_ptr& failure) {
  reading_ = false;
  if (failure) std::rethrow_exception(failure);
  if (transcription_ || !recording_.is_scanned()) return;
  transcription_ = start_(recording_);
  report();
}

std::optional<Transcription::Opening> Work::open() {
  std::optional<Transcription::Opening> opening = transcription_->open();
  if (!opening) report();
  return opening;
}

std::optional<Request> Work::accept(int64_t lane, Result result) {
  std::optional<Request> next = transcription_->accept(lane, std::move(result));
  if (!next) report();
  return next;
}

void Work::report() {
  reported_seconds_ = std::max(reported_seconds_, transcription_->finished_seconds());  // clips may go back in time
  if (item_.on_progress) {
    item_.on_progress({reported_seconds_, transcription_->duration(), transcription_->settled_language()});
  }
  for (api::Segment& segment : transcription_->take_segments()) {
    if (item_.on_segment) item_.on_segment(segment);
    if (item_.keep_segments) segments_.push_back(std::move(segment));
  }
}

void Work::end(const std::exception_ptr& failure) {
  ended_ = true;
  recording_.abandon();
  api::Result result;
  if (failure) result.error = as_error(failure);
  try {
    if (transcription_) result.transcript = transcription_->summary();
    for (const api::Segment& segment : segments_) result.transcript.text += segment.text;
    result.transcript.segments = std::move(segments_);
    if (item_.on_done) item_.on_done(result);
  } catch (...) {
    if (!result.error) result.error = as_error(std::current_exception());
  }
  // What the callbacks hold may be gone as soon as the owner wakes.
  item_.on_progress = nullptr;
  item_.on_segment = nullptr;
  item_.on_done = nullptr;
  if (!reading_) recording_.discard();  // a queue may hold on to this work for long
  promise_.set_value(std::move(result));
}

}  // namespace ws
