#include "csrc/plan/cache.h"

#include <gmock/gmock.h>

#include <thread>

#include "kernels/backend.h"
#include "tests/support/files.h"
#include "tests/support/toy_whisper.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

class CacheTest : public ::testing::Test {
 protected:
  CacheTest() {
    checkpoint_.write("model.safetensors", "weights");
    plan_.unquantized = {"decoder.layers.1.fc2"};
  }

  ModelCache cache() const { return {checkpoint_.path(), folder_.path()}; }
  std::optional<WhisperWeights> read(const Backend& backend) const {
    return cache().read_weights(test::toy_config(), *backend.ops, plan_);
  }

  fs::path entry(const char* extension) const {
    for (const fs::path& file : fs::recursive_directory_iterator(folder_.path())) {
      if (file.extension() == extension) return file;
    }
    return {};
  }

  static double score(const Whisper& model) {
    Engine engine(model, {.slots = 1, .max_length = 20});
    const auto clips = test::toy_clips(1);
    return test::run_all(engine, {{.window = {.samples = clips[0]}, .prompt = {34, 35, 39, 40}}})[0].log_prob;
  }

  test::TempDir checkpoint_;
  test::TempDir folder_;
  test::ToyWeights weights_;
  Backend fused_{{}};
  Plan plan_{Precision::kInt8};
};

TEST_F(CacheTest, WeightsComeBackToTheBitForTheirOwnKernelsAndPlan) {
  const Backend reference({.kernels = Kernels::kReference});
  for (const Backend* backend : {&std::as_const(fused_), &reference}) {
    EXPECT_FALSE(read(*backend));
    const Whisper model = weights_.model(*backend->ops, plan_);
    cache().write_weights(model);
    EXPECT_EQ(score({model.config, read(*backend).value(), model.ops, plan_}), score(model));
  }
  plan_.unquantized.clear();
  EXPECT_FALSE(read(fused_));
}

TEST_F(CacheTest, ADamagedEntryReadsAsNothing) {
  cache().write_weights(weights_.model(*fused_.ops, plan_));
  const fs::path file = entry(".weights");
  const std::string whole = test::read_file(file);
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    std::string bytes = whole;
    const size_t place = bytes.size() - 1 - random() % (round % 3 == 0 ? bytes.size() : round % 3 == 1 ? 4000 : 16);
    if (round % 2 == 0) {
      bytes[place] = static_cast<char>(bytes[place] ^ (1 << random() % 8));
    } else {
      bytes.resize(round == 1 ? 0 : place);
    }
    folder_.write(file, bytes);
    EXPECT_FALSE(read(fused_)) << round;
  }
  folder_.write(file, whole);
  EXPECT_TRUE(read(fused_));
}

TEST_F(CacheTest, ACheckpointThatChangesMakesItsEntriesStale) {
  cache().write_weights(weights_.model(*fused_.ops, plan_));
  cache().write_plan("question", {.plan = plan_});
  EXPECT_EQ(cache().read_plan("question").value().plan, plan_);
  EXPECT_FALSE(cache().read_plan("another"));

  const auto time = last_write_time(checkpoint_.path() / "model.safetensors");
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // the tick of a file's clock
  last_write_time(checkpoint_.write("model.safetensors", "WEIGHTS"), time);
  EXPECT_FALSE(read(fused_));
  EXPECT_FALSE(cache().read_plan("question"));
}

TEST_F(CacheTest, AFolderThatCannotBeWrittenCostsAWarning) {
  const ModelCache blocked(checkpoint_.path(), folder_.write("a file", ""));
  ::testing::internal::CaptureStderr();
  blocked.write_plan("question", {});
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), ::testing::StartsWith("warning: "));
  EXPECT_FALSE(blocked.read_plan("question"));
}

}  // namespace
}  // namespace ws
