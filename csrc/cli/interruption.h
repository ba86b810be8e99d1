// Ctrl-C, and the signals that ask a process to end.
#pragma once

#include <atomic>
#include <csignal>

namespace ws::cli {

// From now on the first such signal is only noted, so that files being written can be completed.
class Interruption {
 public:
  Interruption() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action = {};
      sigaction(number, nullptr, &action);
      if (action.sa_handler == SIG_IGN) continue;  // as nohup leaves it
      action.sa_handler = [](int caught) { noted = caught; };
      action.sa_flags = SA_RESTART | SA_RESETHAND;
      sigaction(number, &action, nullptr);
    }
  }

  bool came() const { return noted != 0; }

  // Dies of that signal. A shell then knows to stop its loop too.
  void give_way() const { std::raise(noted); }

 private:
  static inline std::atomic<int> noted = 0;
};

}  // namespace ws::cli
