#include "tests/hub/fixture.h"
#include "tests/support/models.h"

namespace ws::test {
namespace {

namespace fs = std::filesystem;
using ::testing::IsEmpty;
using FetchModel = HubFixture;

TEST_F(FetchModel, ReturnsAFolderAsItIs) {
  EXPECT_EQ(fetch_model(hub.home()), hub.home());
  EXPECT_THAT(hub.take_requests(), IsEmpty());
}

TEST_F(FetchModel, DoesNotAskTheHubAboutPaths) {
  for (const char* path : {"/no/where", "./missing", "../up/missing", "a/b/c", "runs/", "~/missing", "small", ""}) {
    EXPECT_THAT([&] { fetch_model(path); }, fails_with("does not exist")) << path;
  }
  EXPECT_THAT([] { fetch_model(source_dir() / "LICENSE"); }, fails_with("is a file"));
  EXPECT_THAT(hub.take_requests(), IsEmpty());
}

TEST_F(FetchModel, WritesTheStandardLayout) {
  EXPECT_EQ(fetch(), repo_folder() / "snapshots" / commit);
  EXPECT_EQ(read_file(repo_folder() / "refs/main"), commit);
  const std::string etag = "9e26dfeeb6e641a33dae4961196235bdb965b21b";  // printf {} | git hash-object --stdin
  EXPECT_EQ(fs::read_symlink(fetch() / "config.json"), "../../blobs/" + etag);
  EXPECT_TRUE(fs::exists(hub.cache() / ".locks/models--acme--whisper" / (etag + ".lock")));
  EXPECT_TRUE(fs::exists(repo_folder() / ".no_exist" / commit / "normalizer.json"));
}

TEST_F(FetchModel, TakesOnlyTheFilesThatAreUsed) {
  MockHub::Files more = files;
  more.insert({{"pytorch_model.bin", "x"}, {"model.fp32-00001-of-00002.safetensors", "y"}, {"README.md", "z"}});
  hub.add_model("acme/whisper", more);
  EXPECT_EQ(read_folder(fetch()), files);
}

TEST_F(FetchModel, TakesTheTokenizerOfAWav2Vec2Model) {
  files = {{"config.json", R"({"model_type": "wav2vec2"})"},
           {"vocab.json", "v"},
           {"tokenizer_config.json", "t"},
           {"special_tokens_map.json", "s"},
           {"preprocessor_config.json", "p"},
           {"model.safetensors", "w"}};
  MockHub::Files more = files;
  more.insert({"language_model/5gram.bin", "x"});
  hub.add_model("acme/whisper", more);
  EXPECT_EQ(read_folder(fetch()), files);
  hub.take_requests();
  fetch();
  EXPECT_THAT(hub.take_requests(), IsEmpty());
}

TEST_F(FetchModel, TakesAnEmptyFile) {
  files["normalizer.json"] = "";
  hub.add_model("acme/whisper", files);
  EXPECT_EQ(read_folder(fetch()), files);
}

TEST_F(FetchModel, TakesShardsAndNoticesAMissingOne) {
  files.erase("model.safetensors");
  files.insert({{"model.safetensors.index.json",
                 R"({"weight_map": {"a": "1.safetensors", "b": "2.safetensors", "c": "1.safetensors"}})"},
                {"1.safetensors", "one"},
                {"2.safetensors", "two"}});
  hub.add_model("acme/whisper", files);
  EXPECT_EQ(read_folder(fetch()), files);
  EXPECT_EQ(take_download_ranges().size(), 2);

  fs::remove(fs::canonical(fetch() / "2.safetensors"));
  EXPECT_EQ(read_folder(fetch()), files);
  EXPECT_EQ(take_download_ranges().size(), 1);
}

TEST_F(FetchModel, TakesPyTorchFilesWhereThereAreNoOthers) {
  files.erase("model.safetensors");
  MockHub::Files sharded = files;
  files["pytorch_model.bin"] = "whole";
  hub.add_model("acme/whisper", files);
  EXPECT_EQ(read_folder(fetch()), files);
  sharded.insert({{"pytorch_model.bin.index.json", R"({"weight_map": {"a": "1.bin"}})"}, {"1.bin", "one"}});
  hub.add_model("acme/sharded", sharded);
  EXPECT_EQ(read_folder(fetch_model("acme/sharded")), sharded);
}

TEST_F(FetchModel, ExplainsARepositoryWithoutWeights) {
  hub.add_model("acme/whisper", {{"config.json", "{}"}, {"model.bin", "x"}});
  EXPECT_THAT(fetch, fails_with("neither model.safetensors nor pytorch_model.bin"));
}

TEST_F(FetchModel, RejectsAnIndexThatNamesNoPlainFiles) {
  for (const char* index : {R"({"weight_map": {"a": "../../x.safetensors"}})", R"({"weight_map": {"a": "/x"}})",
                            R"({"weight_map": {"a": 1}})", R"({"weight_map": {}})", "[", "[]"}) {
    hub.add_model("acme/whisper", {{"config.json", "{}"}, {"model.safetensors.index.json", index}});
    EXPECT_THAT(fetch, fails_with("model.safetensors.index.json")) << index;
  }
}

TEST_F(FetchModel, RejectsACommitThatIsNoHash) {
  hub.answer("/main/config.json", 200, {{"X-Repo-Commit", "../../../outside"}});
  EXPECT_THAT(fetch, fails_with("no valid commit"));
  EXPECT_TRUE(fs::is_empty(hub.home()));
}

TEST_F(FetchModel, NeverUsesAnOddEtagAsAName) {
  hub.answer("/tokenizer.json", 200, {{"ETag", "\"../../../outside\""}}, "odd");
  const fs::path blob = fs::canonical(fetch() / "tokenizer.json");
  EXPECT_EQ(blob.parent_path(), fs::canonical(repo_folder() / "blobs"));
  EXPECT_EQ(read_file(blob), "odd");
}

TEST_F(FetchModel, MakesNoRequestForACompleteSnapshot) {
  const fs::path first = fetch();
  hub.take_requests();
  EXPECT_EQ(fetch(), first);
  EXPECT_THAT(hub.take_requests(), IsEmpty());
}

TEST_F(FetchModel, CompletesASnapshotThatHasOnlyTheConfig) {
  const fs::path snapshot = fetch();
  fs::remove_all(repo_folder() / "blobs");
  fs::remove(snapshot / "config.json");
  std::ofstream(snapshot / "config.json") << "{}";
  EXPECT_EQ(read_folder(fetch()), files);
}

TEST_F(FetchModel, ReusesBlobsWhenTheBranchHasMoved) {
  fs::remove(fetch() / "config.json");
  hub.take_requests();
  files["config.json"] = "{ }";
  const std::string newer = hub.add_model("acme/whisper", files);
  EXPECT_EQ(fetch().filename(), newer);
  EXPECT_EQ(read_folder(fetch()), files);
  EXPECT_THAT(take_download_ranges(), IsEmpty());
}

TEST_F(FetchModel, AsksOnceAboutFilesThatPythonLeftOut) {
  fs::remove(fetch() / "generation_config.json");
  fs::remove_all(repo_folder() / ".no_exist");
  EXPECT_EQ(read_folder(fetch()), files);
  hub.take_requests();
  fetch();
  EXPECT_THAT(hub.take_requests(), IsEmpty());
}

TEST_F(FetchModel, MakesDoWithAUsableSnapshotWhenTheHubIsAway) {
  const fs::path snapshot = fetch();
  fs::remove_all(repo_folder() / ".no_exist");
  hub.answer("", 503);
  hub.take_requests();
  EXPECT_EQ(fetch(), snapshot);
  EXPECT_EQ(hub.take_requests().size(), 1);

  hub.environment().set("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(fetch(), snapshot);
  EXPECT_THAT(hub.take_requests(), IsEmpty());
}

TEST_F(FetchModel, OfflineNeedsTheWeights) {
  const fs::path snapshot = fetch();
  hub.environment().set("HF_HUB_OFFLINE", "1");
  hub.take_requests();
  EXPECT_EQ(fetch(), snapshot);
  fs::remove(snapshot / "model.safetensors");
  EXPECT_THAT(fetch, fails_with("HF_HUB_OFFLINE"));
  EXPECT_THAT([] { fetch_model("acme/other"); }, fails_with("HF_HUB_OFFLINE"));
  EXPECT_THAT(hub.take_requests(), IsEmpty());
}

TEST_F(FetchModel, ExplainsRefusalsWithoutRetrying) {
  EXPECT_THAT([] { fetch_model("acme/typo"); }, fails_with("does not exist, or is private"));
  hub.answer("", 403, {{"X-Error-Code", "GatedRepo"}});
  EXPECT_THAT(fetch, fails_with("accept its terms"));
  hub.answer("", 403);
  EXPECT_THAT(fetch, fails_with("Access is denied"));
  hub.answer("", 404);
  EXPECT_THAT(fetch, fails_with("no such repository"));
  EXPECT_EQ(hub.take_requests().size(), 4);
}

TEST_F(FetchModel, DoesNotTakeARefusalForAnAbsentFile) {
  hub.answer("/generation_config.json", 403);
  EXPECT_THAT(fetch, fails_with("HTTP 403"));
  hub.reset_answers();
  EXPECT_EQ(read_folder(fetch()), files);
}

TEST(RealHub, SuppliesWhisperTiny) {
  const fs::path folder = model_dir("openai/whisper-tiny");
  EXPECT_THAT(read_file(folder / "config.json"), ::testing::HasSubstr("WhisperForConditionalGeneration"));
  EXPECT_EQ(fs::file_size(folder / "model.safetensors"), 151'061'672);
}

}  // namespace
}  // namespace ws::test
