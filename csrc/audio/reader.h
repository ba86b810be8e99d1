// Streams 16 kHz mono samples out of a media file, in memory that does not depend on its length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ws {

// One reader belongs to one thread at a time. Failures are std::runtime_error, naming the file and the cause.
class AudioReader {
 public:
  static constexpr int kSampleRate = 16000;

  // `channel` counts from 0. Without one they are mixed, and stereo is subtracted where its sum would cancel.
  explicit AudioReader(const std::filesystem::path& path, std::optional<int> channel = std::nullopt);
  // `bytes` are a whole file, and must outlive the reader.
  AudioReader(std::span<const std::byte> bytes, std::string_view name, std::optional<int> channel = std::nullopt);
  AudioReader(AudioReader&&) noexcept;
  AudioReader& operator=(AudioReader&&) noexcept;
  ~AudioReader();

  // Fills `samples` and returns how many it wrote: fewer than asked only at the end of the audio.
  size_t read(std::span<float> samples);

  // Before the first read: makes the part from `offset` seconds on, of at most `duration`, all of the audio. A long way
  // is sought, which is as exact as the container's timestamps. Throws if the offset is past the end.
  void narrow(double offset, std::optional<double> duration);

  // The length that the header states, if it states one.
  std::optional<double> stated_seconds() const;

  // At the start of the audio.
  int channels() const;

  const std::string& name() const;

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace ws
