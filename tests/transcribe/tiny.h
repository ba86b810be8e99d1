#pragma once

#include "tests/transcribe/sounds.h"
#include "whisper_static/transcriber.h"

namespace ws::test {

namespace api = whisper_static;

inline api::ModelOptions tiny_options(int batch_size, const std::string& precision = "fp32") {
  return {.model = "tiny", .device = "cpu", .precision = precision, .threads = 1, .batch_size = batch_size};
}

// whisper-tiny, exact.
inline api::Transcriber& tiny() {
  static api::Transcriber transcriber(tiny_options(4));
  return transcriber;
}

}  // namespace ws::test
