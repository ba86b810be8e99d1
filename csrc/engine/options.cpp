#include "csrc/engine/options.h"

#include <stdexcept>

#include "csrc/engine/step_shapes.h"

namespace ws {

void check_range(const char* what, int64_t value, int64_t low, int64_t high) {
  if (value >= low && value <= high) return;
  throw std::runtime_error(c10::str("the ", what, " must be from ", low, " to ", high, ", not ", value));
}

void check_options(const WhisperConfig& config, const EngineOptions& options) {
  check_range("batch size", options.slots, 1, kMaxSlots);
  check_range("number of clips in a pass of the encoder", options.encoder_clips, 1, kMaxSlots);
  check_range("number of beams", options.beams, 1, std::min<int64_t>(kMaxBeams, config.vocabulary - 1));
  check_range("maximum length, which counts the prompt,", options.max_length,
              std::ssize(config.tokens.prompt("", Task::kTranscribe)) + 1, config.text_positions);
}

int64_t memory_needed(const WhisperConfig& config, Precision precision, const EngineOptions& options,
                      DeviceKind device) {
  const auto operand = static_cast<int64_t>(c10::elementSize(operand_dtype(precision)));
  const int64_t activation = std::max<int64_t>(operand, 2);
  const int64_t width = config.width;
  const int64_t matrices =
      width * (config.encoder_layers * (4 * width + 2 * config.encoder_hidden) +
               config.decoder_layers * (8 * width + 2 * config.decoder_hidden) + config.vocabulary);
  const int64_t weights = matrices * operand + (config.vocabulary + 3 * width) * width * activation;

  const int64_t cross_entry = kHeadSize * operand + (is_quantized(precision) ? 4 : 0);
  const int64_t self_copies = options.cache == CacheKind::kDynamic && options.graphs ? 2 : 1;
  const int64_t caches = 2 * config.decoder_layers * config.heads() *
                         ((config.audio_frames + kPageFrames) * cross_entry +
                          self_copies * options.beams * options.max_length * kHeadSize * activation);
  const int64_t alignment = options.alignment ? std::ssize(config.alignment_heads) *
                                                    (config.audio_frames + options.max_length) * kHeadSize * 4
                                              : 0;
  const int64_t logits = StepShapes(options, true).max_rows() * config.vocabulary * 4;
  const int64_t encoder = config.audio_frames * (config.encoder_hidden + 3 * width) * 4;
  const int64_t buffers = logits + options.encoder_clips * encoder;
  // A GPU's products pass through scratch memory as large as their outputs, and its libraries have workspaces.
  const int64_t scratch = device == DeviceKind::kCuda ? buffers + (int64_t{256} << 20) : 0;
  return weights + options.slots * (caches + alignment) + buffers + scratch;
}

}  // namespace ws
