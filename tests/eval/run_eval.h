// Runs whisper_static_eval as a user would.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "tests/support/files.h"
#include "tests/support/models.h"

namespace ws::test {

inline constexpr const char* kQuick = " --no-baseline --no-loss";

inline std::string demo_file(int number) { return source_dir() / fmt::format("csrc/datasets/demo/{:02}.opus", number); }

inline std::string manifest(const TempDir& folder, const std::vector<std::pair<std::string, std::string>>& clips) {
  std::string lines;
  for (const auto& [audio, text] : clips)
    lines += nlohmann::json{{"audio_filepath", audio}, {"text", text}}.dump() + "\n";
  return fmt::format("--dataset '{}'", folder.write("manifest.jsonl", lines).string());
}

// Sun's format: a header of six big-endian words, then big-endian floats.
inline std::string au_file(const std::vector<float>& samples) {
  std::string bytes = ".snd";
  const auto append = [&](uint32_t word) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  };
  for (const uint32_t word : {24U, static_cast<uint32_t>(samples.size() * 4), 6U, 16000U, 1U}) append(word);
  for (const float sample : samples) append(std::bit_cast<uint32_t>(sample));
  return bytes;
}

// The models stay where they are when XDG_CACHE_HOME moves.
inline const std::string& hub_cache() {
  static const std::string folder = model_dir("openai/whisper-tiny").parent_path().parent_path().parent_path();
  return folder;
}

struct EvalRun {
  int status = 0;
  std::string out;
  std::string err;
  nlohmann::json report;
  std::vector<nlohmann::json> predictions;
};

// `arguments` are shell words, and overrule the model and the outputs. Plans and packed weights go to `cache`.
inline EvalRun run_eval(const std::string& arguments, const std::string& cache = WS_TEST_CACHE) {
  const TempDir folder;
  const std::string command = fmt::format(
      "cd '{}' && HF_HUB_CACHE='{}' XDG_CACHE_HOME='{}' '{}' --device cpu --model openai/whisper-tiny --json report "
      "--predictions predictions {} >out 2>err",
      folder.path().string(), hub_cache(), cache, WS_EVAL_PROGRAM, arguments);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  EvalRun run{WEXITSTATUS(status), read_file(folder.path() / "out"), read_file(folder.path() / "err"),
              nlohmann::json::parse(read_file(folder.path() / "report"), nullptr, false)};
  std::ifstream lines(folder.path() / "predictions");
  for (std::string line; std::getline(lines, line);) run.predictions.push_back(nlohmann::json::parse(line));
  return run;
}

}  // namespace ws::test
