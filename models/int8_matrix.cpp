#include "models/int8_matrix.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/memory.h"
#include "models/fail.h"

namespace ws {
namespace {

constexpr int64_t kRowsAtOnce = 64;  // in fp32, so that no large matrix is ever whole in that type

using Block = std::array<float, kRotation>;

// Times H. Every pass has the same shape, which compilers vectorise, and the seven of them end in H's own order.
void rotate(float* values) {
  Block from;
  Block to;
  std::copy_n(values, kRotation, to.begin());
  for (int span = 1; span < kRotation; span *= 2) {
    from = to;
    for (size_t i = 0; i < kRotation / 2; ++i) {
      to[i] = from[2 * i] + from[2 * i + 1];
      to[i + kRotation / 2] = from[2 * i] - from[2 * i + 1];
    }
  }
  std::ranges::copy(to, values);
}

// Calls use(first row, those rows in fp32 with each block times H) over the whole matrix.
template <class Use>
void for_rotated_rows(const at::Tensor& matrix, const Use& use) {
  if (matrix.size(1) % kRotation != 0) {
    fail("int8 needs widths that are multiples of ", kRotation, ", but a layer has ", matrix.size(1), " inputs");
  }
  const at::Tensor buffer = allocate({kRowsAtOnce, matrix.size(1)}, at::kFloat);
  for (int64_t first = 0; first < matrix.size(0); first += kRowsAtOnce) {
    const at::Tensor part = matrix.slice(0, first, first + kRowsAtOnce);
    const at::Tensor rows = buffer.narrow(0, 0, part.size(0)).copy_(part);
    float* const values = rows.data_ptr<float>();
    for (int64_t i = 0; i < rows.numel(); i += kRotation) rotate(values + i);
    use(first, rows);
  }
}

}  // namespace

Int8Matrix Int8Matrix::quantize(const at::Tensor& matrix) {
  const Int8Matrix result{allocate(matrix.sizes(), at::kChar), allocate({matrix.size(0)}, at::kFloat)};
  for_rotated_rows(matrix, [&](int64_t first, const at::Tensor& rows) {
    const at::Tensor inverses = rows.abs().amax(1, true);  // the largest, at first; NaN if any value is
    for (int64_t r = 0; r < rows.size(0); ++r) {
      float& inverse = inverses.data_ptr<float>()[r];
      const float step = inverse / kInt8Limit;
      inverse = step >= std::numeric_limits<float>::min() ? 1 / step : 0;
      result.scales.data_ptr<float>()[first + r] = step / std::sqrt(float{kRotation});
    }
    result.values.narrow(0, first, rows.size(0)).copy_(rows.mul_(inverses).round_());
  });
  return result;
}

// The sums are small integers, and so exact.
at::Tensor Int8Matrix::restore(at::ScalarType dtype) const {
  const at::Tensor factors = scales.mul(1 / std::sqrt(float{kRotation})).unsqueeze(1);
  at::Tensor matrix = allocate(values.sizes(), dtype);
  for_rotated_rows(values, [&](int64_t first, const at::Tensor& rows) {
    matrix.narrow(0, first, rows.size(0)).copy_(rows.mul_(factors.narrow(0, first, rows.size(0))));
  });
  return matrix;
}

Weight Int8Matrix::pack(Ops& ops, const at::Tensor& bias) const {
  Weight weight = ops.pack_linear(values, bias, Precision::kInt8);
  weight.scales.narrow(0, 0, weight.outputs).copy_(scales);
  return weight;
}

}  // namespace ws
