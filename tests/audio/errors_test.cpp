#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#include <limits>
#include <map>
#include <random>

#include "csrc/audio/decode.h"
#include "tests/audio/wav.h"
#include "tests/support/files.h"

namespace ws {
namespace {

using test::tone;
using test::wav;
using testing::HasSubstr;

class DecodeErrors : public testing::Test {
 protected:
  static void expect_error(const std::filesystem::path& file, const std::string& cause) {
    testing::internal::CaptureStderr();
    EXPECT_THAT([&] { decode_audio(file); },
                testing::ThrowsMessage<std::runtime_error>(testing::AllOf(HasSubstr(file.string()), HasSubstr(cause))));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  }

  test::TempDir folder;
};

TEST_F(DecodeErrors, PathsThatHoldNoBytes) {
  expect_error(folder.path() / "missing.wav", "No such file");
  expect_error(folder.path(), "it is a folder");
  expect_error(folder.write("empty.wav", ""), "the file is empty");
  EXPECT_THAT([] { decode_audio({}, "row 7"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("row 7: the file is empty")));
}

TEST_F(DecodeErrors, AnExtensionDoesNotMakeTextAudio) {
  for (const char* name : {"a.wav", "a.mp3", "a.flac", "a.ogg", "a.m4a", "a"}) {
    expect_error(folder.write(name, "<html><body>The page was not found.</body></html>\n"), "not audio");
  }
}

TEST_F(DecodeErrors, VideoWithoutSound) {
  expect_error(folder.write("mute.y4m", "YUV4MPEG2 W2 H2 F25:1 Cmono\nFRAME\nabcd"), "no audio stream");
}

TEST_F(DecodeErrors, UnknownCodec) {
  expect_error(folder.write("odd.wav", wav(tone(440, 0.1)).replace(20, 2, "\x77\x77")), "no decoder");
}

TEST_F(DecodeErrors, SamplesThatAreNotFinite) {
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity()}) {
    for (const int rate : {16000, 44100}) {
      std::vector<float> samples = tone(440, 1, rate);
      samples.back() = bad;
      expect_error(folder.write("bad.wav", wav(samples, rate)), "NaN or infinite");
    }
  }
}

TEST_F(DecodeErrors, PlaylistsAreNotFollowed) {
  folder.write("other.wav", wav(tone(440, 1)));
  const std::string script = "ffconcat version 1.0\nfile other.wav\n";
  const std::string playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.wav\n#EXT-X-ENDLIST\n";
  expect_error(folder.write("list.ffconcat", script), "playlist");
  expect_error(folder.write("disguised.wav", script), "playlist");
  expect_error(folder.write("list.m3u8", playlist), "playlist");
}

TEST_F(DecodeErrors, NothingThatAFileNamesIsOpened) {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  ASSERT_EQ(bind(listener, reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(listener, 16), 0);
  ASSERT_EQ(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size), 0);
  const std::string url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/other.wav";

  const std::string other = folder.write("other.wav", wav(tone(440, 1)));
  const int watcher = inotify_init1(IN_NONBLOCK);
  ASSERT_GE(inotify_add_watch(watcher, other.c_str(), IN_OPEN), 0);
  ASSERT_GE(inotify_add_watch(watcher, folder.write("film.sub", "subtitles").c_str(), IN_OPEN), 0);

  for (const std::string& target : {other, "file://" + other, url}) {
    for (const auto& [name, text] : std::map<std::string, std::string>{
             {"list.ffconcat", "ffconcat version 1.0\nfile " + target + "\n"},
             {"list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + target + "\n#EXT-X-ENDLIST\n"},
             {"list.mpd",
              "<MPD profiles='urn:mpeg:dash:profile:isoff-on-demand:2011'><Period><AdaptationSet "
              "contentType='audio'><Representation><BaseURL>" +
                  target + "</BaseURL></Representation></AdaptationSet></Period></MPD>"},
             {"picture.svg",
              "<?xml version='1.0'?>\n<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'>"
              "<image href='" +
                  target + "'/></svg>"},
             {"film.idx", "# VobSub index file, v7\nid: en, index: 0\n"}}) {
      expect_error(folder.write(name, text), "");
    }
  }
  std::array<char, 1024> events{};
  EXPECT_LT(accept(listener, nullptr, nullptr), 0);
  EXPECT_LT(read(watcher, events.data(), events.size()), 0);
  decode_audio(other);
  EXPECT_GT(read(watcher, events.data(), events.size()), 0) << "the watch sees nothing";
  close(watcher);
  close(listener);
}

TEST_F(DecodeErrors, AFileOverTheLimitCanStillBeReadInParts) {
  constexpr int kRate = 10;
  const auto file = folder.write("long.wav", wav(std::vector<float>((kMaxDecodedHours * 3600 + 60) * kRate), kRate));
  expect_error(file, "longer than the limit of 4 hours");
  EXPECT_EQ(decode_audio_segment(file, kMaxDecodedHours * 3600, 1).size(), 16000);
}

TEST_F(DecodeErrors, DamagedFilesGiveFiniteSamplesOrANamedError) {
  const std::string intact = test::read_file(test::source_dir() / "csrc/datasets/demo/01.opus");
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::string file = trial % 2 == 0 ? intact : wav(tone(440, 0.05));
    file.resize(1 + random() % file.size());
    for (int flip = 0; flip < 3; ++flip) file[random() % file.size()] = static_cast<char>(random());
    try {
      const std::vector<float> samples = decode_audio(std::as_bytes(std::span(file)), "damaged");
      EXPECT_TRUE(std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); })) << trial;
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("cannot read audio from damaged: ")) << trial;
    }
  }
}

}  // namespace
}  // namespace ws
