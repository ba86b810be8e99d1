#include "csrc/cli/transcribe/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "csrc/cli/interruption.h"
#include "csrc/cli/transcribe/assignment.h"
#include "csrc/cli/transcribe/delivery.h"
#include "csrc/cli/transcribe/value.h"
#include "csrc/cli/transcribe/work_list.h"
#include "csrc/output/atomic_file.h"
#include "csrc/transcribe/mailbox.h"

namespace ws::cli {
namespace {

using whisper_static::Transcriber;

constexpr auto kTick = std::chrono::milliseconds(50);
constexpr size_t kMostLetters = 4096;

// We use the first GPU that CUDA shows.
void show_only_gpu(int index) {
  constexpr char kVariable[] = "CUDA_VISIBLE_DEVICES";
  const char* visible = std::getenv(kVariable);
  const std::vector<Value> shown = Value(visible == nullptr ? "" : visible).parts();
  if (visible != nullptr && index >= std::ssize(shown)) {
    throw UsageError(fmt::format("--device: there is no cuda:{}, since {} is '{}'", index, kVariable, visible));
  }
  setenv(kVariable, (visible == nullptr ? std::to_string(index) : shown[index].text()).c_str(), 1);
}

whisper_static::ModelOptions model_options(const Settings& settings, const std::vector<Input>& inputs) {
  whisper_static::ModelOptions options = settings.model;
  options.max_beams = 1;
  options.word_timestamps = false;
  for (const Input& input : inputs) {
    options.max_beams = std::max(options.max_beams, input.settings->beams());
    options.word_timestamps = options.word_timestamps || input.settings->writer_options().words;
  }
  return options;
}

// Everything but the transcriber's callbacks runs on the thread that made it.
class Run {
 public:
  Run(const Settings& settings, const std::vector<Input>& inputs)
      : settings_(settings), inputs_(inputs), transcriber_(model_options(settings, inputs)) {
    if (transcriber_.family() == whisper_static::Family::kWav2Vec2) {
      check_for_wav2vec2(settings.item, "--");
      for (const Input& input : inputs) check_for_wav2vec2(*input.settings, input.origin + ": ");
    }
    const auto is_from_command_line = [](const Input& input) { return input.origin.empty(); };
    try {
      if (std::ranges::any_of(inputs, is_from_command_line))
        transcriber_.check(settings.item.decoding(transcriber_.family()));
    } catch (const whisper_static::Error& error) {
      throw UsageError(error.what());
    }
  }
  ~Run() { mailbox_.close(); }

  // Returns how many inputs failed.
  size_t finish() {
    const Interruption interruption;
    console_.emplace(inputs_, inputs_.size() > 1 && !settings_.writes_to_stdout());
    for (size_t index = 0; index < inputs_.size(); ++index) transcriber_.submit(item(index));
    while (succeeded_ + failed_ < inputs_.size()) {
      const bool must_stop = interruption.came();
      mailbox_.deliver(Mailbox::Clock::now() + (must_stop ? kTick * 0 : kTick));
      if (settings_.writes_to_stdout() && std::ferror(stdout) != 0) {
        throw std::runtime_error("cannot write to standard output");
      }
      console_->redraw();
      if (must_stop) break;
    }
    console_->remove_bar();
    if (interruption.came()) {
      tell("stopped", fmt::format("{} of {} finished{}", succeeded_, inputs_.size(),
                                  settings_.writes_to_stdout() ? "" : "; add --skip_existing to do only the rest"));
      interruption.give_way();
    }
    return failed_;
  }

 private:
  whisper_static::Item item(size_t index) {
    const Input& input = inputs_[index];
    whisper_static::Item item{.audio = whisper_static::File{input.spool ? input.spool->path() : input.path,
                                                            input.channel, input.name(), input.offset, input.duration},
                              .options = input.settings->decoding(transcriber_.family()),
                              .keep_segments = false};
    item.on_progress = [this, index](const auto& progress) {
      mailbox_.post([this, index, progress] { delivery(index).on_progress(progress); });
    };
    item.on_segment = [this, index](const auto& segment) {
      mailbox_.post([this, index, segment] { delivery(index).on_segment(segment); });
    };
    item.on_done = [this, index](const auto& result) {
      mailbox_.post([this, index, result] {
        ++(delivery(index).on_done(result) ? succeeded_ : failed_);
        deliveries_.erase(index);
      });
    };
    return item;
  }

  Delivery& delivery(size_t index) {
    return deliveries_.try_emplace(index, settings_, inputs_[index], index, *console_).first->second;
  }

  const Settings& settings_;
  const std::vector<Input>& inputs_;
  std::optional<Console> console_;  // once the model, which draws bars of its own, is loaded
  std::map<size_t, Delivery> deliveries_;
  size_t succeeded_ = 0;
  size_t failed_ = 0;
  Mailbox mailbox_{kMostLetters};  // so that decoding waits for neither the disk nor the terminal
  Transcriber transcriber_;
};

}  // namespace

int transcribe(const CommandLine& line) {
  const Settings& settings = line.settings;
  if (settings.gpu) show_only_gpu(*settings.gpu);
  const WorkList work = list_work(line);
  for (const std::string& note : work.notes) tell("note", note);
  for (const std::string& failure : work.failures) tell("error", failure);
  if (work.skipped > 0) tell("note", fmt::format("skipped {} of the inputs, whose outputs exist", work.skipped));

  size_t failed = work.failures.size();
  if (!work.inputs.empty()) {
    const Input& first = work.inputs.front();
    if (!settings.writes_to_stdout()) {
      const output::AtomicFile is_writable(first.output(settings.output_dir, first.settings->formats.front()));
    }
    std::signal(SIGPIPE, SIG_IGN);  // the files matter more than a reader that has left
    failed += Run(settings, work.inputs).finish();
  }
  const size_t total = work.inputs.size() + work.failures.size();
  if (failed > 0 && total > 1) tell("error", fmt::format("{} of {} failed", failed, total));
  return failed > 0 ? 1 : 0;
}

int explaining_usage(std::string_view name, const std::function<int()>& command) {
  try {
    return command();
  } catch (const UsageError& error) {
    tell("error", error.what());
    fmt::print(stderr, "See whisper_static {} --help\n", name);
    return 2;
  }
}

int run_transcribe(const std::vector<std::string>& arguments) {
  return explaining_usage("transcribe", [&] {
    const CommandLine line = parse_command_line(arguments);
    if (!line.wants_help) return transcribe(line);
    fmt::print("{}", help_text());
    return 0;
  });
}

}  // namespace ws::cli
