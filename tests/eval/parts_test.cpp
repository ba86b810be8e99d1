#include <gmock/gmock.h>

#include <csignal>

#include "csrc/eval/clip_feed.h"
#include "csrc/eval/job.h"
#include "csrc/measure/child_process.h"
#include "tests/eval/run_eval.h"
#include "tests/support/environment.h"

namespace ws {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(ClipFeed, KeepsOrderAndContentWhenItDecodesAhead) {
  const auto demo = open_dataset({.max_samples = 5});
  for (const size_t ahead : {0, 2, 64}) {
    ClipFeed feed(*demo);
    EXPECT_FALSE(feed.ready());
    for (const auto reader = demo->read(); const auto clip = reader->next();) {
      auto item = feed.next(ahead).value();
      EXPECT_EQ(item.clip.text, clip->text);
      EXPECT_EQ(item.samples.get(), load_samples(*clip));
    }
    EXPECT_FALSE(feed.next(ahead));
    EXPECT_TRUE(feed.ready()) << "the end needs no wait";
  }
}

TEST(Ablation, SkipsSwitchesThatDoNotDiffer) {
  const Side ours{.cache = CacheKind::kDynamic, .refill = false};
  const auto steps = ablation_steps(dynamic_baseline(ours.plan.precision), ours);
  ASSERT_EQ(steps.size(), 3);
  EXPECT_EQ(steps[1].change, "graph on");
  EXPECT_EQ(steps[1].side.kernels, Kernels::kReference);
  EXPECT_EQ(steps[2].side, ours);
}

TEST(ChildProcess, ReturnsItsResultOrItsFault) {
  int untouched = 1;
  EXPECT_EQ(in_child_process([&] { return std::vector<int>(100'000, ++untouched); }), std::vector<int>(100'000, 2));
  EXPECT_EQ(untouched, 1);
  EXPECT_THAT([] { in_child_process([]() -> int { throw std::runtime_error("the cause"); }); },
              ThrowsMessage<std::runtime_error>(HasSubstr("the cause")));
  EXPECT_THAT([] { in_child_process([] { return std::raise(SIGKILL); }); },
              ThrowsMessage<std::runtime_error>(HasSubstr("--batch-size")));
}

TEST(Job, TheBaselineIsQuantisedOnlyOnRequest) {
  test::ScopedEnvironment environment;
  environment.set("HF_HUB_CACHE", test::hub_cache().c_str());
  environment.set("XDG_CACHE_HOME", WS_TEST_CACHE);
  const auto baseline_of = [](Precision ours) {
    return Job({.model = "openai/whisper-tiny", .device = "cpu", .precision = ours, .batch_size = 1})
        .baseline.plan.precision;
  };
  EXPECT_EQ(baseline_of(Precision::kFp32), Precision::kFp32);
  EXPECT_EQ(baseline_of(Precision::kInt8), default_precision(DeviceKind::kCpu));
}

TEST(Job, ABatchTooLargeForMemoryIsRefused) {
  const test::TempDir deep;
  const auto tiny = test::model_dir("openai/whisper-tiny");
  for (const char* file : {"model.safetensors", "generation_config.json"})
    create_symlink(tiny / file, deep.path() / file);
  auto config = nlohmann::json::parse(test::read_file(tiny / "config.json"));
  config["decoder_layers"] = 10'000;
  deep.write("config.json", config.dump());
  EXPECT_THAT([&] { Job({.model = deep.path(), .precision = Precision::kFp32, .batch_size = 64}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("GB is available")));
}

}  // namespace
}  // namespace ws
