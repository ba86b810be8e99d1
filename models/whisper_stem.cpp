#include "models/whisper_stem.h"

#include <algorithm>
#include <array>

namespace ws {
namespace {

constexpr int64_t kContext = kFftSize / 2;
// After the audio: a frame that still sees it, one of pure padding, and the edge.
constexpr int64_t kTrailingFrames = 3;

// The feature frames that are not padding.
int64_t sounding_frames(const Window& window) {
  if (window.padding == Padding::kZeroFeatures) return std::ssize(window.samples) / kHopSize;
  return (std::ssize(window.samples) + std::min(std::ssize(window.after), kContext) + kContext) / kHopSize + 1;
}

}  // namespace

void check_window(const WhisperConfig& config, const Window& window) {
  if (std::ssize(window.samples) > config.window_samples()) {
    throw std::invalid_argument("the audio is longer than the model's window");
  }
  if (!window.features.empty() && std::ssize(window.features) != 2 * config.audio_frames * config.mels) {
    throw std::invalid_argument(c10::str("the features have ", window.features.size(), " values, but the model takes ",
                                         2 * config.audio_frames, " frames of ", config.mels));
  }
}

Extent extent_of(const WhisperConfig& config, const Window& window) {
  int64_t sounding = sounding_frames(window);
  Padding padding = window.padding;
  if (const std::span<const float> features = window.features; !features.empty()) {
    const auto differs = [last = features.back()](float value) { return value != last; };
    const int64_t values = features.rend() - std::find_if(features.rbegin(), features.rend(), differs);
    sounding = (values + config.mels - 1) / config.mels;
    padding = features.back() == 0 ? Padding::kZeroFeatures : Padding::kSilence;
  }
  return {std::min(config.audio_frames, (sounding + 1) / 2), padding};
}

WhisperStem::WhisperStem(const Whisper& model) : model_(model) {
  const WhisperConfig& config = model.config;
  const at::Device device = model.ops.device();
  audio_ = {.samples = allocate({1, config.window_samples() + kFftSize}, at::kFloat, device),
            .windows = allocate({1, kMelWindowFields}, at::kFloat, device)};
  whole_ = {.start = allocate({1}, at::kInt, device),
            .frames = allocate({1}, at::kInt, device).fill_(config.audio_frames),
            .audio = allocate({1}, at::kInt, device),
            .key_bias = allocate({config.audio_frames}, at::kFloat, device),
            .max_frames = config.audio_frames,
            .whole = true};
  features_ = allocate({1, 2 * config.audio_frames, config.mels}, at::kFloat, device);
  source_ = allocate({config.audio_frames}, at::kInt, device);
  position_ = allocate({config.audio_frames}, at::kInt, device);
}

// The zeros are made on the device, so that only the audio has to travel.
void WhisperStem::compute_features(const at::Tensor& features, const Window& window) const {
  Stream& stream = model_.ops.stream();
  const int64_t count = std::ssize(window.samples);
  const int64_t length = features.size(1) * kHopSize;
  const int64_t before = std::min(std::ssize(window.before), kContext);
  const bool mirrors_end = window.padding == Padding::kSilence && window.after.empty();
  // The recording around the window, counted from the window's first sample.
  const auto sample = [&](int64_t at) -> float {
    if (at < -before) at = -2 * before - at;
    if (at >= length && mirrors_end) at = 2 * (length - 1) - at;
    if (at < 0) return window.before[std::ssize(window.before) + at];
    if (at < count) return window.samples[at];
    return at - count < std::ssize(window.after) ? window.after[at - count] : 0;
  };
  float* start = audio_.samples.data_ptr<float>() + kContext;
  const auto upload_context = [&](int64_t first) {
    std::array<float, kContext> context{};
    for (int64_t i = 0; i < kContext; ++i) context[i] = sample(first + i);
    stream.upload(start + first, context.data(), sizeof(context));
  };
  stream.launch_aten([silence = audio_.samples[0].slice(0, kContext + count, length + kFftSize)] { silence.zero_(); });
  stream.upload(start, window.samples.data(), window.samples.size_bytes());
  upload_context(-kContext);
  upload_context(mirrors_end ? length : count);

  const int64_t sounding = sounding_frames(window);
  const MelWindow mel{
      .sounding_frames = static_cast<float>(sounding),
      .kept_frames = static_cast<float>(window.padding == Padding::kSilence ? features.size(1) : sounding),
      .peak = window.peak,
      .pad_value = 0};
  stream.upload(audio_.windows.data_ptr(), &mel, sizeof(mel));
  model_.ops.mel(features, audio_, model_.mel_filters);
}

void WhisperStem::run(const Activations& rows, const Window& window, const Extent& extent,
                      const KeptFrames& kept) const {
  const std::span positions = kept.positions;
  Ops& ops = model_.ops;
  const int64_t whole = model_.config.audio_frames;
  const int64_t width = model_.config.width;
  const int64_t frames =
      std::min(whole, (extent.audio_frames + kTrailingFrames + kFrameStep - 1) / kFrameStep * kFrameStep);
  const at::Tensor features = features_.narrow(1, 0, 2 * frames);
  if (window.features.empty()) {
    compute_features(features, window);
  } else {
    ops.stream().upload(features.data_ptr(), window.features.data(), features.nbytes());
  }
  std::vector<int32_t> sources(positions.size());
  std::ranges::transform(positions, sources.begin(), [&](int64_t position) {
    return static_cast<int32_t>(position == whole - 1 ? frames - 1 : std::min(position, frames - 2));
  });
  ops.stream().upload(source_.data_ptr(), sources.data(), positions.size_bytes());
  ops.stream().upload(position_.data_ptr(), positions.data(), positions.size_bytes());

  const at::Tensor first = rows.wide.view(-1).narrow(0, 0, 2 * frames * width).view({1, -1, width});
  const at::Tensor second = rows.attended.narrow(0, 0, frames);
  ops.conv_gelu(first, features, model_.conv1, 1);
  ops.conv_gelu(second.unsqueeze(0), first, model_.conv2, 2);
  ops.embed(rows.x, second, source_, model_.audio_positions, position_);

  const Block& block = model_.encoder.front().attention;
  Clips clip = whole_;
  clip.queries = kept.count();
  ops.encoder_attention(rows.attended, rows.project(ops, block.in, {.norm = block.norm}), clip);
}

}  // namespace ws
