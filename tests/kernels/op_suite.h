// The one suite for every op: each test runs a subject and the reference ops on the same seeded inputs.
// A test program is this suite plus one definition of subjects().
#pragma once

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "graphs/cpu_stream.h"
#include "kernels/reference/reference_ops.h"
#include "kernels/self_check/inputs.h"

namespace ws::test {

using namespace check;

struct Subject {
  std::string name;  // letters, digits and underscores
  Precision precision;
  std::function<std::shared_ptr<Ops>()> make;
};

inline void PrintTo(const Subject& subject, std::ostream* out) { *out << subject.name; }

// Every back end, instruction set and precision that this program can run.
std::vector<Subject> subjects();

class OpTest : public ::testing::TestWithParam<Subject> {
 protected:
  OpTest() { at::manual_seed(7); }

  Precision precision() const { return GetParam().precision; }
  Precision float_precision() const { return subject_->float_precision(precision()); }
  at::ScalarType activation() const { return operand_dtype(float_precision()); }

  // Relative error, for activations alone and for products.
  double float_tolerance() const {
    return activation() == at::kFloat ? 2e-6 : activation() == at::kHalf ? 1.5e-3 : 8e-3;
  }
  double product_tolerance() const {
    // An operand at a tie may be rounded either way, and a step of fp8 is up to an eighth of it.
    return precision() == Precision::kFp8 ? 3e-2 : is_quantized(precision()) ? 8e-3 : float_tolerance();
  }
  double cross_tolerance() const { return is_quantized(precision()) ? 1.6e-2 : 2 * float_tolerance(); }
  at::ScalarType cross_dtype() const { return is_quantized(precision()) ? at::kChar : activation(); }

  std::unique_ptr<Graph> capture(const std::function<void()>& issue) {
    if (subject_->stream().needs_warm_up()) issue();
    return subject_->stream().capture(issue);
  }

  // Returns {run(subject), run(reference)} on the CPU. `run` moves its inputs with on().
  std::pair<at::Tensor, at::Tensor> both(const std::function<at::Tensor(Ops&)>& run) {
    return {run(*subject_).cpu(), run(reference_).cpu()};
  }

  void expect_twins(double tolerance, const std::function<at::Tensor(Ops&)>& run) {
    const auto [actual, expected] = both(run);
    expect_close(actual, expected, tolerance);
  }

  static void expect_close(const at::Tensor& actual, const at::Tensor& expected, double tolerance) {
    ASSERT_EQ(actual.sizes(), expected.sizes());
    EXPECT_LE(row_error(actual, expected), tolerance);
  }

  std::shared_ptr<Ops> subject_ = GetParam().make();
  CpuStream reference_stream_{1};
  ReferenceOps reference_{reference_stream_, at::kCPU, subject_->float_precision(Precision::kInt8)};
};

// For the ops that no precision changes: each back end runs these once.
class SearchTest : public OpTest {};

}  // namespace ws::test
