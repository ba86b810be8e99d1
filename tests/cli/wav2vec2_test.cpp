// `transcribe` with a wav2vec2 model, and `align`.
#include <gmock/gmock.h>

#include "tests/cli/run_transcribe.h"
#include "tests/ctc/oracle.h"

namespace ws::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Wav2Vec2Command : public TranscribeCommand {
 protected:
  Wav2Vec2Command() { copy_clip("08", "talk.opus"); }

  static std::string program(const std::string& command, const std::string& arguments) {
    return fmt::format("'{}' {} --model {} --device cpu --precision int8 --threads 1 {}", WS_PROGRAM, command,
                       kWav2Vec2, arguments);
  }

  void expect_refusal(const std::string& script, int status, const std::string& words) const {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, status) << script;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
};

TEST_F(Wav2Vec2Command, TranscribesWithTheCommandsDefaults) {
  EXPECT_THAT(succeed(program("transcribe", "talk.opus -o out")).out, HasSubstr("PLEASE REMEMBER TO WATER"));
  EXPECT_THAT(files_in("out"), ElementsAre("talk.json", "talk.srt", "talk.tsv", "talk.txt", "talk.vtt"));
}

TEST_F(Wav2Vec2Command, RefusesWhispersOptionsByName) {
  folder.write("list.jsonl", R"({"audio": "talk.opus", "hotwords": "tomatoes"})");
  expect_refusal(program("transcribe", "talk.opus --beam_size 5"), 2, "beam_size is only for Whisper");
  expect_refusal(program("transcribe", "talk.opus --no_speech_threshold 0.6"), 2, "--no_speech_threshold is only");
  expect_refusal(program("transcribe", "list.jsonl"), 2, "line 1: hotwords is only");
}

TEST_F(Wav2Vec2Command, AlignsATextAsItWasWritten) {
  folder.write("talk.txt", "\xEF\xBB\xBFPlease remember 2 water the “tomatoes”,\r\n\r\nwhile I am away.\r\n");
  succeed(program("align", "talk.opus talk.txt -f srt,json") + " && " +
          program("transcribe", "talk.opus --word_timestamps -f json -o heard"));
  EXPECT_THAT(file("talk.srt"), HasSubstr("\nwhile I am away.\n"));
  EXPECT_EQ(json_file("talk.json")["text"], " Please remember 2 water the “tomatoes”, while I am away.");
  const auto starts = [&](const std::string& name) {
    std::vector<double> times;
    for (const nlohmann::json transcript = json_file(name); const auto& segment : transcript["segments"]) {
      for (const auto& word : segment["words"]) times.push_back(word["start"]);
    }
    return times;
  };
  EXPECT_THAT(starts("talk.json"), testing::Pointwise(testing::DoubleNear(0.05), starts("heard/talk.json")));
}

TEST_F(Wav2Vec2Command, AlignsNothingThatDoesNotFit) {
  folder.write("talk.txt", "Nobody knows why the old clock stopped.");
  folder.write("wide.txt", std::string("\xFF\xFEN\0o\0", 6));
  folder.write("old.srt", "1\n00:00:00,000 --> 00:00:01,000\nPlease\n");
  expect_refusal(program("align", "talk.opus talk.txt"), 1, "the text does not fit the audio");
  expect_refusal(program("align", "talk.opus talk.txt -f txt"), 2, "would overwrite talk.txt");
  expect_refusal(program("align", "talk.opus wide.txt"), 2, "save the file as UTF-8");
  expect_refusal(program("align", "talk.opus old.srt"), 2, "line 2");
  expect_refusal(program("align", "talk.opus none.txt"), 2, "none.txt");
  expect_refusal(program("align", "talk.opus"), 2, "two files");
  expect_refusal(program("align", "talk.opus talk.txt --task translate"), 2, "--task is not an option of align");
  EXPECT_THAT(files_in("."), ElementsAre("old.srt", "talk.opus", "talk.txt", "wide.txt"));
}

}  // namespace
}  // namespace ws::test
