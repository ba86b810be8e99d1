#include "csrc/audio/mixer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace ws::audio {
namespace {

constexpr int kMaxChannels = 64;  // FFmpeg fills a square matrix of this size, whatever the layouts.

// Stereo counts as inverted once its sum is 12 dB below its difference, and until the sum is the louder again.
// Unrelated channels have them equal, and ordinary recordings have the sum on top.
constexpr double kCancellation = 16;
constexpr double kMemorySeconds = 0.5;
// An offset or hum that both channels share must not hide that their speech cancels.
constexpr double kLowestHertz = 300;
constexpr double kFloor = 1e-20;  // keeps the filter out of subnormal numbers, which are slow

// What each channel adds to mono. The weights sum to one, as in ffmpeg's 16-bit output, so a mix is never louder.
std::vector<double> mono_weights(const AVChannelLayout& stated) {
  const int channels = stated.nb_channels;
  AVChannelLayout mono{};
  av_channel_layout_default(&mono, 1);
  AVChannelLayout usual{};
  av_channel_layout_default(&usual, channels);
  const AVChannelLayout& layout = stated.order == AV_CHANNEL_ORDER_UNSPEC ? usual : stated;

  std::vector<double> weights(kMaxChannels * kMaxChannels);
  const bool has_speakers = layout.order == AV_CHANNEL_ORDER_NATIVE &&
                            swr_build_matrix2(&layout, &mono, M_SQRT1_2, M_SQRT1_2, 0, 1, 1, weights.data(),
                                              kMaxChannels, AV_MATRIX_ENCODING_NONE, nullptr) >= 0;
  weights.resize(channels);
  // Microphone arrays and ambisonics have no speaker positions to weigh by.
  if (!has_speakers) std::ranges::fill(weights, 1.0 / channels);
  return weights;
}

std::vector<double> single_weight(int channels, int channel) {
  if (channel < 0 || channel >= channels) {
    throw std::runtime_error(fmt::format("it has no channel {}, only {}", channel,
                                         channels == 1 ? "channel 0" : fmt::format("0 to {}", channels - 1)));
  }
  std::vector<double> weights(channels);
  weights[channel] = 1;
  return weights;
}

}  // namespace

Mixer::Mixer(const AVFrame& first, std::optional<int> channel)
    : rate_(first.sample_rate), may_cancel_(!channel && first.ch_layout.nb_channels == 2) {
  const int channels = first.ch_layout.nb_channels;
  if (channels < 1 || channels > kMaxChannels) throw std::runtime_error(std::string(kUnsupportedLayout));
  std::vector<double> weights = channel ? single_weight(channels, *channel) : mono_weights(first.ch_layout);
  if (may_cancel_) weights.insert(weights.end(), {0.5, -0.5});

  const AVChannelLayout input{.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = channels};
  const AVChannelLayout output{.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = may_cancel_ ? 2 : 1};
  SwrContext* context = nullptr;
  check(swr_alloc_set_opts2(&context, &output, AV_SAMPLE_FMT_FLTP, rate_, &input,
                            static_cast<AVSampleFormat>(first.format), rate_, 0, nullptr),
        kUnsupportedLayout);
  context_.reset(context);
  if (channels > 1) check(swr_set_matrix(context, weights.data(), channels), kUnsupportedLayout);
  check(swr_init(context), kUnsupportedLayout);
}

std::span<const float> Mixer::mix(const AVFrame& frame) {
  const size_t count = frame.nb_samples;
  planes_.resize(2 * count);
  const std::span<float> sum = std::span(planes_).first(count);
  const std::span<float> difference = std::span(planes_).last(count);
  const std::array outputs = {reinterpret_cast<uint8_t*>(sum.data()), reinterpret_cast<uint8_t*>(difference.data())};
  check(swr_convert(context_.get(), outputs.data(), frame.nb_samples, frame.extended_data, frame.nb_samples),
        kUnsupportedLayout);
  if (may_cancel_) follow_polarity(sum, difference);
  return inverted_ ? difference : sum;
}

void Mixer::follow_polarity(std::span<const float> sum, std::span<const float> difference) {
  sum_.follow(sum, rate_);
  difference_.follow(difference, rate_);
  inverted_ = difference_.energy > (inverted_ ? 1 : kCancellation) * sum_.energy;
}

void Mixer::Level::follow(std::span<const float> samples, int rate) {
  const double pull = 1 - std::exp(-2 * std::numbers::pi * kLowestHertz / rate);
  energy *= std::exp(-static_cast<double>(samples.size()) / (kMemorySeconds * rate));
  for (const float sample : samples) {
    const double high = sample + kFloor - low;
    low += pull * high;
    energy += high * high;
  }
}

}  // namespace ws::audio
