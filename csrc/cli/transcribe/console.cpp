#include "csrc/cli/transcribe/console.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>

#include "csrc/output/plain_text.h"

namespace ws::cli {

void tell(std::string_view kind, std::string_view message) {
  std::fputs(fmt::format("{}: {}\n", kind, output::one_line(message)).c_str(), stderr);
}

Console::Console(std::span<const Input> inputs, bool names_files)
    : inputs_(inputs), names_files_(names_files), is_finished_(inputs.size()) {
  if (inputs.size() > 1) bar_.emplace("Files", std::ssize(inputs));
}

void Console::print(size_t index, std::string_view text) {
  if (index == turn_) return write(text);
  waiting_[index].append(text);
}

void Console::write(std::string_view text) {
  if (bar_) bar_->erase();
  if (names_files_ && !turn_is_named_) std::fputs((output::one_line(inputs_[turn_].name()) + '\n').c_str(), stderr);
  turn_is_named_ = true;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void Console::advance(size_t index, double seconds, double duration) {
  if (duration <= 0) return;
  shares_[index] = seconds / duration;
  seconds_ = seconds;
  if (!bar_) bar_.emplace(output::one_line(inputs_[index].name()), std::llround(duration), Progress::kSeconds);
}

void Console::finish(size_t index) {
  ++finished_;
  shares_.erase(index);
  is_finished_[index] = true;
  while (turn_ < inputs_.size() && is_finished_[turn_]) {
    ++turn_;
    turn_is_named_ = false;
    if (auto next = waiting_.extract(turn_)) next.mapped().drain([&](std::string_view text) { write(text); });
  }
}

void Console::error(std::string_view message) {
  if (bar_) bar_->erase();
  tell("error", message);
}

void Console::redraw() {
  if (!bar_) return;
  if (inputs_.size() == 1) return bar_->set(std::llround(seconds_));
  double partly_done = 0;
  for (const auto& [index, share] : shares_) partly_done += share;
  bar_->set(finished_, partly_done);
}

}  // namespace ws::cli
