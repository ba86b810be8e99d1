#include "tests/kernels/op_suite.h"

namespace ws::test {
namespace {

TEST_P(OpTest, ConvolutionMatchesItsTwin) {
  for (const auto& [frames, channels, stride] : {std::tuple{31, 80, 1}, {33, 128, 1}, {64, 64, 2}, {2, 64, 2}}) {
    SCOPED_TRACE(frames);
    const at::Tensor x = at::randn({2, frames, channels}).to(stride == 1 ? at::kFloat : activation());
    const at::Tensor filters = at::randn({64, channels, 3}) / 10;
    const at::Tensor bias = at::randn({64});
    expect_twins(float_tolerance(), [&](Ops& ops) {
      at::Tensor out = poisoned(ops, {2, frames / stride, 64}, activation());
      ops.conv_gelu(out, on(ops, x), ops.pack_conv(filters, bias, float_precision()), stride);
      return out;
    });
  }
}

TEST_P(OpTest, WaveformConvolutionMatchesItsTwin) {
  for (const auto& [frames, outputs, taps, stride] : {std::tuple{1, 64, 10, 5}, {33, 48, 3, 4}, {301, 144, 10, 5}}) {
    SCOPED_TRACE(frames);
    const at::Tensor samples = at::randn({frames * stride + taps});
    const at::Tensor filters = at::randn({taps + 1, outputs}) / 3;
    expect_twins(float_tolerance(), [&](Ops& ops) {
      at::Tensor out = poisoned(ops, {2, frames, outputs}, activation());
      for (const int gelu : {0, 1}) ops.waveform_conv(out[gelu], on(ops, samples), on(ops, filters), stride, gelu != 0);
      return out;
    });
  }
}

// A GPU takes up to four rows in one kernel, and copies more for the library.
TEST_P(OpTest, LinearOverOverlappingRowsIsAStridedConvolution) {
  const at::Tensor filters = at::randn({64, 128, 3}) / 16;
  for (const int frames : {1, 3, 33, 700}) {
    SCOPED_TRACE(frames);
    const at::Tensor x = at::randn({2 * frames + 1, 128}).to(activation());
    const auto convolve = [&](Ops& ops) {
      at::Tensor out = poisoned(ops, {frames, 64}, activation());
      ops.linear(out, on(ops, x).as_strided({frames, 3 * 128}, {2 * 128, 1}),
                 ops.pack_linear(filters.transpose(1, 2).flatten(1), {}, precision()), {});
      return out;
    };
    const auto [actual, twin] = both(convolve);
    expect_close(actual, twin, product_tolerance());
    expect_close(actual, at::conv1d(x.to(at::kFloat).t(), filters, {}, 2).t(), 8 * product_tolerance());
  }
}

TEST_P(OpTest, PositionConvolutionTreatsEachClipAsIfAlone) {
  const std::vector<int32_t> frames = {33, 1, 0, 70, 5};
  for (const auto& [width, channels, taps] : {std::tuple{96, 48, 16}, {128, 64, 5}, {160, 80, 2}}) {
    SCOPED_TRACE(channels);
    const at::Tensor before = at::randn({109 + 3, width});
    const at::Tensor filters = at::randn({width, channels, taps}) / std::sqrt(channels * taps);
    const at::Tensor bias = at::randn({width});
    const at::Tensor expected = before.clone();
    for (int64_t start = 0; const int32_t count : frames) {
      const at::Tensor clip = expected.narrow(0, std::exchange(start, start + count), count);
      if (count == 0) continue;
      clip.add_(
          at::gelu(at::conv1d(clip.t(), filters, bias, 1, taps / 2, 1, width / channels)).t().narrow(0, 0, count));
    }
    const auto [actual, twin] = both([&](Ops& ops) {
      at::Tensor x = on(ops, before);
      ops.position_conv(x, ops.pack_position_conv(filters, bias, float_precision()),
                        packed_clips(ops, frames, at::zeros({x.size(0)})));
      return x;
    });
    expect_close(actual, expected, float_tolerance());
    expect_close(twin, expected, float_tolerance());
  }
}

TEST_P(OpTest, LayerNormMatchesItsTwin) {
  for (const auto& [rows, width] : {std::pair{1, 16}, {33, 512}, {5, 1296}}) {
    const at::Tensor gain = at::rand({width}) + 0.5;
    const at::Tensor shift = at::randn({width});
    for (const bool gelu : {false, true}) {
      SCOPED_TRACE(c10::str(width, " wide, GELU ", gelu));
      const at::Tensor before = (at::randn({rows, width}) * 3 + 1).to(gelu ? activation() : at::kFloat);
      expect_twins(float_tolerance(), [&](Ops& ops) {
        at::Tensor x = on(ops, before);
        ops.layer_norm(x, {.norm = {on(ops, gain), on(ops, shift)}, .gelu = gelu});
        return x;
      });
    }
  }
}

TEST_P(OpTest, EmbedMatchesItsTwin) {
  const at::Tensor table = at::randn({50, 128}).to(activation());
  const at::Tensor positions = at::randn({9, 128});
  const at::Tensor index = at::randint(50, {33}, at::kInt);
  const at::Tensor position = at::randint(9, {33}, at::kInt);
  expect_twins(0, [&](Ops& ops) {
    at::Tensor out = poisoned(ops, {2, 33, 128}, at::kFloat);
    ops.embed(out[0], on(ops, table), on(ops, index), on(ops, positions), on(ops, position));
    ops.embed(out[1], on(ops, table.to(at::kFloat)), on(ops, index), {}, {});
    return out;
  });
}

TEST_P(OpTest, MelMatchesItsTwin) {
  constexpr int kFrames = 50;
  const at::Tensor samples = at::randn({4, kFrames * kHopSize + kFftSize}) / 10;
  samples[1].slice(0, 20 * kHopSize).zero_();
  samples[3].zero_();
  const at::Tensor windows = at::tensor({50.0F, 50.0F, -100.0F, 0.0F,  // all of it
                                         20.0F, 50.0F, -100.0F, 0.0F,  // a short clip, padded as audio
                                         50.0F, 33.0F, 9.0F, 0.25F,    // the end of a loud file, padded as features
                                         0.0F, 50.0F, -100.0F, 0.0F})  // silence
                                 .view({4, kMelWindowFields});
  for (const int mels : {80, 128}) {
    const at::Tensor filters = at::rand({mels, kFftBins}) * (at::rand({mels, kFftBins}) < 0.1);
    expect_twins(5e-6, [&](Ops& ops) {
      at::Tensor features = poisoned(ops, {4, kFrames, mels}, at::kFloat);
      ops.mel(features, {on(ops, samples), on(ops, windows)}, ops.pack_mel(filters));
      return features;
    });
  }
}

TEST_P(OpTest, MelKeepsANan) {
  const at::Tensor samples = at::randn({1, 20 * kHopSize + kFftSize});
  samples[0][1000] = NAN;
  const at::Tensor windows = at::tensor({20.0F, 20.0F, -100.0F, 0.0F}).view({1, kMelWindowFields});
  const at::Tensor features = on(*subject_, at::zeros({1, 20, 80}));
  subject_->mel(features, {on(*subject_, samples), on(*subject_, windows)},
                subject_->pack_mel(at::rand({80, kFftBins})));
  EXPECT_TRUE(features.isnan().any().item<bool>());
}

}  // namespace
}  // namespace ws::test
