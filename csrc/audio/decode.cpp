#include "csrc/audio/decode.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "csrc/audio/reader.h"

namespace ws {
namespace {

constexpr int64_t kMaxSamples = int64_t{kMaxDecodedHours} * 3600 * AudioReader::kSampleRate;

int64_t to_samples(double seconds) {
  constexpr double kBeyondAnyFile = 1e9;  // Keeps timestamps within 64 bits.
  return std::llround(std::min(seconds, kBeyondAnyFile) * AudioReader::kSampleRate);
}

void check_length(const AudioReader& reader, int64_t samples) {
  if (samples <= kMaxSamples) return;
  throw std::runtime_error(fmt::format("cannot read audio from {}: it is longer than the limit of {} hours; split it",
                                       reader.name(), kMaxDecodedHours));
}

std::vector<float> read_all(AudioReader& reader) {
  constexpr size_t kStep = AudioReader::kSampleRate;
  const int64_t expected = to_samples(reader.stated_seconds().value_or(0));
  check_length(reader, expected);

  std::vector<float> samples;
  samples.reserve(expected + kStep);
  for (size_t got = kStep; got == kStep;) {
    const size_t filled = samples.size();
    samples.resize(filled + kStep);
    got = reader.read(std::span(samples).subspan(filled));
    samples.resize(filled + got);
    check_length(reader, std::ssize(samples));
  }
  return samples;
}

}  // namespace

std::vector<float> decode_audio(const std::filesystem::path& path) {
  AudioReader reader(path);
  return read_all(reader);
}

std::vector<float> decode_audio(std::span<const std::byte> bytes, std::string_view name) {
  AudioReader reader(bytes, name);
  return read_all(reader);
}

std::vector<float> decode_audio_segment(const std::filesystem::path& path, double offset,
                                        std::optional<double> duration) {
  AudioReader reader(path);
  reader.narrow(offset, duration);
  return read_all(reader);
}

}  // namespace ws
