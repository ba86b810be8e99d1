// whisper_static: one subcommand for each job. A subcommand reports failure by throwing.
#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "csrc/cli/align.h"
#include "csrc/cli/convert.h"
#include "csrc/cli/doctor.h"
#include "csrc/cli/serve.h"
#include "csrc/cli/transcribe/command.h"
#include "csrc/cli/tune.h"

namespace {

int run(int argc, char** argv) {
  // `transcribe` reads its own arguments, as the `whisper` command does, and a link of that name stands for it.
  if (std::filesystem::path(argv[0]).filename() == "whisper") return ws::cli::run_transcribe({argv + 1, argv + argc});
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "transcribe") return ws::cli::run_transcribe({argv + 2, argv + argc});
  if (command == "align") return ws::cli::run_align({argv + 2, argv + argc});
  if (command == "serve") return ws::cli::run_serve({argv + 2, argv + argc});
  if (command == "tune") return ws::cli::run_tune({argv + 2, argv + argc});

  CLI::App app("Speech recognition with Whisper, on a static KV cache", "whisper_static");
  app.set_version_flag("--version", WS_VERSION);
  app.require_subcommand(1);
  app.add_subcommand("transcribe", "Turn audio and video files into text and subtitles")->disabled();
  app.add_subcommand("serve", "Answer OpenAI's audio API over HTTP")->disabled();
  app.add_subcommand("tune", "Find the settings with the highest throughput under a latency limit")->disabled();
  app.add_subcommand("align", "Time an existing transcript, for subtitles")->disabled();
  ws::cli::add_convert(app);
  app.add_subcommand("doctor", "Report what this machine can run, and the remedy for what it cannot")->callback([] {
    ws::run_doctor(std::cout);
  });
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  int status = 1;
  try {
    status = run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  // LibTorch's static destructors take longer than a short clip.
  std::fflush(nullptr);
  std::quick_exit(status);
}
