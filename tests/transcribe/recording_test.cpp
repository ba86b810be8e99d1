#include "csrc/transcribe/recording.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstring>
#include <thread>

#include "graphs/host_limits.h"
#include "tests/transcribe/sounds.h"
#include "whisper_static/transcript.h"

namespace ws::test {
namespace {

using Kind = api::Error::Kind;
using testing::HasSubstr;

void scan(Recording& recording) {
  while (!recording.is_scanned()) recording.scan();
}

// With the context on both sides.
Sound samples_of(Recording& recording, Frames part) {
  while (!recording.holds(part)) recording.fetch(part);
  Excerpt excerpt = recording.excerpt(part);
  const Window window = excerpt.window(part, Padding::kZeroFeatures, {.audio_frames = 1500});
  return {window.before.data(), window.after.data() + window.after.size()};
}

// Silence that takes no room on disk, with a mark at the start of each minute that tells the minutes apart.
std::filesystem::path marked_file(const TempDir& folder, uint32_t minutes) {
  constexpr uint32_t kMinuteBytes = 60 * 16000 * sizeof(float);
  std::string header = wav({});
  const uint32_t size = minutes * kMinuteBytes;
  std::memcpy(&header[header.size() - sizeof(size)], &size, sizeof(size));
  std::filesystem::path file = folder.write(std::to_string(minutes) + ".wav", header);
  resize_file(file, header.size() + size);
  std::fstream out(file, std::ios::in | std::ios::out | std::ios::binary);
  for (uint32_t minute = 0; minute < minutes; ++minute) {
    const float mark = static_cast<float>(minute + 1) / 1024;
    out.seekp(std::ssize(header) + int64_t{minute} * kMinuteBytes);
    out.write(reinterpret_cast<const char*>(&mark), sizeof(mark));
  }
  return file;
}

TEST(Recording, MirrorsItsStartAndIsSilentAfterItsEnd) {
  const Sound sound = noise(0.03, 0.5F);
  Recording recording(api::Bytes{wav(sound)}, 80);
  scan(recording);
  ASSERT_EQ(recording.frames(), 3);
  const Sound expected = Sound(sound.rend() - 41, sound.rend() - 1) + sound + Sound(200);
  EXPECT_EQ(samples_of(recording, {1, 3}), expected);
}

TEST(Recording, GivesAnyPartOfALongFileExactlyAndInAnyOrder) {
  const TempDir folder;
  Recording recording(api::File{marked_file(folder, 13)}, 80);
  scan(recording);
  EXPECT_EQ(recording.duration(), 13 * 60);
  EXPECT_FALSE(recording.holds({0, 1}));
  for (const int minute : {1, 12, 2, 3}) {
    Sound expected(3000 * 160 + 400);
    expected[200 + 7 * 160] = static_cast<float>(minute + 1) / 1024;
    EXPECT_EQ(samples_of(recording, {minute * 6000 - 7, minute * 6000 + 2993}), expected) << minute;
  }
}

TEST(Recording, TakesLessMemoryForAnHourThanTenMinutesOfSamplesDo) {
  const TempDir folder;
  const auto resident = [] { return proc_field_bytes("/proc/self/status", "VmRSS"); };
  Recording recording(api::File{marked_file(folder, 60)}, 80);
  recording.scan();
  const int64_t before = resident();
  int64_t most = before;
  for (; !recording.is_scanned(); most = std::max(most, resident())) recording.scan();
  for (int64_t at = 0; at < recording.frames(); at += 3000, most = std::max(most, resident())) {
    while (!recording.holds({at, at + 3000})) recording.fetch({at, at + 3000});
  }
  EXPECT_LT(most - before, 600 * 16000 * sizeof(float));
}

TEST(Recording, StartsAfreshAfterBeingPutAsideEvenFromAPipe) {
  const TempDir folder;
  const std::filesystem::path pipe = folder.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const Sound sound = babble(61);
  const std::jthread writer([&] { std::ofstream(pipe, std::ios::binary) << wav(sound); });
  Recording recording(api::File{pipe}, 80);
  recording.scan();
  EXPECT_TRUE(recording.is_long());
  recording.scan();
  recording.put_aside();
  scan(recording);
  EXPECT_EQ(recording.duration(), 61);
  EXPECT_EQ(samples_of(recording, {6000, 6001}), Sound(sound.begin() + 959800, sound.begin() + 960360));
}

void expect_refusal(api::Audio audio, Kind kind, const std::string& words, std::optional<double> limit = {}) {
  Recording recording(std::move(audio), 80, limit);
  try {
    scan(recording);
    ADD_FAILURE() << "accepted, but expected: " << words;
  } catch (const api::Error& error) {
    EXPECT_EQ(error.kind(), kind);
    EXPECT_THAT(error.what(), HasSubstr(words));
  }
}

TEST(Recording, NamesWhatIsWrong) {
  const TempDir folder;
  expect_refusal(api::File{.path = folder.path() / "none.wav", .name = "the upload"}, Kind::kBadAudio,
                 "from the upload:");
  expect_refusal(api::Bytes{"not audio", "note.mp3"}, Kind::kBadAudio, "note.mp3");
  expect_refusal(api::Samples{silence(1) + Sound{NAN} + silence(1)}, Kind::kBadAudio, "not finite");
  expect_refusal(api::Samples{Sound{INFINITY}}, Kind::kBadAudio, "not finite");
  expect_refusal(api::Features{Sound(81)}, Kind::kBadAudio, "80 mel bins");
  expect_refusal(api::Features{Sound(80, NAN)}, Kind::kBadAudio, "not finite");
  expect_refusal(api::File{marked_file(folder, 2)}, Kind::kTooLong, "limit of 90 s", 90);
}

TEST(Recording, NoticesAFileThatShrinksBetweenItsPasses) {
  const TempDir folder;
  const std::filesystem::path file = marked_file(folder, 12);
  Recording recording(api::File{file}, 80);
  scan(recording);
  resize_file(file, 1 << 20);
  EXPECT_THROW(samples_of(recording, {6000, 9000}), api::Error);
}

}  // namespace
}  // namespace ws::test
