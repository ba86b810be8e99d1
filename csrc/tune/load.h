// Runs a trial against a Transcriber of its own, which it loads as the server does.
#pragma once

#include <span>

#include "csrc/datasets/dataset.h"
#include "csrc/server/options.h"
#include "csrc/tune/plan.h"

namespace ws::tune {

struct Workload {
  server::Serving serving;
  std::string language;  // empty: detected for each request
  std::vector<Clip> clips;
};

// A request's time runs from when it is due to its transcript, and so includes waiting and decoding its file.
// Throws if the model cannot be loaded or a request fails.
Outcome run_trial(const Workload& workload, const Goal& goal, const Trial& trial, const std::string& label);

}  // namespace ws::tune
