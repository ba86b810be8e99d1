// Encoded windows of audio: the encoder's passes, and the pages of cross K/V that each slot holds.
#pragma once

#include <vector>

#include "csrc/engine/options.h"
#include "graphs/graph_cache.h"
#include "models/whisper_encoder.h"

namespace ws {

class AudioSlots {
 public:
  // Captures the encoder's graphs.
  AudioSlots(const Whisper& model, const EngineOptions& options, GraphStats& stats);

  // Copies `window` to the device, where it waits for encode(). Needs a slot that holds none, and fewer than
  // EngineOptions::encoder_clips waiting. Throws as check_window() does, and then changes nothing.
  void acquire(int32_t slot, const Window& window, bool aligns);
  int64_t waiting() const { return encoder_.clips(); }
  // Launches one pass for all that wait.
  void encode();
  // Work that has been launched may still read the slot, but it must not be waiting.
  void release(int32_t slot);

  // Launches the replacement of NaN and infinity in a slot, which the reference ops' masks cannot hide.
  void scrub(int32_t slot) const;

  const std::vector<CrossKv>& cache() const { return cache_; }
  const AlignmentCache& alignment() const { return alignment_; }

 private:
  Stream& stream_;
  bool shares_pages_;  // otherwise each slot keeps its own run of the pool, as a rectangle of rows needs
  WhisperEncoder encoder_;
  std::vector<CrossKv> cache_;
  AlignmentCache alignment_;
  GraphCache<EncoderShape> graphs_;
  bool pass_aligns_ = false;
  std::vector<int32_t> owners_;  // by page: a slot, or kFree
};

}  // namespace ws
