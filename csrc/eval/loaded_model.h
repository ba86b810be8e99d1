#pragma once

#include "csrc/engine/ctc_queue.h"
#include "csrc/engine/engine.h"
#include "csrc/eval/job.h"
#include "csrc/plan/load.h"

namespace ws {

// A side's model on its back end. That starts threads, so it belongs in a child process.
struct LoadedModel {
  LoadedModel(const Job& job, const Side& side)
      : backend(
            {.device = job.device, .kernels = side.kernels, .threads = job.threads, .precision = side.plan.precision}) {
    if (job.ctc) {
      wav2vec2 = std::make_unique<Wav2Vec2>(load_wav2vec2(job.model_folder, *backend.ops, side.plan));
    } else {
      whisper = std::make_unique<Whisper>(load_model(job.model_folder, *backend.ops, side.plan));
    }
  }

  std::unique_ptr<WindowEngine> make_engine(const Job& job, const Side& side) const {
    if (wav2vec2) return std::make_unique<CtcQueue>(*wav2vec2, job.ctc_options(side));
    return std::make_unique<Engine>(*whisper, job.engine_options(side));
  }

  Backend backend;
  std::unique_ptr<Whisper> whisper;  // one of the two
  std::unique_ptr<Wav2Vec2> wav2vec2;
};

}  // namespace ws
