#include "csrc/terminal/progress.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>
#include <functional>

#include "tests/support/environment.h"

namespace ws::test {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

// What `work` writes to stderr when that is a terminal.
std::string on_terminal(unsigned short columns, const std::function<void()>& work) {
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  unlockpt(screen);
  const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
  const winsize size{.ws_row = 24, .ws_col = columns};
  ioctl(terminal, TIOCSWINSZ, &size);
  const int saved = dup(STDERR_FILENO);
  dup2(terminal, STDERR_FILENO);
  work();
  dup2(saved, STDERR_FILENO);
  close(saved);
  close(terminal);

  std::string text;
  for (char next = 0; read(screen, &next, 1) == 1;) text += next;
  close(screen);
  return text;
}

TEST(Progress, IsSilentInAPipe) {
  ::testing::internal::CaptureStderr();
  Progress("clips", 10).set(5);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(Progress, DrawsOneLineAndErasesIt) {
  const std::string text = on_terminal(80, [] { Progress("weights", 8'000'000, Progress::kBytes).set(2'000'000); });
  EXPECT_THAT(text, EndsWith("\rweights [=====>              ] 25% 2.0/8.0 MB\033[K\r\033[K"));
}

TEST(Progress, ShowsTimesAndUnfinishedWork) {
  EXPECT_THAT(on_terminal(80, [] { Progress("talk", 4000, Progress::kSeconds).set(61); }),
              HasSubstr("1% 1:01/1:06:40"));
  EXPECT_THAT(on_terminal(80, [] { Progress("files", 4).set(1, 0.6); }), HasSubstr("40% 1/4"));
}

TEST(Progress, CountsWhenTheTotalIsUnknown) {
  EXPECT_THAT(on_terminal(80, [] { Progress("clips", -1).set(7); }), HasSubstr("\rclips 7\033[K"));
}

TEST(Progress, ShortensTheLabelToFit) {
  EXPECT_THAT(on_terminal(44, [] { Progress("a/very/long/label", 10).set(10); }),
              HasSubstr("\r.../label [====================] 100% 10/10\033[K"));
}

TEST(Progress, LeavesTheLocaleAlone) {
  ScopedEnvironment environment;
  for (const char* name : {"C.UTF-8", "not_INSTALLED"}) {
    environment.set("LC_ALL", name);
    on_terminal(80, [] { Progress("clips", 10).set(5); });
    EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "C");
  }
}

}  // namespace
}  // namespace ws::test
