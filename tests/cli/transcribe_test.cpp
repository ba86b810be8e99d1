#include <gmock/gmock.h>
#include <sys/stat.h>

#include <thread>

#include "tests/cli/run_transcribe.h"

namespace ws::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;

// A phrase of each clip that whisper-tiny gets right.
constexpr char kFirst[] = "before you go to bed";
constexpr char kSecond[] = "library is still open";

TEST_F(TranscribeCommand, WritesTheFilesAndLinesOfTheWhisperCommand) {
  copy_clip("01", "in/talk.opus");
  const Outcome outcome = succeed("transcribe in/talk.opus --beam_size 5 --fp16 False --output_dir out/new");
  EXPECT_THAT(outcome.out, MatchesRegex("Detected language: English\n(\\[00:0[0-9.]+ --> 00:0[0-9.]+\\]  [^\n]+\n)+"));
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(files_in("out/new"), ElementsAre("talk.json", "talk.srt", "talk.tsv", "talk.txt", "talk.vtt"));
  for (const std::string& name : files_in("out/new")) EXPECT_THAT(file("out/new/" + name), HasSubstr(kFirst));
  EXPECT_EQ(json_file("out/new/talk.json")["language"], "en");
}

TEST_F(TranscribeCommand, AnswersToTheNameWhisper) {
  fs::create_symlink(WS_PROGRAM, folder.path() / "whisper");
  copy_clip("01", "a.opus");
  const Outcome outcome = succeed(
      fmt::format("./whisper a.opus {} --model tiny.en --language en --verbose False -f srt --word_timestamps True "
                  "--max_words_per_line 2 --highlight_words True",
                  kQuick));
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(file("a.srt"), ContainsRegex("\n<u>The</u> [a-z]+\n\n"));
  EXPECT_THAT(succeed("./whisper --help").out, HasSubstr("--word_timestamps"));
}

TEST_F(TranscribeCommand, ReadsAndWritesPipes) {
  copy_clip("01", "a.opus");
  succeed("transcribe a.opus -f srt");
  EXPECT_EQ(succeed("cat a.opus | transcribe - -o - -f srt").out, file("a.srt"));
  EXPECT_THAT(files_in("."), ElementsAre("a.opus", "a.srt"));
  EXPECT_THAT(run("transcribe - </dev/null").err, HasSubstr("standard input: the file is empty"));
  const Outcome full = run("transcribe a.opus -o - -f txt >/dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("cannot write to standard output"));
}

TEST_F(TranscribeCommand, BadFilesAreNamedAndTheOthersFinishInOrder) {
  copy_clip("02", "x/same.opus");
  copy_clip("01", "y/same.opus");
  copy_clip("01", "blocked.opus");
  folder.write("page.mp3", "<html>Not found</html>");
  folder.write("list.wav", "ffconcat version 1.0\nfile x/same.opus\n");
  fs::create_directories(folder.path() / "out/blocked.txt");
  const Outcome outcome =
      run("transcribe page.mp3 x/same.opus gone.wav list.wav y/same.opus blocked.opus -o out -f txt");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("page.mp3: not audio"), HasSubstr("gone.wav: No such file"),
                                 HasSubstr("list.wav: it is a playlist"), HasSubstr("cannot write out/blocked.txt"),
                                 HasSubstr("4 of 6 failed")));
  EXPECT_THAT(files_in("out"), ElementsAre("x/same.txt", "y/same.txt"));
  EXPECT_THAT(file("out/x/same.txt"), HasSubstr(kSecond));
  EXPECT_THAT(file("out/y/same.txt"), HasSubstr(kFirst));
  EXPECT_LT(outcome.out.find(kSecond), outcome.out.find(kFirst));
}

TEST_F(TranscribeCommand, RefusesBeforeItWorks) {
  copy_clip("01", "a.opus");
  for (const auto& [arguments, status, message] : std::vector<std::tuple<std::string, int, std::string>>{
           {"--language yue", 2, "no token for the language 'yue'"},
           {"--model tiny.en --language de", 2, "knows only English"},
           {"--beam_size many", 2, "--beam_size"},
           {"--model nothing", 1, "the model 'nothing' does not exist"},
           {"--model nothing -o a.opus/out", 1, "cannot create a.opus/out"}}) {
    const Outcome outcome = run("transcribe a.opus " + arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(files_in("."), ElementsAre("a.opus"));
}

TEST_F(TranscribeCommand, CtrlCKeepsFinishedFilesAndSkipExistingResumes) {
  copy_clip("01", "a.opus");
  ASSERT_EQ(mkfifo((folder.path() / "b.opus").c_str(), 0600), 0);  // nobody writes to it, so the run cannot end
  const pid_t child = start("transcribe a.opus b.opus -o out -f txt,json");
  siginfo_t ended{};
  while (!exists(folder.path() / "out/a.txt") && ended.si_pid == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
  }
  EXPECT_THAT(printed_so_far(), HasSubstr(kFirst));
  kill(child, SIGINT);
  const Outcome outcome = wait(child);
  EXPECT_EQ(outcome.status, 128 + SIGINT);
  EXPECT_THAT(outcome.err, HasSubstr("1 of 2 finished"));
  EXPECT_THAT(files_in("out"), ElementsAre("a.json", "a.txt"));

  fs::remove(folder.path() / "b.opus");
  copy_clip("02", "b.opus");
  folder.write("out/a.txt", "edited");
  succeed("transcribe a.opus b.opus -o out -f txt,json --skip-existing");
  EXPECT_EQ(file("out/a.txt"), "edited");
  EXPECT_THAT(file("out/b.txt"), HasSubstr(kSecond));
  EXPECT_THAT(succeed("transcribe a.opus b.opus -o out -f txt --skip-existing --model nothing").err,
              HasSubstr("skipped 2"));
}

TEST_F(TranscribeCommand, TheShortestFilesSucceed) {
  for (const int count : {0, 1, 160, 399}) folder.write(fmt::format("in/{}.wav", count), wav(tone(440, count / 16e3)));
  succeed("transcribe in -o out --word_timestamps");
  EXPECT_EQ(files_in("out").size(), 4 * 5);
  for (const int count : {0, 1, 160, 399}) EXPECT_EQ(json_file(fmt::format("out/{}.json", count))["text"], "");
}

TEST_F(TranscribeCommand, TakesChannelsApartOrTogether) {
  const std::vector<float> left = decode_audio(clip("01"));
  const std::vector<float> right = decode_audio(clip("02"));
  std::vector<float> call;
  std::vector<float> inverted;
  for (size_t i = 0; i < left.size(); ++i) {
    call.insert(call.end(), {left[i], right.at(i)});
    inverted.insert(inverted.end(), {left[i], -left[i]});
  }
  folder.write("call.wav", wav(call, 16000, 2));
  folder.write("inverted.wav", wav(inverted, 16000, 2));
  succeed("cat call.wav | transcribe - --channel each -f txt");
  EXPECT_THAT(file("-.ch0.txt"), HasSubstr(kFirst));
  EXPECT_THAT(file("-.ch1.txt"), HasSubstr(kSecond));
  succeed("transcribe inverted.wav -f txt");
  EXPECT_THAT(file("inverted.txt"), HasSubstr(kFirst));
  EXPECT_THAT(run("transcribe call.wav --channel 2").err, HasSubstr("call.wav: it has no channel 2"));
}

TEST_F(TranscribeCommand, AManifestMixesOptionsInOneRun) {
  copy_clip("01", "set/a.opus");
  folder.write("set/list.jsonl", R"({"audio": "a.opus", "output": "words", "word_timestamps": true}
    {"audio": "a.opus", "output": "best", "num_beams": 6, "num_return_sequences": 3, "language": "en"}
    {"audio": "a.opus", "output": "refused", "language": "yue"}
    {"audio": "a.opus", "output": "short", "max_length": 7, "language": "en"})");
  const Outcome outcome = run("transcribe set/list.jsonl -o out -f json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("set/list.jsonl, line 3: set/a.opus: .*'yue'"));
  EXPECT_THAT(files_in("out"), ElementsAre("best.json", "short.json", "words.json"));
  EXPECT_EQ(json_file("out/words.json")["segments"][0]["words"][0]["word"], " The");
  EXPECT_EQ(json_file("out/best.json")["hypotheses"].size(), 3);
  EXPECT_EQ(json_file("out/short.json")["hypotheses"][0]["tokens"].size(), 7);
}

TEST_F(TranscribeCommand, APartOfAFileSuitsBothWaysOfDecoding) {
  std::vector<float> samples(size_t{100} * 16000);
  std::ranges::copy(decode_audio(clip("08")), samples.begin());
  std::ranges::copy(decode_audio(clip("01")), samples.begin() + 50 * 16000);
  std::ranges::copy(decode_audio(clip("02")), samples.begin() + 56 * 16000);
  folder.write("a.wav", wav(samples));
  folder.write("list.jsonl", R"({"audio": "a.wav", "offset": 50, "duration": 5, "output": "plain"}
    {"audio": "a.wav", "offset": 50, "duration": 5, "output": "best", "num_beams": 2, "num_return_sequences": 2}
    {"audio": "a.wav", "offset": 101})");
  EXPECT_THAT(run("transcribe list.jsonl -f json --language en").err, HasSubstr("offset of 101 s is past its end"));
  for (const nlohmann::json& output : {json_file("plain.json"), json_file("best.json")}) {
    EXPECT_THAT(output["text"].get<std::string>(), ContainsRegex("^ The f.* go to bed.$"));
    EXPECT_EQ(output["segments"].front()["start"], 50);
    EXPECT_LE(output["segments"].back()["end"], 55);
  }
  EXPECT_EQ(json_file("best.json")["hypotheses"].size(), 2);
}

TEST_F(TranscribeCommand, MemoryDoesNotGrowWithTheAudio) {
  const auto peak_for = [&](int minutes) {
    constexpr int kRate = 1000;
    folder.write("a.wav", wav(std::vector<float>(minutes * 60 * kRate), kRate));
    return succeed("transcribe - --language en <a.wav").peak_bytes;
  };
  constexpr int64_t kBytesOfSamples = int64_t{20} * 60 * 16000 * 4;
  EXPECT_LT(peak_for(22) - peak_for(2), kBytesOfSamples / 4);
}

TEST_F(TranscribeCommand, WritesChineseInEitherScript) {
  WS_REQUIRE_SPEECH();
  const fs::path clips = speech_dir() / "common_voice/zh-CN/clips";
  fs::create_symlink(*std::set<fs::path>(fs::directory_iterator(clips), {}).begin(), folder.path() / "a.mp3");
  const auto text_in = [&](const std::string& script) {
    return succeed("transcribe a.mp3 --language zh -o - -f txt --script " + script).out;
  };
  EXPECT_NE(text_in("simplified"), text_in("traditional"));
}

TEST_F(TranscribeCommand, TakesEveryContainerUnderAnyName) {
  WS_REQUIRE_SPEECH();
  const std::string prefix = "concat:12:30 100%d आवाज़ 声 \xff";
  std::vector<std::string> names;
  fs::create_directory(folder.path() / "in");
  for (const auto& entry : fs::directory_iterator(speech_dir() / "containers")) {
    if (entry.path().extension() == ".txt") continue;
    names.push_back(entry.path().filename());
    fs::create_symlink(entry.path(), folder.path() / "in" / (prefix + names.back()));
  }
  const Outcome outcome = succeed("transcribe in -o out -f json --temperature_increment_on_fallback None");
  EXPECT_THAT(outcome.err, Not(HasSubstr("\xff")));
  EXPECT_EQ(files_in("out").size(), names.size());
  int utterances = 0;
  for (const std::string& name : files_in("out")) {
    const std::string text = json_file("out/" + name)["text"];
    utterances += text.find("the apostle of the middle classes") != std::string::npos ? 1 : 0;
    EXPECT_THAT(name.find("scipy") == std::string::npos ? "" : text, IsEmpty()) << name;
  }
  EXPECT_EQ(utterances, 12);
  EXPECT_EQ(json_file("out/" + prefix + "13697_11991_000000.json")["language"], "es");
}

}  // namespace
}  // namespace ws::test
