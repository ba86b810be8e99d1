#include "csrc/terminal/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <locale>
#include <optional>
#include <sstream>
#include <utility>

// To measure text, indicators switches the whole process to the user's locale, and crashes if that one is not
// installed. It only gets ASCII from us.
#define setlocale(category, name) std::string("C")
#include <indicators/progress_bar.hpp>
#undef setlocale

namespace ws {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kRedrawInterval = std::chrono::milliseconds(100);
constexpr int kBarWidth = 20;

thread_local std::function<void()> listening;

// indicators would ask stdout, which is often redirected.
int stderr_columns() {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : 80;
}

std::string format_bar(double percent) {
  namespace option = indicators::option;
  std::ostringstream text;
  indicators::ProgressBar bar(option::BarWidth{kBarWidth}, option::ShowPercentage{true}, option::MaxProgress{100},
                              option::Stream{text});
  bar.set_progress(static_cast<size_t>(std::clamp(percent, 0.0, 100.0)));
  const std::string padded = text.str();
  return padded.substr(padded.find('['), padded.find('%') - padded.find('[') + 1);
}

std::string format_duration(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

// Keeps the end, which is where the names of files differ.
std::string shorten(const std::string& text, int columns) {
  if (std::cmp_less_equal(text.size(), columns)) return text;
  if (columns <= 3) return "";
  size_t start = text.size() - (columns - 3);
  while (start < text.size() && (text[start] & 0xC0) == 0x80) ++start;  // Never inside a UTF-8 character.
  return "..." + text.substr(start);
}

}  // namespace

class Progress::Line {
 public:
  Line(std::string label, int64_t total, Unit unit) : label_(std::move(label)), total_(total), unit_(unit) {
    draw(count(0, 0));
  }
  ~Line() { erase(); }

  static void erase() { std::fputs("\r\033[K", stderr); }

  void set(int64_t done, double partly_done) {
    const Clock::time_point now = Clock::now();
    if (!first_ || done < first_->done) {
      first_ = {now, done};
    } else if (now - drawn_ < kRedrawInterval) {
      return;
    }
    drawn_ = now;
    std::string status = count(done, partly_done);
    if (const double work = done + partly_done; work > first_->done && now > first_->time) {
      const double rate = (work - first_->done) / std::chrono::duration<double>(now - first_->time).count();
      if (unit_ == kBytes) status += fmt::format(", {:.1f} MB/s", rate / 1e6);
      if (done < total_) status += fmt::format(", ETA {}", format_duration((total_ - work) / rate));
    }
    draw(status);
  }

 private:
  struct Reading {
    Clock::time_point time;
    int64_t done;
  };

  std::string count(int64_t done, double partly_done) const {
    const auto number = [&](int64_t n) {
      if (unit_ == kSeconds) return format_duration(n);
      return unit_ == kBytes ? fmt::format("{:.1f}", n / 1e6) : fmt::to_string(n);
    };
    const char* unit = unit_ == kBytes ? " MB" : "";
    if (total_ <= 0) return number(done) + unit;
    return fmt::format("{} {}/{}{}", format_bar((done + partly_done) * 100 / total_), number(done), number(total_),
                       unit);
  }

  // A line that wraps cannot be redrawn, so the label gives way first and then the end of the status.
  void draw(const std::string& status) {
    const int columns = stderr_columns() - 1;
    longest_status_ = std::max<int>(longest_status_, status.size());
    const std::string line = shorten(label_, columns - longest_status_ - 1) + " " + status;
    std::fputs(fmt::format("\r{}\033[K", line.substr(0, columns)).c_str(), stderr);
  }

  std::string label_;
  int64_t total_;
  Unit unit_;
  std::optional<Reading> first_;
  Clock::time_point drawn_;
  int longest_status_ = 0;
};

Progress::Progress(std::string label, int64_t total, Unit unit) {
  if (isatty(STDERR_FILENO)) line_ = std::make_unique<Line>(std::move(label), total, unit);
}

Progress::~Progress() = default;

void Progress::set(int64_t done, double partly_done) {
  if (listening) listening();
  if (line_) line_->set(done, partly_done);
}

void Progress::erase() {
  if (line_) Line::erase();
}

ProgressListener::ProgressListener(std::function<void()> listener)
    : outer_(std::exchange(listening, std::move(listener))) {}

ProgressListener::~ProgressListener() { listening = std::move(outer_); }

}  // namespace ws
