// The milliseconds that the C++ API takes for each file that standard input names, with the server's settings.
//   whisper_static_api_latency MODEL
#include <chrono>
#include <iostream>

#include "csrc/server/options.h"
#include "whisper_static/transcriber.h"

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: whisper_static_api_latency MODEL");
  const ws::server::Serving serving{.model = {.model = argv[1]}};
  whisper_static::Transcriber transcriber(serving.model_options());
  for (std::string path; std::getline(std::cin, path);) {
    const auto start = std::chrono::steady_clock::now();
    transcriber.transcribe(whisper_static::File{path}, serving.decoding());
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
