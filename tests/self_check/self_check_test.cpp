#include "kernels/self_check.h"

#include <gmock/gmock.h>

#include "csrc/audio/decode.h"
#include "csrc/engine/engine.h"
#include "csrc/text/tokenizer.h"
#include "tests/self_check/faulty_ops.h"
#include "tests/support/environment.h"
#include "tests/support/files.h"
#include "tests/support/models.h"

namespace ws::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class SelfCheck : public ::testing::Test {
 protected:
  std::unique_ptr<Ops> check(const std::string& faulty_op, FaultyOps::Fault fault = FaultyOps::shift_first_row) {
    log_.str("");
    return checked_ops(std::make_unique<FaultyOps>(stream_, faulty_op, std::move(fault)), options_);
  }

  // Whether a check with the present options runs kernels.
  bool runs_kernels() {
    bool ran = false;
    check("embed", [&](const at::Tensor&) { ran = true; });
    return ran;
  }

  fs::path cache_file() const {
    const std::vector<fs::path> files(fs::directory_iterator(options_.cache_dir), {});
    EXPECT_EQ(files.size(), 1);
    return files.at(0);
  }

  TempDir folder_;
  CpuStream stream_{1};
  std::ostringstream log_;
  SelfCheckOptions options_{.device = "test card", .cache_dir = folder_.path() / "cache", .log = &log_};
};

TEST_F(SelfCheck, KeepsSoundKernelsAndSaysNothing) {
  auto fused = std::make_unique<CpuOps>(stream_, cpu::default_isa());
  const Ops* address = fused.get();
  EXPECT_EQ(checked_ops(std::move(fused), options_).get(), address);
  EXPECT_EQ(log_.str(), "");
}

TEST_F(SelfCheck, CatchesASingleNan) {
  EXPECT_EQ(check("linear", [](const at::Tensor& out) { out.view(-1)[5].fill_(NAN); })->name(),
            "faulty (reference for linear)");
}

TEST_F(SelfCheck, CatchesTheRoundingOfTf32InFp32) {
  EXPECT_EQ(check("linear", [](const at::Tensor& out) { out.copy_(out.to(at::kHalf)); })->name(),
            "faulty (reference for linear)");
}

TEST_F(SelfCheck, ReplacesAKernelThatThrows) {
  const auto ops = check("mel", [](const at::Tensor&) { throw std::runtime_error("no kernel image\nframe #0"); });
  EXPECT_EQ(ops->name(), "faulty (reference for mel)");
  EXPECT_THAT(log_.str(), HasSubstr("(it threw: no kernel image)"));
}

TEST_F(SelfCheck, DoesNotBlameAKernelForAFullDevice) {
  const auto full = [](const at::Tensor&) { C10_THROW_ERROR(OutOfMemoryError, "out of memory"); };
  EXPECT_THROW(check("mel", full), c10::OutOfMemoryError);
  EXPECT_EQ(check("")->name(), "faulty");
}

TEST_F(SelfCheck, RemembersAKernelThatBreaksTheDevice) {
  // As after an illegal access on a GPU, everything that follows the fault fails.
  struct BreakingOps : check::RoutedOps {
    using RoutedOps::RoutedOps;
    Stream& stream() override {
      if (broken) throw std::runtime_error("illegal memory access");
      return RoutedOps::stream();
    }
    void plan_rows(const Rows&, const Sequences&) override {
      broken = true;
      stream();
    }
    std::string name() const override { return "breaking"; }
    bool broken = false;
  };
  const auto start = [&] {
    auto fused = std::make_unique<FaultyOps>(stream_, "choose_tokens");
    return checked_ops(std::make_unique<BreakingOps>(std::move(fused), nullptr, std::set<check::Kernel>()), options_);
  };
  EXPECT_THAT(start, ThrowsMessage<std::runtime_error>(AllOf(HasSubstr("plan_rows"), HasSubstr("run again"))));
  EXPECT_EQ(start()->name(), "breaking (reference for plan_rows, choose_tokens)");
}

TEST_F(SelfCheck, RunsOnceForEachDeviceAndPrecision) {
  EXPECT_TRUE(runs_kernels());
  EXPECT_FALSE(runs_kernels());
  options_.device = "test card, newer driver";
  EXPECT_TRUE(runs_kernels());
  options_.precision = Precision::kBf16;
  EXPECT_TRUE(runs_kernels());
  EXPECT_FALSE(runs_kernels());
}

TEST_F(SelfCheck, KeysItsCacheByTheProgramFile) {
  check("");
  const fs::path program = fs::canonical("/proc/self/exe");
  EXPECT_THAT(read_file(cache_file()), HasSubstr(c10::str(program.string(), " ", fs::file_size(program))));
}

TEST_F(SelfCheck, NamesAndReplacesACachedFaultAgain) {
  check("embed");
  const std::string first_log = log_.str();
  EXPECT_EQ(check("")->name(), "faulty (reference for embed)");
  EXPECT_EQ(log_.str(), first_log);
}

TEST_F(SelfCheck, RebuildsADamagedCache) {
  check("embed");
  const std::string sound = read_file(cache_file());
  std::string acquitted = sound;
  const size_t verdict = sound.find("relative");
  acquitted.erase(verdict, sound.find('\n', verdict) - verdict);
  for (const std::string& damaged : {std::string(), sound.substr(0, sound.size() / 2), acquitted, "\xff:" + sound}) {
    std::ofstream(cache_file()) << damaged;
    EXPECT_EQ(check("embed")->name(), "faulty (reference for embed)");
    EXPECT_EQ(read_file(cache_file()), sound);
  }
}

TEST_F(SelfCheck, WorksWithoutAFolderToWriteTo) {
  options_.cache_dir = folder_.write("file", "") / "cache";
  EXPECT_EQ(check("embed")->name(), "faulty (reference for embed)");
  EXPECT_THAT(log_.str(), HasSubstr("cannot write to"));
  options_.cache_dir.clear();
  EXPECT_TRUE(runs_kernels());
  EXPECT_TRUE(runs_kernels());
}

TEST(UserCacheDir, FollowsTheXdgRules) {
  ScopedEnvironment environment;
  environment.set("HOME", "/home/ada");
  environment.set("XDG_CACHE_HOME", "/fast");
  EXPECT_EQ(user_cache_dir(), "/fast/whisper-static");
  environment.set("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(user_cache_dir(), "/home/ada/.cache/whisper-static");
  environment.unset("HOME");
  EXPECT_EQ(user_cache_dir(), "");
}

// The faulty op, and the kernel that has to take the blame.
class PlantedFault : public SelfCheck, public ::testing::WithParamInterface<std::pair<std::string, std::string>> {};

TEST_P(PlantedFault, IsNamedAndReplacedAlone) {
  const auto& [op, kernel] = GetParam();
  for (const Precision precision : {Precision::kFp32, Precision::kBf16, Precision::kInt8}) {
    options_.precision = precision;
    EXPECT_EQ(check(op)->name(), "faulty (reference for " + kernel + ")");
    EXPECT_THAT(log_.str(), AllOf(HasSubstr("the kernel " + kernel + " "), HasSubstr("test card")));
  }
}

TEST_P(PlantedFault, LeavesWhisperRight) {
  const std::unique_ptr<Ops> ops = check(GetParam().first);
  const fs::path folder = model_dir("openai/whisper-tiny");
  const Whisper model = Whisper::load(folder, *ops, options_.precision);
  Engine engine(model, {.slots = 2, .max_length = 32});
  const std::vector<float> samples = decode_audio(source_dir() / "csrc/datasets/demo/08.opus");
  engine.admit({.window = {.samples = samples}, .prompt = model.config.tokens.prompt("en", Task::kTranscribe)});
  std::vector<Result> results;
  while (results.empty()) results = engine.step();
  EXPECT_EQ(Tokenizer(folder).decode(results[0].tokens), " Please remember to water the tomatoes while I am away.");
}

INSTANTIATE_TEST_SUITE_P(EveryOp, PlantedFault,
                         ::testing::ValuesIn(std::vector<std::pair<std::string, std::string>>{
                             {"pack_mel", "mel"},
                             {"mel", "mel"},
                             {"pack_conv", "conv_gelu"},
                             {"conv_gelu", "conv_gelu"},
                             {"embed", "embed"},
                             {"pack_linear", "linear"},
                             {"linear", "linear"},
                             {"encoder_attention", "encoder_attention"},
                             {"plan_rows", "plan_rows"},
                             {"self_attention", "self_attention"},
                             {"store_cross", "cross_attention"},
                             {"cross_attention", "cross_attention"},
                             {"choose_tokens", "choose_tokens"}}),
                         [](const auto& info) { return info.param.first; });

}  // namespace
}  // namespace ws::test
