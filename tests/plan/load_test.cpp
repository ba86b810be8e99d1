#include "csrc/plan/load.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/environment.h"
#include "tests/support/files.h"
#include "tests/support/models.h"

namespace ws {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class LoadTest : public ::testing::Test {
 protected:
  LoadTest() { environment_.set("XDG_CACHE_HOME", folder_.path()); }

  CheckedPlan choose(const PlanOptions& options) const { return choose_plan(tiny_, DeviceKind::kCpu, 1, options); }
  CheckedPlan pinned(const std::string& text) const { return choose({.file = folder_.write("plan.json", text)}); }

  // Whether that ran the probe.
  bool probes(const PlanOptions& options, CheckedPlan& checked) const {
    ::testing::internal::CaptureStderr();
    checked = choose(options);
    return ::testing::internal::GetCapturedStderr().find("checking") != std::string::npos;
  }

  test::TempDir folder_;
  test::ScopedEnvironment environment_;
  std::filesystem::path tiny_ = test::model_dir("openai/whisper-tiny");
};

TEST_F(LoadTest, TinyAffordsBothShortcutsAndIsProbedOnce) {
  CheckedPlan first;
  CheckedPlan second;
  EXPECT_TRUE(probes({}, first));
  EXPECT_EQ(first.plan.precision, Precision::kInt8);
  for (const Padding padding : {Padding::kSilence, Padding::kZeroFeatures}) {
    EXPECT_TRUE(first.plan.thinning.contains(padding));
    EXPECT_GT(first.divergence.at(padding), 0);
    EXPECT_LE(first.divergence.at(padding), kDivergenceLimit);
  }
  EXPECT_FALSE(probes({}, second));
  EXPECT_EQ(second.plan, first.plan);
  EXPECT_TRUE(probes({.calibration = Speech(12, std::vector<float>(800))}, second));

  const std::string report = json{{"plan", plan_to_json(first)}}.dump(2);
  EXPECT_EQ(pinned(report).plan, first.plan);
  EXPECT_THAT(
      [&] {
        choose_plan(test::model_dir("openai/whisper-tiny.en"), DeviceKind::kCpu, 1,
                    {.file = folder_.path() / "plan.json"});
      },
      ThrowsMessage<std::runtime_error>(HasSubstr("another checkpoint")));
}

TEST_F(LoadTest, ANamedPrecisionIsProbedOnlyForItsPadding) {
  CheckedPlan checked;
  EXPECT_FALSE(probes({.precision = Precision::kFp32}, checked));
  EXPECT_EQ(checked.plan, Plan(Precision::kFp32));

  PlanOptions options{.precision = Precision::kFp32, .thin_padding = true, .calibration = {built_in_speech()[4]}};
  EXPECT_TRUE(probes(options, checked));
  EXPECT_EQ(checked.plan.precision, Precision::kFp32);
  EXPECT_FALSE(checked.plan.thinning.empty());
  EXPECT_FALSE(probes(options, checked));
}

TEST_F(LoadTest, APlanFileIsReadAsPeopleSaveItAndRefusedByCause) {
  EXPECT_EQ(pinned("\xEF\xBB\xBF{\"format\": 1,\r\n \"precision\": \"int8\"}\r\n").plan, Plan(Precision::kInt8));
  const auto thinning = [](const json& sinks, int spread) {
    return json{{"thinning", {{"silence", {{"margin", 1}, {"sinks", sinks}, {"spread", spread}}}}}};
  };
  const std::vector<std::pair<json, std::string>> faults = {
      {{{"format", 2}}, "format 2"},
      {{{"precision", "int4"}}, "no precision 'int4'"},
      {{{"precision", "fp8"}}, "fp8"},
      {{{"unquantised", json::array()}}, "no field 'unquantised'"},
      {{{"unquantized", {"encoder.layers.4.fc1"}}}, "no layer 'encoder.layers.4.fc1'"},
      {thinning({1500}, 1), "no frame 1500"},
      {thinning({-1}, 1), "-1 is not"},
      {thinning({3}, 0), "spread"}};
  for (const auto& [change, cause] : faults) {
    json plan = {{"format", 1}, {"precision", "int8"}};
    plan.update(change);
    EXPECT_THAT([&] { pinned(plan.dump()); }, ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  }
  EXPECT_THAT([&] { pinned("[]"); }, ThrowsMessage<std::runtime_error>(HasSubstr("plan.json")));
  EXPECT_THAT([&] { choose({.precision = Precision::kInt8, .file = "plan.json"}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("give neither")));
}

}  // namespace
}  // namespace ws
