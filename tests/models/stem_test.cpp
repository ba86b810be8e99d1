// The stem, which convolves only the audio, against a whole window put through ATen's own STFT and convolutions.
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv1d.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hann_window.h>
#include <ATen/ops/stft.h>
#include <gtest/gtest.h>

#include <numeric>

#include "kernels/backend.h"
#include "models/mel_filters.h"
#include "tests/support/toy_whisper.h"

namespace ws {
namespace {

class StemTest : public ::testing::Test {
 protected:
  // [mels, frames] log10 of `samples` with `zeros` after them.
  at::Tensor log_mel(std::span<const float> samples, int64_t zeros) const {
    const at::Tensor audio = at::from_blob(const_cast<float*>(samples.data()), {std::ssize(samples)});
    const at::Tensor spectrum = at::stft(at::constant_pad_nd(audio, {0, zeros}), kFftSize, kHopSize, kFftSize,
                                         at::hann_window(kFftSize), true, "reflect", false, true, true);
    return mel_filter_bank(config_.mels)
        .to(at::kFloat)
        .mm(spectrum.slice(1, 0, -1).abs().square())
        .clamp_min(1e-10)
        .log10();
  }

  static at::Tensor scaled(const at::Tensor& logs) { return logs.maximum(logs.max().sub(8)).add(4).div(4); }

  void expect_rows(const Window& window, const at::Tensor& features, Padding padding) {
    const auto convolved = [&](const at::Tensor& x, const std::string& name, int64_t stride) {
      const std::string prefix = "model.encoder." + name;
      return at::gelu(
          at::conv1d(x, weights_.tensors[prefix + ".weight"], weights_.tensors[prefix + ".bias"], stride, 1));
    };
    const at::Tensor expected = convolved(convolved(features, "conv1", 1), "conv2", 2).t().add(model_.audio_positions);
    const Extent extent = extent_of(config_, window);
    if (extent.audio_frames < config_.audio_frames) {
      EXPECT_EQ(extent.padding, padding);
    }
    const KeptFrames kept = keep_frames(nullptr, extent.audio_frames, config_.audio_frames);
    const auto rows = Activations::allocate(config_.audio_frames, config_.width, 0, at::kFloat, at::kCPU);
    stem_.run(rows, window, extent, kept);
    EXPECT_LT(rows.x.sub(expected).abs().max().item<float>(), 2e-3) << window.samples.size();
  }

  const WhisperConfig config_ = test::toy_config();
  const int64_t window_ = config_.window_samples();
  const std::vector<int64_t> lengths_ = {window_, window_ - 1, window_ - 300, 19'420, 19'421, 19'200, 399, 160, 1, 0};
  const std::vector<float> audio_ = test::toy_clips(3)[2];
  test::ToyWeights weights_;
  Backend backend_{{}};
  Whisper model_ = weights_.model(*backend_.ops, Precision::kFp32);
  WhisperStem stem_{model_};
};

TEST_F(StemTest, PadsWithSilenceAsTransformersDoes) {
  for (const int64_t length : lengths_) {
    const auto samples = std::span(audio_).first(length);
    const at::Tensor features = scaled(log_mel(samples, window_ - length));
    expect_rows({.samples = samples}, features, Padding::kSilence);
    const at::Tensor by_frame = features.t().contiguous();
    expect_rows({.features = {by_frame.data_ptr<float>(), static_cast<size_t>(by_frame.numel())}}, features,
                Padding::kSilence);
  }
}

TEST_F(StemTest, CutsAWindowFromARecordingAsOpenAiWhisperDoes) {
  const at::Tensor logs = log_mel(audio_, window_);
  for (const int64_t first : {0, 1, 2, 100, 259}) {
    for (const int64_t most : {0, 1, 121, 122, 260}) {
      const int64_t frames = std::min(most, window_ / kHopSize - first);
      const std::span all(audio_);
      expect_rows({.samples = all.subspan(first * kHopSize, frames * kHopSize),
                   .before = all.first(first * kHopSize),
                   .after = all.subspan((first + frames) * kHopSize),
                   .padding = Padding::kZeroFeatures,
                   .peak = logs.max().item<float>()},
                  at::constant_pad_nd(scaled(logs).narrow(1, first, frames), {0, window_ / kHopSize - frames}),
                  Padding::kZeroFeatures);
    }
  }
}

TEST(KeepFrames, KeepsAudioAndSinksAndLosesNoMass) {
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    const auto below = [&](int32_t limit) { return static_cast<int32_t>(random() % limit); };
    const int32_t window = 1 + below(200);
    const int32_t audio = below(window + 1);
    Thinning thinning{.margin = below(20), .spread = 1 + below(30)};
    for (int32_t frame = below(30); frame < window; frame += 1 + below(30)) thinning.sinks.push_back(frame);

    const KeptFrames kept = keep_frames(&thinning, audio, window);
    std::map<int32_t, float> bias;
    for (int64_t i = 0; i < kept.count(); ++i) bias[kept.positions[i]] = kept.bias[i];
    EXPECT_TRUE(std::ranges::is_sorted(std::span(kept.positions).first(kept.count())));
    EXPECT_EQ(std::ssize(std::set(kept.positions.begin(), kept.positions.end())), window);
    for (int32_t frame = 0; frame < std::min(window, audio + thinning.margin); ++frame) EXPECT_EQ(bias.at(frame), 0);
    for (const int32_t sink : thinning.sinks) EXPECT_EQ(bias.at(sink), 0);
    EXPECT_LE(kept.count(), audio + thinning.margin + std::ssize(thinning.sinks) + thinning.spread);
    const auto add_mass = [](double sum, float log) { return sum + std::exp(log); };
    EXPECT_NEAR(std::accumulate(kept.bias.begin(), kept.bias.end(), 0.0, add_mass), window, 1e-3);
  }
}

}  // namespace
}  // namespace ws
