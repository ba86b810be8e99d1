// The search's state on the device, and the host's copies of it: what is uploaded for a request, and what comes back.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "csrc/engine/admission.h"
#include "graphs/host_mirror.h"
#include "models/whisper_decoder.h"

namespace ws {

// A finished request whose tokens are on their way to the host. Its slot may already have the next one.
struct Departure {
  int64_t slot;
  Ticket ticket;
  std::vector<Sequence> last_state;
  std::shared_ptr<void> queries;  // of its alignment
  std::shared_ptr<void> keys;
  std::vector<float> logits;
};

class SearchSlots {
 public:
  SearchSlots(const Whisper& model, const EngineOptions& options);

  const Sequences& sequences() const { return sequences_; }

  // Launches the uploads of a request. To the steps, its slot stays idle until start().
  void load(int64_t slot, const Admission& admission);
  // With all zeros, stops the slot.
  void start(int64_t slot, const Sequence& first_state);

  // Launches the download of the first slots' state, which must be waited for before the host's copy is used.
  void download_state(int64_t slots) { state_.download(0, slots * beams_); }
  std::span<Sequence> state(int64_t first_slot, int64_t slots) const {
    return state_.row(0).subspan(first_slot * beams_, slots * beams_);
  }

  // Launches the downloads for a finished slot. Once they have been waited for, result() reads them.
  Departure depart(int64_t slot, const Ticket& ticket, const AlignmentCache& alignment);
  Result result(const Departure& departure) const;

 private:
  const WhisperConfig& config_;
  Stream& stream_;
  int64_t beams_;
  Sequences sequences_;
  int64_t columns_;
  HostMirror<Sequence> state_;  // one row; the others have one for each slot
  HostMirror<int32_t> tokens_;
  HostMirror<float> log_probs_;
  HostMirror<int32_t> parents_;
  HostMirror<Finished> finished_;
  HostMirror<float> language_logits_;
};

}  // namespace ws
