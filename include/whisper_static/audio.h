// What can be transcribed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace whisper_static {

// An audio or video file of any length, or a pipe.
struct File {
  std::filesystem::path path;
  std::optional<int> channel;  // from 0; unset mixes them all
  std::string name;            // appears in errors; empty for the path
  // Only this part is read, and it is then all of the audio: times count from its start. Both are seconds.
  double offset = 0;
  std::optional<double> duration;
};

// The content of such a file.
struct Bytes {
  std::string data;
  std::string name = "the given bytes";  // appears in errors, and its extension is a hint about the format
  std::optional<int> channel;
};

// 16 kHz, mono, from -1 to 1.
struct Samples {
  std::vector<float> values;
};

// transformers' `input_features`: log-mel features as [Transcriber::mel_bins(), frames], 100 frames a second.
struct Features {
  std::vector<float> values;
};

using Audio = std::variant<File, Bytes, Samples, Features>;

// All of a file, of up to four hours. Throws Error.
Samples load_audio(const std::filesystem::path& path);

}  // namespace whisper_static
