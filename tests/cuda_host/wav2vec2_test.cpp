#include <gtest/gtest.h>

#include "graphs/cpu_stream.h"
#include "kernels/reference/reference_ops.h"
#include "kernels/self_check/inputs.h"
#include "tests/cuda_host/host_ops.h"
#include "tests/support/toy_wav2vec2.h"

namespace ws::test {
namespace {

TEST(HostWav2Vec2Test, MatchesTheReferenceOpsInBothArchitectures) {
  const std::vector<std::vector<float>> clips = {toy_samples(700), toy_samples(1400)};
  CpuStream cpu_stream(1);
  ReferenceOps cpu_ops(cpu_stream, at::kCPU);
  for (const auto& [large, precision, tolerance] :
       {std::tuple{false, Precision::kFp32, 1e-4}, {true, Precision::kFp16, 1e-2}, {false, Precision::kInt8, 1e-1}}) {
    ToyWav2Vec2 toy = ToyWav2Vec2::like(large);
    const std::shared_ptr<Ops> ops = make_host_cuda_ops(90, 16);
    const auto actual = logits_of(toy.model(*ops, precision), clips, {.clips = 2, .max_samples = 1400});
    const auto expected = logits_of(toy.model(cpu_ops, Precision::kFp32), clips, {});
    for (size_t i = 0; i < clips.size(); ++i) {
      EXPECT_LE(check::row_error(actual[i], expected[i]), tolerance) << name(precision);
    }
  }
}

}  // namespace
}  // namespace ws::test
