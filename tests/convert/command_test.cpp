#include <gmock/gmock.h>

#include "kernels/cpu/isa.h"
#include "tests/cli/run_transcribe.h"
#include "tests/support/models.h"

namespace ws::test {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ConvertCommand : public TranscribeCommand {
 protected:
  static std::string convert(const std::string& arguments) { return "'" WS_PROGRAM "' convert " + arguments; }

  void expect_refused(const std::string& script, const std::string& cause) const {
    const Outcome outcome = run(script);
    EXPECT_NE(outcome.status, 0) << script;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }

  // Without a hub, and with a cache of its own.
  static constexpr char kAlone[] = "export HF_HUB_OFFLINE=1 HF_HUB_CACHE=$PWD/cache XDG_CACHE_HOME=$PWD/cache; ";
};

TEST_F(ConvertCommand, TinyTakesAQuarterAndTranscribesAsItsOriginalByItself) {
  const std::filesystem::path original = model_dir("openai/whisper-tiny");
  EXPECT_THAT(succeed(convert("openai/whisper-tiny --device cpu --precision int8 --output made/tiny")).out,
              HasSubstr("thinned padding"));
  succeed("mv made/tiny moved; mkdir cache");
  EXPECT_LT(file_size(folder.path() / "moved/whisper_static.safetensors"),
            file_size(original / "model.safetensors") * 0.28);

  copy_clip("03", "clip.opus");
  const auto transcript = [&](const std::string& environment, const std::string& options) {
    succeed(fmt::format("{} '{}' transcribe clip.opus --device cpu --threads 1 --word_timestamps True -f json {}",
                        environment, WS_PROGRAM, options));
    return json_file("clip.json");
  };
  const nlohmann::json converted = transcript(kAlone, "--model moved");
  EXPECT_GT(converted["text"].get<std::string>().size(), 20);
  EXPECT_EQ(converted, transcript("", "--model openai/whisper-tiny"));

  const std::vector<cpu::Isa> isas = cpu::supported_isas();
  const std::string other = fmt::format("WHISPER_STATIC_ISA={}", isas[isas.size() / 2].name);
  EXPECT_EQ(transcript(kAlone + other, "--model moved"),
            transcript("XDG_CACHE_HOME=$PWD/other " + other,
                       fmt::format("--model '{}' --plan moved/plan.json", original.string())));

  const std::string evaluate =
      kAlone + std::string("'" WS_EVAL_PROGRAM "' --device cpu --model moved --max-samples 1 ");
  EXPECT_THAT(succeed(evaluate + "--no-loss").err, HasSubstr("baseline's weights are restored from int8"));
  expect_refused(evaluate + "--precision fp32", "--precision fp32 needs the original");
  EXPECT_THAT(files_in("cache"), IsEmpty());

  expect_refused(convert("moved --output again"), "already converted");
  expect_refused("truncate -s 20000000 moved/*.safetensors; transcribe clip.opus --model moved", "is truncated");
}

TEST_F(ConvertCommand, CalibratesOnAFolderOfAudioWithoutTranscripts) {
  succeed("mkdir calls; mkdir empty");
  for (int clip = 1; clip <= 12; ++clip) copy_clip(fmt::format("{:02}", clip), fmt::format("calls/{}.opus", clip));
  const auto divergence = [&](const std::string& output, const std::string& options) {
    succeed(convert(fmt::format("tiny --device cpu --padding full --output {} {}", output, options)));
    return json_file(output + "/plan.json").at("divergence");
  };
  EXPECT_NE(divergence("own", "--calibrate calls"), divergence("usual", ""));
  expect_refused(convert("tiny --output new --calibrate empty"), "empty");
}

TEST_F(ConvertCommand, AFailureLeavesEverythingAsItWas) {
  folder.write("taken/notes.txt", "mine");
  folder.write("fp32.json", R"({"format": 1, "precision": "fp32"})");
  folder.write("int8.json", R"({"format": 1, "precision": "int8"})");
  expect_refused(convert("tiny --output taken"), "taken already exists");
  expect_refused(convert("tiny --output new --precision bf16"), "--precision");
  expect_refused(convert("tiny --output new --plan fp32.json"), "only int8 can be stored");
  expect_refused("trap '' XFSZ; ulimit -f 2000; " + convert("tiny --output new --plan int8.json"), "File too large");
  EXPECT_EQ(files_in("."), (std::set<std::string>{"fp32.json", "int8.json", "taken/notes.txt"}));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 3);
}

}  // namespace
}  // namespace ws::test
