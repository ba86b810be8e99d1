// The milliseconds that the C++ API takes for each file that standard input names. Options are named as in a manifest
// of `whisper_static transcribe`, and `text` is a file to align.
//   whisper_static_api_latency MODEL [NAME VALUE]...
#include <chrono>
#include <fstream>
#include <iostream>

#include "csrc/cli/transcribe/assignment.h"
#include "whisper_static/transcriber.h"

int main(int argc, char** argv) try {
  if (argc % 2 != 0) throw std::runtime_error("usage: whisper_static_api_latency MODEL [NAME VALUE]...");
  ws::cli::Settings settings{.item = {.transcribe = {}}};
  for (int i = 2; i < argc; i += 2) {
    if (const ws::cli::Option* option = ws::cli::find_option(argv[i])) {
      assign(settings, {{option, ws::cli::Value(argv[i + 1])}}, "");
    } else if (std::string_view(argv[i]) == "text") {
      std::getline(std::ifstream(argv[i + 1]), settings.item.aligned_text.emplace(), '\0');
    } else {
      throw std::runtime_error(std::string("there is no option ") + argv[i]);
    }
  }
  whisper_static::Transcriber transcriber({.model = argv[1]});
  for (std::string path; std::getline(std::cin, path);) {
    const auto start = std::chrono::steady_clock::now();
    transcriber.transcribe(whisper_static::File{path}, settings.item.decoding(transcriber.family()));
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
