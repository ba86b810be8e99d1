#pragma once

#include "csrc/eval/job.h"
#include "csrc/plan/load.h"

namespace ws {

// A side's model on its back end. That starts threads, so it belongs in a child process.
struct LoadedModel {
  LoadedModel(const Job& job, const Side& side)
      : backend(
            {.device = job.device, .kernels = side.kernels, .threads = job.threads, .precision = side.plan.precision}),
        model(load_model(job.model_folder, *backend.ops, side.plan)) {}

  Backend backend;
  Whisper model;
};

}  // namespace ws
