#include "csrc/engine/audio_slots.h"

#include <algorithm>
#include <utility>

namespace ws {
namespace {

constexpr int32_t kFree = -1;

}  // namespace

AudioSlots::AudioSlots(const Whisper& model, const EngineOptions& options, GraphStats& stats)
    : stream_(model.ops.stream()),
      shares_pages_(model.ops.prefers_packed_rows()),
      encoder_(model, options.encoder_clips),
      cache_(make_cross_cache(model, options.slots)),
      alignment_(options.alignment ? AlignmentCache(model, options.slots, options.max_length) : AlignmentCache()),
      graphs_(stream_, options.graphs, stats,
              [this](const EncoderShape& shape) { encoder_.forward(shape, cache_, alignment_); }),
      owners_(cache_.front().table.pages.numel(), kFree) {
  // Warming up harms nothing: its clips are silence, bound for idle slots. Whole passes get real clips, because a
  // library's attention is chosen by what it makes of its first input.
  const std::vector<float> silence(stream_.needs_warm_up() ? model.config.window_samples() : 0);
  for (int64_t count = std::ssize(silence); count > 0; count -= WhisperStem::kFrameStep * kHopSize) {
    encoder_.add_clip({.samples = std::span(silence).first(count)}, 0);
    encoder_.close_pass();
  }
  for (EncoderShape shape : encoder_.shapes()) {
    const int64_t clips = shape.whole && !silence.empty() ? shape.rows / model.config.audio_frames : 0;
    for (int64_t i = 0; i < clips; ++i)
      encoder_.add_clip({.samples = silence}, static_cast<int32_t>(i % options.slots));
    encoder_.close_pass();
    graphs_.prepare(shape);
    shape.aligns = true;
    if (options.alignment) graphs_.prepare(shape);
  }
}

// The lowest free pages, so that memory which short clips do not need is never touched.
void AudioSlots::acquire(int32_t slot, const Window& window, bool aligns) {
  const int64_t frames = encoder_.add_clip(window, slot);
  pass_aligns_ |= aligns;
  if (!shares_pages_) return;
  std::vector<int32_t> pages;
  for (int32_t page = 0; std::ssize(pages) * kPageFrames < frames; ++page) {
    if (owners_.at(page) != kFree) continue;
    owners_[page] = slot;
    pages.push_back(page);
  }
  stream_.upload(cache_.front().table.pages[slot].data_ptr(), pages.data(), pages.size() * sizeof(int32_t));
}

void AudioSlots::encode() {
  EncoderShape shape = encoder_.close_pass();
  shape.aligns = std::exchange(pass_aligns_, false);
  graphs_.run(shape);
}

void AudioSlots::release(int32_t slot) { std::ranges::replace(owners_, slot, kFree); }

void AudioSlots::scrub(int32_t slot) const {
  if (shares_pages_) return;
  stream_.launch_aten([cache = cache_, slot] {
    for (const CrossKv& layer : cache) {
      const int64_t run = layer.table.pages.size(1);
      for (const at::Tensor& pool : {layer.keys, layer.values, layer.key_scales, layer.value_scales}) {
        if (pool.defined()) pool.narrow(1, slot * run, run).nan_to_num_(0, 0, 0);
      }
    }
  });
}

}  // namespace ws
