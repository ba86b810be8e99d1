#include "csrc/config/config.h"

#include <gmock/gmock.h>

#include "csrc/cli/transcribe/command_line.h"
#include "tests/support/files.h"

namespace ws {
namespace {

using testing::HasSubstr;

// As `tune` writes format 1. Users keep such files.
constexpr char kStored[] = R"({"format": 1, "model": "my models/small", "beam_size": 2, "device": "cpu",
  "precision": "int8", "padding": "auto", "threads": 3, "batch_size": 8, "encoder_batch_size": 2,
  "measured": {"max_latency_ms": 1000.0, "max_latency_percentile": 0.95, "requests_per_second": 4.5, "latency_ms": 801.2}})";

TEST(Config, SetsDefaultsThatOptionsOverrideInAnyOrder) {
  const test::TempDir folder;
  const std::string file = folder.write("tuned.json", kStored);
  const cli::Settings settings =
      cli::parse_command_line({"--threads", "5", "a.wav", "--config", file, "--device=auto"}).settings;
  const whisper_static::ModelOptions& model = settings.model;
  EXPECT_EQ(std::tie(model.model, model.device, model.precision, model.padding),
            std::tuple("my models/small", "auto", "int8", "auto"));
  EXPECT_EQ(std::tie(model.threads, model.batch_size, model.encoder_batch_size), std::tuple(5, 8, 2));
  EXPECT_EQ(settings.item.transcribe.beam_size, 2);
}

TEST(Config, MayBeWrittenByHand) {
  const test::TempDir folder;
  EXPECT_THAT(config_arguments(folder.write("a.json", "\xEF\xBB\xBF{\r\n\"batch-size\": 4\r\n}\r\n")),
              testing::ElementsAre("--batch-size=4"));
}

TEST(Config, FaultsNameTheFileAndTheCause) {
  const test::TempDir folder;
  for (const auto& [content, cause] :
       std::vector<std::pair<std::string, std::string>>{{R"({"format": 2})", "has format 2"},
                                                        {R"({"batchsize": 2})", "unknown key, 'batchsize'"},
                                                        {R"({"host": "0.0.0.0"})", "unknown key, 'host'"},
                                                        {R"({"threads": 0})", "from 1 up for threads"},
                                                        {R"({"threads": "2"})", "from 1 up for threads"},
                                                        {R"({"model": ""})", "needs text for model"},
                                                        {"[]", "not a JSON object"},
                                                        {std::string("\xFF\xFE{\0}\0", 6), "UTF-8"},
                                                        {R"({"threads": 2)", "damaged"}}) {
    const auto file = folder.write("a.json", content);
    EXPECT_THAT([&] { config_arguments(file); },
                testing::ThrowsMessage<std::runtime_error>(testing::AllOf(HasSubstr("a.json"), HasSubstr(cause))));
  }
}

}  // namespace
}  // namespace ws
