#include "models/int8_matrix.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include <bit>

#include "kernels/cpu/cpu_ops.h"
#include "kernels/reference/reference_ops.h"

namespace ws {
namespace {

// Rows of very different sizes, one of zeros, and one with an outlier.
at::Tensor sample(int64_t outputs, int64_t inputs) {
  at::manual_seed(3);
  at::Tensor matrix = at::randn({outputs, inputs}) * at::randn({outputs, 1}).mul(3).exp().clamp_max(100);
  matrix[1].zero_();
  matrix[2][5] = 500;
  return matrix;
}

TEST(Int8MatrixTest, RestoresByTheDocumentedFormula) {
  const at::Tensor hadamard = at::empty({128, 128}, at::kDouble);
  for (unsigned i = 0; i < 128 * 128; ++i) {
    hadamard.data_ptr<double>()[i] = std::popcount((i / 128) & (i % 128)) % 2 == 0 ? 1 : -1;
  }
  const at::Tensor matrix = sample(70, 384);
  const Int8Matrix rounded = Int8Matrix::quantize(matrix);
  const at::Tensor expected = rounded.values.to(at::kDouble).view({-1, 128}).mm(hadamard).view({70, 384}) *
                              rounded.scales.unsqueeze(1).to(at::kDouble) / std::sqrt(128.0);
  EXPECT_TRUE(rounded.restore(at::kFloat).to(at::kDouble).allclose(expected, 3e-7, 0));
  EXPECT_TRUE(((expected - matrix).norm(2, 1) <= 0.01 * matrix.norm(2, 1)).all().item<bool>());
  EXPECT_EQ(rounded.values.min().item<int>(), -127);
}

TEST(Int8MatrixTest, PacksToTheBitAsEveryInstructionSetPacksTheOriginal) {
  CpuStream stream(1);
  for (const cpu::Isa& isa : cpu::supported_isas()) {
    CpuOps ops(stream, isa);
    for (const at::ScalarType dtype : {at::kFloat, at::kHalf, at::kBFloat16}) {
      const at::Tensor matrix = sample(131, 256).to(dtype);
      const Weight expected = ops.pack_linear(matrix, {}, Precision::kInt8);
      const Weight actual = Int8Matrix::quantize(matrix).pack(ops, {});
      EXPECT_TRUE(actual.values.equal(expected.values) && actual.scales.equal(expected.scales) &&
                  actual.sums.equal(expected.sums))
          << isa.name << " from " << dtype;
    }
  }
}

// The CUDA ops pack with these. Their sums run in another order, which may move a value at a tie.
TEST(Int8MatrixTest, PacksAsTheReferenceOpsPackTheOriginal) {
  CpuStream stream(1);
  ReferenceOps ops(stream, at::kCPU);
  const at::Tensor matrix = sample(33, 256);
  const at::Tensor bias = at::randn({33});
  const Weight expected = ops.pack_linear(matrix, bias, Precision::kInt8);
  const Weight actual = Int8Matrix::quantize(matrix).pack(ops, bias);
  ASSERT_EQ(actual.values.scalar_type(), at::kChar);
  EXPECT_LE((actual.values.to(at::kInt) - expected.values).abs().sum().item<int>(), 3);
  EXPECT_TRUE(actual.scales.allclose(expected.scales, 1e-5, 0));
  EXPECT_TRUE(actual.bias.equal(expected.bias));
}

}  // namespace
}  // namespace ws
