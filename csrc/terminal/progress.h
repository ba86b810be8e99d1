// A progress bar for work that makes the user wait.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace ws {

// One line on stderr with the time left, erased at the end of the scope. Silent unless stderr is a terminal.
class Progress {
 public:
  enum class Unit { kItems, kBytes, kSeconds };
  using enum Unit;

  // With `total` <= 0 (unknown) the line shows only the count.
  Progress(std::string label, int64_t total, Unit unit = kItems);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Cheap enough to call for every item: it redraws at most ten times a second. For one thread at a time.
  // The rate is measured from the first call, so work that resumes half way gets a true estimate.
  // `partly_done` is the work, in items, that has gone into unfinished ones. The bar and the estimate count it.
  void set(int64_t done, double partly_done = 0);

  // Clears the line for other output, until the next redraw.
  void erase();

 private:
  class Line;
  std::unique_ptr<Line> line_;
};

// While it lasts, each Progress::set() on this thread calls `listener`, which may throw to end the work.
class ProgressListener {
 public:
  explicit ProgressListener(std::function<void()> listener);
  ~ProgressListener();
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;

 private:
  std::function<void()> outer_;
};

}  // namespace ws
