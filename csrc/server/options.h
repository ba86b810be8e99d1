// How the server is reached, what it accepts, and how it decodes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "whisper_static/options.h"

namespace ws::server {

inline constexpr int64_t kMegabyte = 1'000'000;

// What the server and its tuner have in common.
struct Serving {
  whisper_static::ModelOptions model;  // but for its max_beams
  int beam_size = 1;

  whisper_static::ModelOptions model_options() const {
    whisper_static::ModelOptions options = model;
    options.max_beams = beam_size;
    return options;
  }

  // For a request that asks for nothing.
  whisper_static::TranscribeOptions decoding() const {
    if (beam_size == 1) return {};
    return {.beam_size = beam_size, .best_of = beam_size};
  }
};

struct Options {
  Serving serving;
  std::string host = "127.0.0.1";
  int port = 8000;  // 0 takes a free one
  std::string api_key;
  bool open_to_all = false;  // needs no key, at any address and under any name

  double max_upload_mb = 2000;
  double max_audio_seconds = 12 * 3600;
  int max_queue = 256;  // requests that are being uploaded, waiting or being decoded
  double client_timeout_seconds = 30;

  std::function<void(const std::string&)> log = [](const std::string&) {};  // a line, from any thread

  int64_t max_upload_bytes() const { return static_cast<int64_t>(max_upload_mb * kMegabyte); }
};

}  // namespace ws::server
