#include "tests/kernels/op_suite.h"

namespace ws::test {
namespace {

TEST_P(OpTest, LinearMatchesItsTwinAtEverySize) {
  for (const auto& [rows, outputs] : {std::pair{1, 64}, {2, 33}, {5, 1}, {31, 192}, {32, 31}, {33, 128}, {200, 70}}) {
    SCOPED_TRACE(c10::str(rows, " rows, ", outputs, " outputs"));
    const at::Tensor x = at::randn({rows, 256}).to(activation());
    const at::Tensor matrix = at::randn({outputs, 256}) / 16;
    const at::Tensor bias = at::randn({outputs}) + 8;  // keeps a narrow row's norm away from zero
    expect_twins(product_tolerance(), [&](Ops& ops) {
      at::Tensor out = poisoned(ops, {rows, outputs}, at::kFloat);
      ops.linear(out, on(ops, x), ops.pack_linear(matrix, bias, precision()), {});
      return out;
    });
  }
}

// A GPU has one kernel for up to four rows, and the library's product writes only aligned outputs itself.
TEST_P(OpTest, LinearFusesNormGeluAndResidual) {
  for (const auto& [rows, outputs] : {std::pair{33, 256}, {1, 40}, {3, 48}, {5, 51}}) {
    const at::Tensor x = at::randn({rows, 128}) * 3 + 1;
    const at::Tensor matrix = at::randn({outputs, 128}) / 4;
    const at::Tensor bias = at::randn({outputs});
    const at::Tensor gain = at::rand({128}) + 0.5;
    const at::Tensor shift = at::randn({128});
    const at::Tensor before = at::randn({rows, outputs});
    for (int flags = 0; flags < 8; ++flags) {
      SCOPED_TRACE(c10::str(rows, " rows, flags ", flags));
      expect_twins(product_tolerance(), [&](Ops& ops) {
        Fusion fusion{.gelu = (flags & 1) != 0, .residual = (flags & 2) != 0};
        if ((flags & 4) != 0) fusion.norm = {on(ops, gain), on(ops, shift)};
        at::Tensor out = fusion.residual ? on(ops, before) : poisoned(ops, before.sizes(), activation());
        ops.linear(out, on(ops, x), ops.pack_linear(matrix, bias, precision()), fusion);
        return out;
      });
    }
  }
}

TEST_P(OpTest, LinearOnlyScalesByAGainWithoutABias) {
  const at::Tensor matrix = at::randn({48, 256}) / 16;
  const at::Tensor gain = at::rand({256}) * 4;
  for (const int rows : {2, 33}) {
    const at::Tensor x = (at::randn({rows, 256}) + 1).to(activation());
    const auto [actual, twin] = both([&](Ops& ops) {
      at::Tensor out = poisoned(ops, {rows, 48}, at::kFloat);
      ops.linear(out, on(ops, x), ops.pack_linear(matrix, {}, precision()), {.norm = {on(ops, gain)}});
      return out;
    });
    expect_close(actual, twin, product_tolerance());
    expect_close(actual, at::linear(x * gain, matrix), 4 * product_tolerance());
  }
}

TEST_P(OpTest, LinearTakesTheWidestLayers) {
  for (const auto& [rows, inputs] : {std::pair{1, 5120}, {4, 5120}, {5, 1280}, {5, 3072}, {2, 7680}}) {
    SCOPED_TRACE(c10::str(rows, " rows, ", inputs, " inputs"));
    const at::Tensor x = at::randn({rows, inputs}) + 1;
    const at::Tensor matrix = at::randn({32, inputs}) / 64;
    const at::Tensor gain = at::rand({inputs}) + 0.5;
    const at::Tensor shift = at::randn({inputs});
    expect_twins(2 * product_tolerance(), [&](Ops& ops) {
      at::Tensor out = poisoned(ops, {rows, 32}, activation());
      ops.linear(out, on(ops, x), ops.pack_linear(matrix, {}, precision()), {.norm = {on(ops, gain), on(ops, shift)}});
      return out;
    });
  }
}

// The twin shares the scheme, so this holds the scheme itself to the exact product.
TEST_P(OpTest, LinearStaysNearTheExactProductDespiteOutliers) {
  at::Tensor x = at::randn({8, 384});
  x.select(1, 5).fill_(60);
  x = x.to(activation());
  for (const at::ScalarType stored : {at::kFloat, at::kHalf, at::kBFloat16}) {
    const at::Tensor matrix = at::randn({96, 384}).to(stored);
    const at::Tensor out = poisoned(*subject_, {8, 96}, at::kFloat);
    subject_->linear(out, on(*subject_, x), subject_->pack_linear(matrix, {}, precision()), {});
    expect_close(out.cpu(), x.to(at::kDouble).mm(matrix.to(at::kDouble).t()),
                 precision() == Precision::kFp8 ? 5e-2
                 : is_quantized(precision())    ? 1.2e-2
                                                : float_tolerance());
  }
}

// One-hot rows rotate to +-127 everywhere: the case in which 16-bit sums of byte products saturate.
TEST_P(OpTest, LinearDoesNotSaturate) {
  const at::Tensor matrix = at::cat({at::eye(128).narrow(0, 0, 16), -at::eye(128).narrow(0, 0, 16)});
  const at::Tensor out = poisoned(*subject_, {32, 32}, at::kFloat);
  subject_->linear(out, on(*subject_, matrix), subject_->pack_linear(matrix, {}, precision()), {});
  expect_close(out.cpu(), matrix.mm(matrix.t()), 1e-5);
}

TEST_P(OpTest, GeluIsTheErfOne) {
  const at::Tensor inputs =
      at::cat({at::linspace(-9, 9, 2044), at::tensor({-1e4F, -30.0F, 30.0F, 0.0F})}).to(activation()).to(at::kFloat);
  const Weight weight = subject_->pack_linear(at::zeros({2048, 128}), inputs, precision());
  const double rounding = activation() == at::kFloat ? 2e-7 : 4e-3;
  for (const int rows : {1, 5}) {
    const at::Tensor out = poisoned(*subject_, {rows, 2048}, at::kFloat);
    subject_->linear(out, on(*subject_, at::zeros({rows, 128})), weight, {.gelu = true});
    EXPECT_TRUE(out.cpu().to(at::kDouble).allclose(at::gelu(inputs.to(at::kDouble)), rounding, 1e-6)) << rows;
  }
}

TEST_P(OpTest, LinearKeepsANanInItsOwnRow) {
  const Weight weight = subject_->pack_linear(at::randn({64, 128}), {}, precision());
  for (const int rows : {3, 6}) {
    const at::Tensor x = at::randn({rows, 128});
    x[1][17] = NAN;
    const at::Tensor out = on(*subject_, at::zeros({rows, 64}));
    subject_->linear(out, on(*subject_, x), weight, {.gelu = true});
    EXPECT_TRUE(out.cpu().isnan().sum(1).equal((at::arange(rows) == 1) * 64)) << rows;
  }
}

// fp16 must not saturate on the way, or a wrong value would pass for a right one.
TEST_P(OpTest, AnOverflowReachesTheNextProduct) {
  const Weight weight = subject_->pack_linear(at::ones({128, 128}), {}, precision());
  for (const int rows : {1, 5}) {
    const at::Tensor x = at::full({rows, 128}, activation() == at::kHalf ? 1e3 : 1e37, activation());
    const at::Tensor hidden = on(*subject_, at::zeros({rows, 128}, activation()));
    const at::Tensor out = on(*subject_, at::zeros({rows, 128}));
    subject_->linear(hidden, on(*subject_, x), weight, {.gelu = true});
    subject_->linear(out, hidden, weight, {.residual = true});
    EXPECT_FALSE(out.cpu().isfinite().any().item<bool>()) << rows;
  }
}

// A graph has the address of the scratch memory that it was captured with.
TEST_P(OpTest, ReplaySurvivesALargerProduct) {
  const Weight weight = subject_->pack_linear(at::randn({33, 128}), {}, precision());
  const at::Tensor x = on(*subject_, at::randn({64, 128}));
  const at::Tensor all = poisoned(*subject_, {64, 33}, at::kFloat);
  const at::Tensor few = poisoned(*subject_, {8, 33}, at::kFloat);
  const auto graph = capture([&] { subject_->linear(few, x.narrow(0, 0, 8), weight, {}); });
  subject_->linear(all, x, weight, {});
  few.fill_(NAN);
  graph->replay();
  expect_close(few.cpu(), all.cpu().narrow(0, 0, 8), product_tolerance());
}

TEST_P(OpTest, ReplayReadsTheLiveRowCountAsData) {
  const at::Tensor matrix = at::randn({64, 128});
  const Weight weight = subject_->pack_linear(matrix, {}, precision());
  for (const int bucket : {16, 4}) {
    const at::Tensor x = on(*subject_, at::zeros({bucket, 128}));
    const at::Tensor live = ints(*subject_, {0});
    const at::Tensor out = poisoned(*subject_, {bucket, 64}, at::kFloat);
    const auto graph = capture([&] { subject_->linear(out, x, weight, {.live_rows = live}); });
    for (const int rows : {bucket / 4, bucket, bucket / 2 + 1}) {
      x.copy_(at::randn({bucket, 128}));
      live.fill_(rows);
      graph->replay();
      const at::Tensor expected = at::empty({bucket, 64});
      reference_.linear(expected, x.cpu(), reference_.pack_linear(matrix, {}, precision()), {});
      expect_close(out.cpu().narrow(0, 0, rows), expected.narrow(0, 0, rows), product_tolerance());
    }
  }
}

}  // namespace
}  // namespace ws::test
