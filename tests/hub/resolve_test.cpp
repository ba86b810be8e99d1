#include "csrc/hub/resolve.h"

#include <nlohmann/json.hpp>

#include "csrc/text/tokenizer.h"
#include "kernels/backend.h"
#include "models/checkpoint.h"
#include "models/whisper.h"
#include "tests/hub/fixture.h"
#include "tests/support/models.h"

namespace ws::test {
namespace {

namespace fs = std::filesystem;
using testing::IsEmpty;

MockHub::Files small_files_of(const std::string& repo) {
  MockHub::Files files;
  for (const char* name : {"config.json", "generation_config.json", "vocab.json", "added_tokens.json"}) {
    files[name] = read_file(model_dir(repo) / name);
  }
  files["model.safetensors"] = "weights";
  return files;
}

class ResolveModel : public testing::Test {
 protected:
  ResolveModel() {
    hub.add_model("openai/whisper-tiny", tiny);
    hub.environment().set("XDG_CACHE_HOME", cache.path());
  }

  static bool has_alignment_heads(const fs::path& model) {
    return nlohmann::json::parse(read_file(model / "generation_config.json")).contains("alignment_heads");
  }

  MockHub::Files tiny = small_files_of("openai/whisper-tiny");
  std::string openai_file = read_file(source_dir() / "tests/models/torch_files/openai.pt");
  MockHub hub;
  TempDir cache;
  TempDir folder;
};

TEST_F(ResolveModel, ShortNamesAreThoseOfOpenAiWhisper) {
  for (const auto& [name, repo] : std::map<std::string, std::string>{{"small.en", "openai/whisper-small.en"},
                                                                     {"turbo", "openai/whisper-large-v3-turbo"},
                                                                     {"large", "openai/whisper-large-v3"},
                                                                     {"large-v1", "openai/whisper-large"}}) {
    hub.add_model(repo, {{"config.json", repo}, {"tokenizer.json", ""}, {"model.safetensors", "weights"}});
    EXPECT_EQ(read_file(resolve_model(name) / "config.json"), repo);
  }
  EXPECT_THAT([] { resolve_model("smal"); }, fails_with("small, small.en"));
}

TEST_F(ResolveModel, AModelDirTakesTheDownload) {
  EXPECT_TRUE(resolve_model("tiny", folder.path()).string().starts_with(folder.path().string()));
  EXPECT_TRUE(fs::is_empty(hub.home()));
}

TEST_F(ResolveModel, AnOpenAiFileLoadsWithABorrowedTokenizer) {
  const fs::path file = folder.write("mine.pt", openai_file);
  const fs::path model = resolve_model(file);
  const Backend backend({});
  const Whisper whisper = Whisper::load(model, *backend.ops, Precision::kFp32);
  EXPECT_EQ(whisper.config.width, 64);
  EXPECT_THAT(whisper.config.tokens.prompt("de", Task::kTranscribe), testing::ElementsAre(50258, 50261, 50359, 50363));
  EXPECT_EQ(Tokenizer(model).decode(std::vector{2425}), " Hello");
  EXPECT_FALSE(has_alignment_heads(model));
  for (const MockHub::Request& request : hub.take_requests()) EXPECT_FALSE(request.to_storage) << request.path;

  EXPECT_EQ(resolve_model(file), model);
  EXPECT_THAT(hub.take_requests(), IsEmpty());
  EXPECT_EQ(read_file(resolve_model("tiny") / "model.safetensors"), "weights");
}

TEST_F(ResolveModel, WhatOpenAiWhisperDownloadedIsUsed) {
  const fs::path usual = cache.write("whisper/tiny.pt", openai_file);
  const fs::path chosen = folder.write("tiny.pt", openai_file);
  EXPECT_TRUE(equivalent(Checkpoint(resolve_model("tiny")).files().at(0), usual));
  EXPECT_TRUE(equivalent(Checkpoint(resolve_model("tiny", folder.path())).files().at(0), chosen));
  EXPECT_TRUE(has_alignment_heads(resolve_model("tiny")));
}

TEST_F(ResolveModel, ATrainingCheckpointBorrowsATokenizer) {
  folder.write("config.json", tiny["config.json"]);
  folder.write("model.safetensors", "tuned");
  const fs::path model = resolve_model(folder.path());
  EXPECT_EQ(read_file(model / "model.safetensors"), "tuned");
  EXPECT_EQ(Tokenizer(model).decode(std::vector{2425}), " Hello");
  EXPECT_EQ(read_folder(folder.path()).size(), 2);

  folder.write("config.json", R"({"vocab_size": 60000})");
  EXPECT_THAT([&] { resolve_model(folder.path()); }, fails_with("60000 tokens is none of OpenAI's"));
  folder.write("vocab.json", "{}");
  EXPECT_EQ(resolve_model(folder.path()), folder.path());
}

TEST_F(ResolveModel, ABareStateDictNeedsItsFolder) {
  EXPECT_THAT([] { resolve_model(source_dir() / "tests/models/torch_files/shard.bin"); },
              fails_with("give the folder that holds config.json"));
}

TEST(IncompleteConfig, ConfigJsonAloneGivesTheTokensOfTheWholeFolder) {
  for (const char* repo : {"openai/whisper-tiny", "openai/whisper-tiny.en"}) {
    const SpecialTokens whole = WhisperConfig::load(model_dir(repo)).tokens;
    auto config = nlohmann::json::parse(read_file(model_dir(repo) / "config.json"));
    config.erase("eos_token_id");
    config["decoder_start_token_id"] = nullptr;
    const TempDir folder;
    folder.write("config.json", config.dump());
    const SpecialTokens bare = WhisperConfig::load(folder.path()).tokens;
    EXPECT_EQ(bare.languages, whole.languages);
    EXPECT_EQ(bare.end, whole.end);
    EXPECT_EQ(bare.translate, whole.translate);
    EXPECT_EQ(bare.prompt("en", Task::kTranscribe), whole.prompt("en", Task::kTranscribe));
  }
}

}  // namespace
}  // namespace ws::test
