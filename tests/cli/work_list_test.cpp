#include "csrc/cli/transcribe/work_list.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "csrc/cli/transcribe/output_names.h"
#include "tests/audio/wav.h"
#include "tests/support/files.h"

namespace ws::cli {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using whisper_static::GenerateOptions;
using whisper_static::TranscribeOptions;

class WorkListTest : public testing::Test {
 protected:
  WorkListTest() { fs::current_path(folder.path()); }
  ~WorkListTest() override { fs::current_path(before_); }

  void touch(const std::vector<std::string>& names) const {
    for (const std::string& name : names) folder.write(name, "x");
  }

  static WorkList list(const std::vector<std::string>& arguments) { return list_work(parse_command_line(arguments)); }

  static std::vector<std::string> stems(const std::vector<std::string>& arguments) {
    std::vector<std::string> found;
    for (const Input& input : list(arguments).inputs) found.push_back(input.stem);
    return found;
  }

  test::TempDir folder;

 private:
  fs::path before_ = fs::current_path();
};

TEST_F(WorkListTest, AFolderGivesItsMediaFilesInOrderAndKeepsItsShape) {
  touch({"in/b.MP3", "in/a.1.wav", "in/notes.txt", "in/._a.wav", "in/.git/x.wav", "in/day 2/a.1.m4v", "none/a.txt"});
  fs::create_directory_symlink("..", "in/loop");
  EXPECT_THAT(stems({"in/"}), ElementsAre("a.1", "b", "day 2/a.1"));
  EXPECT_THAT(stems({"in/notes.txt"}), ElementsAre("notes"));
  EXPECT_THAT(list({"none"}).failures, ElementsAre("found no audio or video files in none"));
}

TEST_F(WorkListTest, SharedNamesAreToldApart) {
  touch({"a/talk.mp3", "b/c/talk.mp3", "a/talk.wav", "a/other.wav"});
  EXPECT_THAT(stems({"a/talk.mp3", "b/c/talk.mp3", "a/other.wav"}), ElementsAre("a/talk", "b/c/talk", "other"));
  EXPECT_THAT(stems({"a"}), ElementsAre("other", "talk.mp3", "talk.wav"));
  EXPECT_THAT(stems({"b/c", "a"}), ElementsAre("b/c/talk", "other", "a/talk.mp3", "a/talk.wav"));
  EXPECT_THAT(stems({"a/talk.mp3", "./a/../a/talk.mp3"}), ElementsAre("talk"));
  EXPECT_THAT(list({"a", "-o", "out"}).notes, testing::Contains(HasSubstr("its outputs are out/talk.wav.*")));
}

TEST(OutputNames, AreAlwaysDistinctAndWithinTheFolder) {
  const std::vector<std::string> folders = {"", "a/", "b/", "a/b/", "../", "/", "/a/", "x/../"};
  const std::vector<std::string> names = {"x.wav", "x.mp3", "x.wav.mp3", "x-2.wav", "x", "a.wav", "x-3"};
  std::mt19937 random(8);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<Input> inputs(1 + random() % 12);
    for (Input& input : inputs) {
      input.path = folders[random() % (1 + trial % folders.size())] + names[random() % names.size()];
      input.stem = input.path.stem();
    }
    make_stems_distinct(inputs);
    std::set<fs::path> distinct;
    for (const Input& input : inputs) {
      EXPECT_TRUE(input.stem.is_relative() && *input.stem.lexically_normal().begin() != "..") << input.stem;
      distinct.insert(input.stem.lexically_normal());
    }
    ASSERT_EQ(distinct.size(), inputs.size());
  }
}

TEST_F(WorkListTest, OnlyInputsWithAllTheirOutputsAreSkipped) {
  touch({"a.wav", "b.wav", "out/a.srt", "out/a.txt", "out/b.txt"});
  EXPECT_THAT(stems({".", "-o", "out", "-f", "txt,srt", "--skip-existing"}), ElementsAre("b"));
  EXPECT_THAT(stems({".", "-o", "out", "-f", "txt,srt"}), ElementsAre("a", "b"));
}

TEST_F(WorkListTest, WhatIsMissingIsNamedAndTheRestStays) {
  touch({"a.wav"});
  const WorkList work = list({"gone.wav", "a.wav", "scheme://b.wav"});
  EXPECT_EQ(work.inputs.size(), 1);
  EXPECT_THAT(work.failures, ElementsAre(HasSubstr("gone.wav: No such file"), HasSubstr("addresses are not opened")));
}

TEST_F(WorkListTest, EachChannelIsAnInput) {
  folder.write("call.wav", test::wav({0, 0}, 16000, 2));
  EXPECT_THAT(stems({"call.wav", "--channel", "each"}), ElementsAre("call.ch0", "call.ch1"));
  EXPECT_EQ(list({"call.wav", "--channel", "each"}).inputs[1].channel, 1);
  EXPECT_THAT(stems({"call.wav", "--channel", "1"}), ElementsAre("call"));
}

TEST_F(WorkListTest, EachLineOfAManifestHasItsOwnOptions) {
  touch({"set/a.wav"});
  folder.write("set/list.jsonl",
               "\xEF\xBB\xBF"
               R"({"audio": "a.wav", "language": null, "text": "reference", "duration": 3})"
               "\r\n\r\n"
               R"({"audio": "a.wav", "language": " hi ", "beam-size": "None", "temperature": [0.2], "output": "x/y"} )"
               "\n"
               R"({"audio_filepath": "a.wav", "offset": 1.5, "duration": 2, "word_timestamps": true, "best_of": 2.0})"
               "\n"
               R"({"path": "a.wav", "num_beams": 3, "decoder_input_ids": [50258, 50259], "length_penalty": 2})");
  const WorkList work = list({"set/list.jsonl", "--language", "de", "--beam_size", "2"});
  EXPECT_THAT(work.failures, IsEmpty());
  EXPECT_THAT(work.notes, testing::Contains("set/list.jsonl: not options, so not used: text"));
  EXPECT_THAT(stems({"--manifest", "set/list.jsonl"}), ElementsAre("a", "x/y", "a-2", "a-3"));
  const auto options = [&](int line) { return std::get<TranscribeOptions>(work.inputs.at(line).settings->decoding()); };
  EXPECT_EQ(options(0).language.name, "de");
  EXPECT_EQ(options(0).beam_size, 2);
  EXPECT_EQ(work.inputs[0].duration, std::nullopt);
  EXPECT_EQ(options(1).language.name, "hi");
  EXPECT_EQ(options(1).beam_size, std::nullopt);
  EXPECT_THAT(options(1).temperature, ElementsAre(0.2));
  EXPECT_EQ(std::tie(work.inputs[2].offset, work.inputs[2].duration), std::tuple(1.5, 2.0));
  EXPECT_TRUE(options(2).word_timestamps);
  EXPECT_EQ(options(2).best_of, 2);
  const auto generate = std::get<GenerateOptions>(work.inputs.at(3).settings->decoding());
  EXPECT_EQ(std::tie(generate.num_beams, generate.length_penalty, generate.language.name), std::tuple(3, 2.0, "de"));
  EXPECT_THAT(generate.decoder_input_ids, ElementsAre(50258, 50259));
}

TEST_F(WorkListTest, AManifestsFaultsNameTheirLine) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"audio": "a.wav")", "expected one whole JSON object"},
           {R"({"text": "a"})", "no 'audio' key"},
           {R"({"audio": 7})", "audio: expected a path"},
           {R"({"audio": "a.wav", "beam_size": "many"})", "beam_size: expected a whole number"},
           {R"({"audio": "a.wav", "hotwords": {"a": 1}})", "hotwords: expected a plain value"},
           {R"({"audio": "a.wav", "model": "tiny"})", "model holds for the whole run"},
           {R"({"audio": "a.wav", "num_beams": 2, "patience": 2})", "num_beams chooses transformers'"},
           {R"({"audio": "a.wav", "output": "a/../../b"})", "output: expected a name within the output folder"},
           {R"({"audio": "a.wav", "output": "/b"})", "output: expected a name within the output folder"},
           {R"({"audio": "a.wav", "output": "./first"})", "an earlier line has the output 'first' too"}}) {
    folder.write("list.jsonl", "{\"audio\": \"a.wav\", \"output\": \"first\"}\n" + line);
    EXPECT_THAT([] { list({"list.jsonl"}); }, testing::ThrowsMessage<UsageError>(HasSubstr("line 2: " + cause)));
  }
  folder.write("a.json", R"({"audio": "a.wav"})");
  EXPECT_THAT([] { list({"--manifest", "a.json"}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("would overwrite the manifest")));
}

}  // namespace
}  // namespace ws::cli
