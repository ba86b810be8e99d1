// What is asked of the tuner, and how large that makes its trials.
#pragma once

#include <vector>

#include "csrc/tune/trial.h"

namespace ws::tune {

struct Goal {
  double max_latency_ms = 0;
  double percentile = 0.95;
  int most_threads = 1;
  int most_batch_size = 32;
  double least_seconds = 10;         // of a trial
  int usual_encoder_batch_size = 1;  // on this device
  double always_late = 0;            // the share of requests that miss the limit even alone
  int64_t clips = 1;                 // different ones, which requests take in turn
};

Trial alone_trial(const Goal& goal, const Setting& setting);
Trial saturated_trial(const Goal& goal, const Setting& setting);
// Every setting meets the same arrivals, so that chance favours none.
Trial arrivals_trial(const Goal& goal, const Setting& setting, double rate);
// Twice as many requests, and other arrivals for each `attempt`.
Trial confirmation_trial(const Goal& goal, const Setting& setting, double rate, int attempt);

// `most`, and the powers of two below it, downwards.
std::vector<int> halvings(int most);

// When each request of an open loop arrives, in seconds, ascending.
std::vector<double> arrival_times(const Trial& trial);

// The smallest value that `fraction` of all do not exceed.
double nearest_rank(std::vector<double> values, double fraction);

}  // namespace ws::tune
