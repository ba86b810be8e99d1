#include "csrc/audio/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

#include "csrc/audio/byte_source.h"
#include "csrc/audio/frame_decoder.h"
#include "csrc/audio/resampler.h"

namespace ws {
namespace {

// After a seek, lossy decoders and the resampler need this much audio to settle.
constexpr int64_t kRunUpSamples = 2 * AudioReader::kSampleRate;
// Shorter skips are decoded, which is exact and takes a few milliseconds.
constexpr int64_t kShortestSeekSamples = 10 * AudioReader::kSampleRate;

template <class Action>
auto naming_errors(std::string_view name, const Action& action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot read audio from {}: {}", name, error.what()));
  }
}

}  // namespace

class AudioReader::Stream {
 public:
  template <class Bytes>
  Stream(const Bytes& bytes, std::string_view name, std::optional<int> channel)
      : name_(name), channel_(channel), source_(bytes), decoder_(source_.io(), name_) {}

  const std::string& name() const { return name_; }
  int channels() const { return decoder_.channels(); }

  std::optional<double> stated_seconds() const {
    const std::optional<double> whole = decoder_.stated_seconds();
    return whole ? std::optional(std::clamp(*whole - offset_, 0.0, duration_)) : std::nullopt;
  }

  size_t read(std::span<float> samples) {
    samples = samples.first(std::clamp<int64_t>(end_ - position(), 0, std::ssize(samples)));
    size_t written = 0;
    while (written < samples.size() && has_samples()) {
      const size_t count = std::min(samples.size() - written, block_.size() - used_);
      std::copy_n(block_.data() + used_, count, samples.data() + written);
      used_ += count;
      written += count;
    }
    return written;
  }

  void narrow(double offset, std::optional<double> duration) {
    if (!(offset >= 0 && duration.value_or(0) >= 0)) throw std::runtime_error("negative offset or duration");
    offset_ = std::min(offset, kEndless);
    duration_ = std::min(duration.value_or(kEndless), kEndless);
    skip(std::llround(offset_ * kSampleRate));
    end_ = position() + std::llround(duration_ * kSampleRate);
    if (offset > 0 && !has_samples())
      throw std::runtime_error(fmt::format("the offset of {} s is past its end", offset));
  }

 private:
  static constexpr double kEndless = 1e9;  // seconds

  void skip(int64_t count) {
    const int64_t target = position() + count;
    // has_samples() comes first because seeks count from the first frame's timestamp.
    if (count >= kShortestSeekSamples && has_samples()) seek(target - kRunUpSamples);
    if (position() > target) throw std::runtime_error("its timestamps are too coarse to seek by");
    while (position() < target && has_samples()) {
      used_ = std::min<int64_t>(std::ssize(block_), target - block_start_);
    }
  }

  int64_t position() const { return block_start_ + static_cast<int64_t>(used_); }

  bool has_samples() {
    while (used_ == block_.size() && !ended_) {
      block_start_ = position();
      start_block(decoder_.next());
    }
    return used_ < block_.size();
  }

  void start_block(const AVFrame* frame) {
    block_.clear();
    used_ = 0;
    ended_ = frame == nullptr;
    if (ended_) {
      resampler_.flush(block_);
    } else {
      resampler_.append(*frame, block_);
    }
  }

  void seek(int64_t sample) {
    if (!decoder_.seek(static_cast<double>(sample) / kSampleRate)) return;
    resampler_ = audio::Resampler(kSampleRate, channel_);
    start_block(decoder_.next());
    block_start_ = ended_ ? sample : std::llround(decoder_.frame_seconds() * kSampleRate);
  }

  std::string name_;
  std::optional<int> channel_;
  audio::ByteSource source_;
  audio::FrameDecoder decoder_;
  audio::Resampler resampler_{kSampleRate, channel_};
  std::vector<float> block_;  // One frame, resampled.
  int64_t block_start_ = 0;
  size_t used_ = 0;
  bool ended_ = false;
  double offset_ = 0;
  double duration_ = kEndless;
  int64_t end_ = std::llround(kEndless * kSampleRate);
};

AudioReader::AudioReader(const std::filesystem::path& path, std::optional<int> channel)
    : stream_(naming_errors(path.native(), [&] { return std::make_unique<Stream>(path, path.native(), channel); })) {}

AudioReader::AudioReader(std::span<const std::byte> bytes, std::string_view name, std::optional<int> channel)
    : stream_(naming_errors(name, [&] { return std::make_unique<Stream>(bytes, name, channel); })) {}

AudioReader::AudioReader(AudioReader&&) noexcept = default;
AudioReader& AudioReader::operator=(AudioReader&&) noexcept = default;
AudioReader::~AudioReader() = default;

size_t AudioReader::read(std::span<float> samples) {
  return naming_errors(name(), [&] { return stream_->read(samples); });
}

void AudioReader::narrow(double offset, std::optional<double> duration) {
  naming_errors(name(), [&] { stream_->narrow(offset, duration); });
}

std::optional<double> AudioReader::stated_seconds() const { return stream_->stated_seconds(); }

int AudioReader::channels() const { return stream_->channels(); }

const std::string& AudioReader::name() const { return stream_->name(); }

}  // namespace ws
