#include <gmock/gmock.h>

#include "csrc/datasets/dataset.h"
#include "csrc/eval/page.h"
#include "tests/eval/run_eval.h"
#include "tests/support/models.h"
#include "whisper_static/transcriber.h"

namespace ws::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(EvalCommand, ReportsBothSidesAndTheStepsBetween) {
  const EvalRun run = run_eval("--max-samples 3 --precision int8 --baseline-precision fp32 --ablate");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("demo (synthetic speech)"));
  EXPECT_THAT(run.out, ContainsRegex("cache +static +dynamic"));
  EXPECT_THAT(run.out, ContainsRegex("precision +int8 +fp32\npadding +full +full"));
  const auto& ours = run.report["static"];
  const auto& baseline = run.report["baseline"];
  for (const auto& side : {ours, baseline}) {
    EXPECT_EQ(side["samples"], 3);
    EXPECT_LT(side["wer"], 15);
    EXPECT_LT(side["cer"], side["wer"]);
    EXPECT_GT(side["peak_memory_mb"], 100);
    EXPECT_DOUBLE_EQ(side["rtfx"], side["audio_seconds"].get<double>() / side["seconds"].get<double>());
  }
  EXPECT_NEAR(ours["loss"], baseline["loss"], 0.03);
  EXPECT_DOUBLE_EQ(run.report["speedup"], baseline["seconds"].get<double>() / ours["seconds"].get<double>());
  EXPECT_GT(ours["graph_captures"], 0);
  EXPECT_EQ(ours["graph_captures_after_setup"], 0);
  EXPECT_EQ(baseline["graph_replays"], 0);
  std::vector<std::string> changes;
  for (const auto& row : run.report["ablation"]) changes.push_back(row["change"]);
  EXPECT_THAT(changes, ::testing::ElementsAre("baseline", "cache static", "graph on", "kernels fused", "refill on",
                                              "precision int8"));
  nlohmann::ordered_json for_page = run.report;
  for_page["worst_clips"] = nlohmann::ordered_json::array();
  EXPECT_THAT(format_page(for_page), HasSubstr("<div>+ precision int8</div><div><div class=\"bar"));
}

TEST(EvalCommand, StatesItsPlanAndCanPinIt) {
  const TempDir folder;
  const EvalRun chosen = run_eval(fmt::format("--max-samples 2{}", kQuick));
  ASSERT_EQ(chosen.status, 0) << chosen.err;
  EXPECT_THAT(chosen.out, HasSubstr("plan: " + chosen.report["settings"]["plan"].get<std::string>()));
  EXPECT_TRUE(chosen.report["plan"].contains("divergence"));

  const TempDir empty_cache;
  const EvalRun pinned = run_eval(
      fmt::format("--max-samples 2 --plan '{}'{}", folder.write("report.json", chosen.report.dump()).string(), kQuick),
      empty_cache.path());
  EXPECT_EQ(pinned.err, "") << "no probe";
  EXPECT_EQ(pinned.report["plan"], chosen.report["plan"]);
  EXPECT_EQ(pinned.predictions, chosen.predictions);
}

TEST(EvalCommand, ThinnedPaddingIsOnlyOursAndHasItsOwnStep) {
  const TempDir folder;
  const auto plan = folder.write("plan.json", R"({"format": 1, "precision": "fp32",
      "thinning": {"silence": {"margin": 75, "sinks": [], "spread": 200}}})");
  const EvalRun run = run_eval(
      fmt::format("--max-samples 1 --cache dynamic --graph off --kernels reference --refill off --ablate --plan '{}'",
                  plan.string()));
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, ContainsRegex("padding +thinned +full"));
  ASSERT_EQ(run.report["ablation"].size(), 2);
  EXPECT_EQ(run.report["ablation"][1]["change"], "padding thinned");
  EXPECT_GT(std::abs(run.report["comparison"]["loss_increase_percent"].get<double>()), 0.01);
}

TEST(EvalCommand, TheProbeRunsOnceOnTheGivenSpeechAndCostsNoSideAnyMemory) {
  const TempDir folder;
  const TempDir cache;
  manifest(folder, {{demo_file(3), "unused"}});
  const std::string arguments = fmt::format("--max-samples 1 --calibrate '{}'{}", folder.path().string(), kQuick);
  const EvalRun cold = run_eval(arguments, cache.path());
  const EvalRun warm = run_eval(arguments, cache.path());
  ASSERT_EQ(cold.status, 0) << cold.err;
  EXPECT_THAT(cold.err, HasSubstr("shortcuts"));
  EXPECT_EQ(warm.err, "");
  EXPECT_EQ(warm.report["plan"], cold.report["plan"]);
  EXPECT_NE(cold.report["plan"], run_eval(fmt::format("--max-samples 1{}", kQuick)).report["plan"]);
  EXPECT_NEAR(cold.report["static"]["peak_memory_mb"], warm.report["static"]["peak_memory_mb"], 15);
}

TEST(EvalCommand, WritesAPageInWhichTextStaysText) {
  const TempDir folder;
  const auto page = folder.path() / "page.html";
  const EvalRun run = run_eval(
      fmt::format("{} --language en --normalizer none --precision fp32 --max-length 32 --report '{}'{}",
                  manifest(folder, {{demo_file(2), "<b>Could</b> you"}, {demo_file(1), "x"}}), page.string(), kQuick));
  ASSERT_EQ(run.status, 0) << run.err;
  ASSERT_EQ(run.report["step_times"]["lines"].size(), 2);
  for (const auto& line : run.report["step_times"]["lines"]) EXPECT_EQ(line["points"].back()[0], 30);
  EXPECT_EQ(run.report["batch_sizes"]["lines"][0]["points"].back()[0], 2);
  const std::string html = read_file(page);
  for (const char* part : {"<h2>Step time", "<h2>Throughput", "<del>&#60;b&#62;Could&#60;/b&#62;</del>"}) {
    EXPECT_THAT(html, HasSubstr(part));
  }
  for (const char* absent : {"<b>", "<script", "src=", "href=", "url("}) {
    EXPECT_THAT(html, ::testing::Not(HasSubstr(absent)));
  }
}

TEST(EvalCommand, TokensDoNotDependOnBatchSizeOrThreads) {
  for (const char* precision : {"fp32", "bf16", "int8"}) {
    const std::string common = fmt::format("--max-samples 5 --precision {}{}", precision, kQuick);
    const EvalRun alone = run_eval(common + " --batch-size 1 --threads 1 --graph off");
    ASSERT_EQ(alone.predictions.size(), 5) << alone.err;
    EXPECT_EQ(run_eval(common + " --batch-size 3 --threads 3").predictions, alone.predictions) << precision;
  }
}

TEST(EvalCommand, TheMaximumLengthCountsThePrompt) {
  const EvalRun run = run_eval("--max-samples 2 --max-length 9 --no-baseline");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.predictions[0]["tokens"].size(), 5);
  EXPECT_EQ(run.report["static"]["length_limit_hits"], 2);
  EXPECT_EQ(run.report["static"]["loss"], run_eval("--max-samples 2 --no-baseline").report["static"]["loss"]);
}

TEST(EvalCommand, OutputsCanShareStandardOutput) {
  const EvalRun run = run_eval(fmt::format("--max-samples 1 --predictions /dev/stdout --json /dev/stdout{}", kQuick));
  EXPECT_THAT(run.out, ::testing::MatchesRegex("\\{\"audio_filepath.*samples/s.*\"speedup\".*"));
}

TEST(EvalCommand, AnUnreadableClipIsNamedAndScoredAsDeletions) {
  const TempDir folder;
  const std::string sentence = "Could you tell me whether the library is still open on Sunday afternoons?";
  const EvalRun run = run_eval(manifest(folder, {{folder.write("junk.wav", "junk"), "three words lost"},
                                                 {demo_file(2), sentence},
                                                 {"absent.mp3", "these too"}}) +
                               " --precision fp32");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, ::testing::AllOf(HasSubstr("junk.wav"), HasSubstr("absent.mp3")));
  ASSERT_EQ(run.predictions.size(), 3);
  EXPECT_EQ(run.predictions[1]["pred_text"], " " + sentence);
  EXPECT_EQ(run.predictions[1]["language"], "en") << "detected";
  EXPECT_TRUE(run.predictions[2].contains("error"));
  for (const char* side : {"static", "baseline"}) {
    EXPECT_EQ(run.report[side]["word_errors"], 5);
    EXPECT_EQ(run.report[side]["reference_words"], 18);
  }
}

TEST(EvalCommand, ClipsOverThirtySecondsShareTheBatchAndGiveWhatTranscribeGives) {
  std::vector<float> samples;
  std::string text;
  for (const auto reader = open_dataset({.max_samples = 7})->read(); const auto clip = reader->next();) {
    std::ranges::copy(load_samples(*clip), std::back_inserter(samples));
    samples.resize(samples.size() + 4000);
    text += " " + clip->text;
  }
  const TempDir folder;
  const std::string speech = folder.write("long.au", au_file(samples));
  const std::string silence = folder.write("silence.au", au_file(std::vector<float>(40 * 16000)));
  const EvalRun run =
      run_eval(manifest(folder, {{speech, text}, {silence, ""}, {demo_file(2), "short"}, {speech, text}}) +
               " --precision fp32 --batch-size 2 --beam-size 2");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("3 of 4 clips were over 30 s"));
  EXPECT_EQ(run.report["comparison"]["differing_transcripts"], 0);
  EXPECT_LT(run.report["clips"][0]["word_errors"], 0.12 * run.report["clips"][0]["reference_words"].get<double>());
  EXPECT_EQ(run.predictions[0]["language"], "en");
  EXPECT_EQ(run.predictions[1]["pred_text"], "");
  EXPECT_EQ(run.predictions[3], run.predictions[0]);

  whisper_static::Transcriber transcriber(
      {.model = "openai/whisper-tiny", .device = "cpu", .precision = "fp32", .batch_size = 1, .max_beams = 2});
  const whisper_static::TranscribeOptions options{.beam_size = 2, .best_of = 2};
  EXPECT_EQ(run.predictions[0]["pred_text"], transcriber.transcribe(whisper_static::File{speech}, options).text);
}

TEST(EvalCommand, BeamsFindOtherTextAndLeaveTheLossAlone) {
  const TempDir folder;
  const std::string arguments = manifest(folder, {{demo_file(3), "text"}}) + " --language en --precision fp32";
  const EvalRun greedy = run_eval(arguments + " --no-baseline");
  const EvalRun beams = run_eval(arguments + " --beam-size 4");
  ASSERT_EQ(beams.status, 0) << beams.err;
  EXPECT_THAT(beams.out, HasSubstr("beam 4"));
  EXPECT_NE(beams.predictions[0]["tokens"], greedy.predictions[0]["tokens"]);
  EXPECT_EQ(beams.report["comparison"]["differing_transcripts"], 0);
  EXPECT_EQ(beams.report["static"]["loss"], greedy.report["static"]["loss"]);
}

TEST(EvalCommand, BadInputIsRefusedBeforeAnyWork) {
  const TempDir cut;
  for (const auto& file : std::filesystem::directory_iterator(model_dir("openai/whisper-tiny"))) {
    cut.write(file.path().filename(), read_file(file.path()).substr(0, 10'000'000));
  }
  const TempDir set;
  const std::string data = manifest(set, {{demo_file(1), "text"}});
  const std::string set_file = (set.path() / "manifest.jsonl").string();
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--language klingon", "klingon"},
           {"--language yue", "no token for the language 'yue'"},
           {"--model " + cut.path().string(), "model.safetensors is truncated"},
           {"--model openai/whisper-tiny.en --language Hindi", "only English"},
           {"--max-length 449", "from 5 to 448"},
           {"--batch-size 0", "batch size"},
           {"--batch-size 1000000", "batch size"},
           {"--precision int4", "int4"},
           {"--precision fp8", "fp8"},
           {"--normalizer loud", "loud"},
           {"--padding none", "none"},
           {"--plan /no/such/plan.json", "/no/such/plan.json"},
           {"--plan " + set_file, set_file},
           {"--calibrate nowhere", "--calibrate: unknown data set 'nowhere'"},
           {"--precision fp32 --calibrate demo", "nothing to calibrate"},
           {"--beam-size 0", "number of beams"},
           {"--beam-size 33", "number of beams"},
           {"--repeat 0", "--repeat"},
           {"--min-speedup nan", "--min-speedup"},
           {"--min-speedup ''", "--min-speedup"},
           {"--compare-to ''", "--compare-to"},
           {"--max-wer-increase inf", "--max-wer-increase"},
           {"--min-speedup 2 --no-baseline", "needs the baseline"},
           {"--max-wer-increase 1 --no-baseline", "needs --compare-to"},
           {"--max-loss-increase 1 --no-loss", "--no-loss"},
           {"--report /no/such/folder/report.html", "cannot write"},
           {"--report report", "would be overwritten"},
           {"--json /no/such/folder/report.json", "cannot write"},
           {fmt::format("{} --predictions {}", data, set_file), "would be overwritten"},
           {fmt::format("--dataset {} --json {}", set.path().string(), set_file), "would be overwritten"}}) {
    const EvalRun run = run_eval(arguments);
    EXPECT_NE(run.status, 0) << arguments;
    EXPECT_THAT(run.err, HasSubstr(cause)) << arguments;
    EXPECT_TRUE(run.out.empty() && run.predictions.empty()) << arguments;
  }
  EXPECT_THAT(read_file(set_file), HasSubstr("audio_filepath"));
}

TEST(EvalCommand, CommonVoiceSetsItsOwnDefaults) {
  WS_REQUIRE_SPEECH();
  const EvalRun run = run_eval(fmt::format("--dataset common_voice_zh-CN --data-dir '{}' --max-samples 2{}",
                                           (speech_dir() / "common_voice/zh-CN").string(), kQuick));
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.err, HasSubstr("validated.tsv"));
  EXPECT_EQ(run.report["settings"]["max_length"], 225);
  EXPECT_EQ(run.report["settings"]["language"], "zh");
  EXPECT_LT(run.out.find("CER %"), run.out.find("WER %"));
}

}  // namespace
}  // namespace ws::test
