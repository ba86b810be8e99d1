// Runs `whisper_static transcribe` as a user would, in a folder of its own.
#pragma once

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "csrc/audio/decode.h"
#include "tests/audio/wav.h"
#include "tests/support/files.h"

namespace ws::test {

struct Outcome {
  int status = 0;  // as a shell reports it
  std::string out;
  std::string err;
  int64_t peak_bytes = 0;
};

class TranscribeCommand : public testing::Test {
 protected:
  static constexpr char kQuick[] = "--model tiny --device cpu --precision int8 --threads 1 --beam_size None";

  static std::filesystem::path clip(const std::string& name) {
    return source_dir() / "csrc/datasets/demo" / (name + ".opus");
  }

  void copy_clip(const std::string& name, const std::string& to) const { folder.write(to, read_file(clip(name))); }

  // `script` is for a shell, in which `transcribe` is the command with quick settings.
  pid_t start(const std::string& script) const {
    const std::string whole =
        fmt::format("cd '{0}'; exec >'{1}/out' 2>'{1}/err'; transcribe() {{ exec '{2}' transcribe {3} \"$@\"; }}; {4}",
                    folder.path().string(), streams_.path().string(), WS_PROGRAM, kQuick, script);
    const pid_t child = fork();
    if (child != 0) return child;
    std::signal(SIGINT, SIG_DFL);  // a test run in the background has it ignored
    execl("/bin/sh", "sh", "-c", whole.c_str(), nullptr);
    _exit(127);
  }

  Outcome wait(pid_t child) const {
    int status = 0;
    rusage usage{};
    wait4(child, &status, 0, &usage);
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(streams_.path() / "out"),
            read_file(streams_.path() / "err"), usage.ru_maxrss * 1024};
  }

  Outcome run(const std::string& script) const { return wait(start(script)); }

  Outcome succeed(const std::string& script) const {
    Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  std::string printed_so_far() const { return read_file(streams_.path() / "out"); }
  std::string file(const std::string& name) const { return read_file(folder.path() / name); }
  nlohmann::json json_file(const std::string& name) const { return nlohmann::json::parse(file(name)); }

  std::set<std::string> files_in(const std::string& name) const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path() / name)) {
      if (!entry.is_directory()) names.insert(entry.path().lexically_relative(folder.path() / name));
    }
    return names;
  }

  TempDir folder;

 private:
  TempDir streams_;
};

}  // namespace ws::test
