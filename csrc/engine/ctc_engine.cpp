#include "csrc/engine/ctc_engine.h"

#include <numeric>
#include <stdexcept>

#include "csrc/engine/options.h"

namespace ws {
namespace {

constexpr int64_t kFewestRows = 32;
constexpr int64_t kLongestClip = int64_t{10} * 60 * kWhisperSampleRate;  // attention's work grows with the square

CtcOptions checked(const Wav2Vec2Config& config, const CtcOptions& options) {
  check_range("batch size", options.clips, 1, kMaxSlots);
  check_range("number of samples in a clip", options.max_samples, config.frame_samples(), kLongestClip);
  check_range("number of frames in a pass", options.clips * config.frames(options.max_samples), 1, INT32_MAX);
  return options;
}

}  // namespace

int64_t memory_needed(const Wav2Vec2Config& config, Precision precision, const CtcOptions& options, DeviceKind device) {
  const auto operand = static_cast<int64_t>(c10::elementSize(operand_dtype(precision)));
  const int64_t activation = std::max<int64_t>(operand, 2);
  const int64_t width = config.width;
  int64_t weights =
      width * config.layers * (4 * width + 2 * config.hidden) * operand +
      width * (2 * width / config.position_groups * config.position_taps + config.vocabulary) * activation;

  // Outputs, and a copy of them as the next convolution's operands.
  const std::vector<int64_t> lengths = config.lengths(Wav2Vec2Stem::piece_frames(device == DeviceKind::kCpu));
  int64_t stem = 0;
  int64_t channels = 1;
  for (size_t i = 0; const auto& convolution : config.convolutions) {
    weights += std::exchange(channels, convolution.channels) * convolution.taps * convolution.channels * operand;
    stem += lengths[++i] * convolution.channels * 2 * activation;
  }

  // The last term of a row is scratch: a product's operands, or attention's.
  const int64_t frames = config.frames(options.max_samples);
  const int64_t wide = std::max(config.hidden, 3 * width);
  const int64_t row = (channels + width + wide) * activation + (width + 2 * config.vocabulary) * 4 + wide * 4;
  const int64_t scores = options.fused_attention ? 0 : 2 * width / kHeadSize * frames * activation;
  const int64_t buffers = stem + options.clips * frames * (row + scores);
  // A GPU's products pass through scratch memory as large as their outputs, and its libraries have workspaces.
  return weights + buffers + (device == DeviceKind::kCuda ? buffers + (int64_t{256} << 20) : 0);
}

CtcEngine::CtcEngine(const Wav2Vec2& model, const CtcOptions& options)
    : model_(model),
      options_(checked(model.config, options)),
      max_frames_(model.config.frames(options.max_samples)),
      packs_(model.ops.prefers_packed_rows() && options.fused_attention),
      stem_(model, options.graphs, stats_),
      encoder_(model, options.clips, max_frames_, options.fused_attention),
      graphs_(model.ops.stream(), options.graphs, stats_, [this](const PassShape& shape) { encoder_.forward(shape); }) {
  if (!packs_) return;
  std::vector<PassShape> shapes;
  for (int64_t rows = 0; rows < options.clips * max_frames_; rows = shapes.back().rows) {
    shapes.push_back(shape_of(rows + 1, options.clips, max_frames_));
  }
  for (auto shape = shapes.rbegin(); shape != shapes.rend(); ++shape) graphs_.prepare(*shape);
}

// ATen has too many shapes to capture ahead. Without graphs it gets a pass's own, as it does in transformers.
PassShape CtcEngine::shape_of(int64_t rows, int64_t clips, int64_t longest) const {
  if (!packs_ && !options_.graphs) return {rows, clips, longest, rows == clips * longest};
  const int64_t bucket = std::min(bucket_of(rows, kFewestRows), options_.clips * max_frames_);
  if (packs_) return {bucket, options_.clips, std::min(bucket, max_frames_)};
  return {bucket, clips, std::min(bucket_of(longest, kFewestRows), max_frames_)};
}

std::vector<at::Tensor> CtcEngine::run_pass(std::span<const std::span<const float>> clips) {
  std::vector<int32_t> frames;
  for (const auto& clip : clips) frames.push_back(static_cast<int32_t>(model_.config.frames(std::ssize(clip))));
  const int64_t rows = std::reduce(frames.begin(), frames.end());
  const std::vector<at::Tensor> features = encoder_.open_pass(frames);
  for (size_t i = 0; i < clips.size(); ++i) {
    if (frames[i] > 0) stem_.run(features[i], clips[i]);
  }
  if (rows > 0) graphs_.run(shape_of(rows, std::ssize(clips), std::ranges::max(frames)));

  at::Tensor logits;
  model_.ops.stream().launch_aten(
      [&] { logits = encoder_.logits().narrow(0, 0, rows).to(at::kCPU, at::kFloat, false, /*copy=*/true); });
  return logits.split_with_sizes(std::vector<int64_t>(frames.begin(), frames.end()));
}

std::vector<at::Tensor> CtcEngine::logits(std::span<const std::span<const float>> clips) {
  for (const auto& clip : clips) {
    if (std::ssize(clip) <= options_.max_samples) continue;
    throw std::invalid_argument(
        c10::str("a clip has ", clip.size(), " samples, but the engine takes at most ", options_.max_samples));
  }
  std::vector<at::Tensor> all;
  for (size_t first = 0; first < clips.size(); first += options_.clips) {
    std::ranges::move(run_pass(clips.subspan(first, std::min<size_t>(options_.clips, clips.size() - first))),
                      std::back_inserter(all));
  }
  return all;
}

}  // namespace ws
