#include "csrc/transcribe/recording.h"

#include <fmt/format.h>

#include <algorithm>

#include "whisper_static/transcript.h"

namespace ws {
namespace {

constexpr int64_t kSliceSamples = Recording::kSliceSeconds * kWhisperSampleRate + 1;  // one more shows that it is long
constexpr double kStatedSlack = 1;  // seconds; a header may count a codec's padding
constexpr int64_t kKeptSamples = Recording::kKeptSeconds * kWhisperSampleRate;
constexpr float kLoudestSample = 1e12F;  // whose squares can still be summed
constexpr char kNotSamples[] = "some samples are not finite numbers, or are far outside -1 to 1";

// The reader's messages name what it opened, which the caller may know by another name.
template <class Action>
auto as_bad_audio(const std::string& opened, const std::string& name, const Action& action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    std::string message = error.what();
    if (const size_t at = message.find(" " + opened + ":"); at != std::string::npos) {
      message.replace(at + 1, opened.size(), name);
    }
    throw api::Error(api::Error::Kind::kBadAudio, message);
  }
}

}  // namespace

Recording::Recording(api::Audio audio, int64_t mels, std::optional<double> max_duration)
    : audio_(std::move(audio)), mels_(mels), max_duration_(max_duration) {}

std::string Recording::name() const {
  if (const auto* file = std::get_if<api::File>(&audio_)) return file->name.empty() ? file->path.string() : file->name;
  if (const auto* bytes = std::get_if<api::Bytes>(&audio_)) return bytes->name;
  return std::holds_alternative<api::Samples>(audio_) ? "the given samples" : "the given features";
}

void Recording::fail(const std::string& cause) const {
  throw api::Error(api::Error::Kind::kBadAudio, fmt::format("cannot read audio from {}: {}", name(), cause));
}

void Recording::check_length(double seconds) const {
  if (!max_duration_ || seconds <= *max_duration_) return;
  throw api::Error(api::Error::Kind::kTooLong,
                   fmt::format("the audio in {} is longer than the limit of {} s", name(), *max_duration_));
}

void Recording::open() {
  decoded_.clear();
  first_decoded_ = 0;
  if (const auto* bytes = std::get_if<api::Bytes>(&audio_)) {
    as_bad_audio(name(), name(),
                 [&] { reader_.emplace(std::as_bytes(std::span(bytes->data)), bytes->name, bytes->channel); });
    return;
  }
  const auto& file = std::get<api::File>(audio_);
  if (!spool_ && Spool::is_needed(file.path)) {
    as_bad_audio(file.path, name(), [&] { spool_.emplace(file.path, abandoned_.get_token()); });
  }
  const std::filesystem::path path = spool_ ? spool_->path() : file.path;
  as_bad_audio(path, name(), [&] {
    reader_.emplace(path, file.channel);
    reader_->narrow(file.offset, file.duration);
  });
}

// Whether there were that many. A second at a time, so that no memory is touched beyond the end.
bool Recording::read(int64_t count) {
  for (int64_t left = count; left > 0; left -= kWhisperSampleRate) {
    const size_t filled = decoded_.size();
    const size_t wanted = std::min<int64_t>(left, kWhisperSampleRate);
    decoded_.resize(filled + wanted);
    const size_t got =
        as_bad_audio(reader_->name(), name(), [&] { return reader_->read(std::span(decoded_).subspan(filled)); });
    decoded_.resize(filled + got);
    if (got < wanted) return false;
  }
  return true;
}

std::span<const float> Recording::held() const {
  const auto* samples = std::get_if<api::Samples>(&audio_);
  return samples != nullptr ? samples->values : decoded_;
}

void Recording::scan() {
  if (const auto* features = std::get_if<api::Features>(&audio_)) return scan_features(*features);
  if (!std::holds_alternative<api::Samples>(audio_) && !reader_) {
    open();
    if (!long_ && reader_->stated_seconds() > kSliceSeconds) {
      check_length(*reader_->stated_seconds() - kStatedSlack);  // or it would learn that only when its turn has come
      long_ = true;
      return;
    }
  }
  scan_samples();
}

void Recording::scan_samples() {
  if (!peak_finder_ && mels_ > 0) peak_finder_.emplace(mels_);
  if (reader_) {
    if (length_ > kKeptSamples || (length_ > 0 && reader_->stated_seconds() > kKeptSeconds)) {
      decoded_.clear();
      first_decoded_ = length_;
    } else if (long_) {
      decoded_.reserve(kKeptSamples + kSliceSamples);  // only what is filled takes memory
    }
    read(kSliceSamples);
  }
  std::span<const float> slice = held().subspan(length_ - first_decoded_);
  slice = slice.first(std::min(std::ssize(slice), kSliceSamples));
  length_ += std::ssize(slice);
  check_length(duration());
  if (peak_finder_) {
    peak_finder_->add(slice);
  } else if (!std::ranges::all_of(slice, [](float sample) { return std::abs(sample) < kLoudestSample; })) {
    fail(kNotSamples);
  }
  if (std::ssize(slice) == kSliceSamples) {
    long_ = true;
    return;
  }
  if (peak_finder_) peak_ = peak_finder_->finish();
  if (!std::isfinite(peak_)) fail(kNotSamples);
  peak_finder_.reset();
  reader_.reset();
  if (first_decoded_ > 0) decoded_ = std::vector<float>();
  scanned_ = true;
}

void Recording::scan_features(const api::Features& features) {
  if (mels_ == 0) fail("only Whisper takes mel features");
  const int64_t count = std::ssize(features.values);
  if (count % mels_ != 0) fail(fmt::format("{} values are not whole frames of this model's {} mel bins", count, mels_));
  if (!std::ranges::all_of(features.values, [](float value) { return std::isfinite(value); })) {
    fail("some are not finite numbers");
  }
  length_ = count / mels_ * kHopSize;
  check_length(duration());
  long_ = length_ >= kSliceSamples;
  scanned_ = true;
}

void Recording::discard() {
  scanned_ = false;
  put_aside();
  audio_ = api::Samples();
  spool_.reset();
}

void Recording::put_aside() {
  if (scanned_) return;
  reader_.reset();
  peak_finder_.reset();
  decoded_ = std::vector<float>();
  length_ = first_decoded_ = 0;
}

std::pair<int64_t, int64_t> Recording::samples_for(Frames part) const {
  return {std::max<int64_t>(part.begin * kHopSize - Excerpt::kContext, 0),
          std::min(std::max<int64_t>(part.end, 1) * kHopSize + Excerpt::kContext, length_)};
}

bool Recording::holds(Frames part) const {
  const auto [begin, end] = samples_for(part);
  return std::holds_alternative<api::Features>(audio_) ||
         (first_decoded_ <= begin && end <= first_decoded_ + std::ssize(held()));
}

void Recording::fetch(Frames part) {
  if (holds(part)) return;
  const auto [begin, end] = samples_for(part);
  if (!reader_ || begin < first_decoded_) open();
  const int64_t dropped = std::min(begin - first_decoded_, std::ssize(decoded_));
  decoded_.erase(decoded_.begin(), decoded_.begin() + dropped);
  first_decoded_ += dropped;
  if (!read(std::min(end - first_decoded_ - std::ssize(decoded_), kSliceSamples))) {
    fail("it became shorter while it was being transcribed");
  }
}

Excerpt Recording::excerpt(Frames part) const {
  if (const auto* features = std::get_if<api::Features>(&audio_)) {
    std::vector<float> rows;
    rows.reserve(part.size() * mels_);
    for (int64_t frame = part.begin; frame < part.end; ++frame) {
      for (int64_t mel = 0; mel < mels_; ++mel) rows.push_back(features->values[mel * frames() + frame]);
    }
    return Excerpt::of_features(part, std::move(rows), mels_);
  }
  // The recording is mirrored before its start, and silent after its end.
  const std::span<const float> source = held();
  std::vector<float> samples(part.size() * kHopSize + 2 * Excerpt::kContext);
  int64_t at = part.begin * kHopSize - Excerpt::kContext;
  for (float& sample : samples) {
    if (const int64_t index = std::abs(at++); index < length_) sample = source[index - first_decoded_];
  }
  return Excerpt::of_samples(part, std::move(samples), length_, peak_);
}

}  // namespace ws
