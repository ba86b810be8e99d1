#include "csrc/audio/spool.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <thread>

#include "csrc/audio/decode.h"
#include "tests/audio/wav.h"
#include "tests/support/environment.h"
#include "tests/support/files.h"

namespace ws {
namespace {

class SpoolTest : public testing::Test {
 protected:
  SpoolTest() {
    mkfifo(pipe.c_str(), 0600);
    environment.set("TMPDIR", scratch.path());
  }

  Spool spool(const std::string& bytes) {
    const std::jthread writer([&] { folder.write("pipe", bytes); });
    return Spool(pipe);
  }

  test::TempDir folder;
  test::TempDir scratch;
  std::filesystem::path pipe = folder.path() / "pipe";
  test::ScopedEnvironment environment;
};

TEST_F(SpoolTest, OnlyPipesNeedOne) {
  EXPECT_TRUE(Spool::is_needed("-"));
  EXPECT_TRUE(Spool::is_needed(pipe));
  EXPECT_FALSE(Spool::is_needed(folder.write("-", "bytes")));
  EXPECT_FALSE(Spool::is_needed(folder.path() / "missing"));
}

TEST_F(SpoolTest, APipeCanBeReadTwiceAndLeavesNoFile) {
  const std::vector<float> samples = test::tone(440, 5);
  const Spool copy = spool(test::wav(samples));
  EXPECT_EQ(decode_audio(copy.path()), samples);
  EXPECT_EQ(decode_audio(copy.path()), samples);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST_F(SpoolTest, AWavHeaderNeedNotKnowTheLength) {
  const std::vector<float> samples = test::tone(440, 1);
  const std::string unknown(4, '\xff');
  EXPECT_EQ(decode_audio(spool(test::wav(samples).replace(4, 4, unknown).replace(40, 4, unknown)).path()), samples);
}

TEST_F(SpoolTest, AnIndexAtTheEndIsReached) {
  WS_REQUIRE_SPEECH();
  const auto file = test::speech_dir() / "containers/alac.m4a";
  const std::string bytes = test::read_file(file);
  ASSERT_GT(bytes.find("moov"), bytes.find("mdat"));
  EXPECT_EQ(decode_audio(spool(bytes).path()), decode_audio(file));
}

}  // namespace
}  // namespace ws
