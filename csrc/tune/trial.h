// One measurement of one setting.
#pragma once

#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

namespace ws::tune {

struct Setting {
  int threads = 1;
  int batch_size = 1;
  int encoder_batch_size = 1;

  bool operator==(const Setting&) const = default;
};

struct Trial {
  enum class Kind {
    kAlone,      // one request at a time: the least latency that the setting can have
    kSaturated,  // requests always wait: the most throughput
    kArrivals,   // a Poisson process, which does not wait for answers
    kConfirmation,
  };

  Kind kind = Kind::kAlone;
  Setting setting;
  int64_t requests = 0;  // kSaturated goes on past it until `seconds` are up
  double seconds = 0;    // over which they arrive
  uint64_t seed = 0;
  int64_t most_late = std::numeric_limits<int64_t>::max();  // with more it fails, and stops at once

  bool is_open_loop() const { return kind == Kind::kArrivals || kind == Kind::kConfirmation; }
};

struct Outcome {
  int64_t requests = 0;  // that were sent
  int64_t late = 0;
  double rate = 0;        // requests a second: offered in an open loop, else finished
  double latency_ms = 0;  // at the goal's percentile
  double median_ms = 0;
  bool stopped_early = false;  // unfinished requests then count with the time that they had waited
  double peak_memory_mb = 0;
  int64_t process_threads = 0;
  std::string error;  // if it could not be run
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, requests, late, rate, latency_ms, median_ms, stopped_early, peak_memory_mb,
                                   process_threads, error)

struct Record {
  Trial trial;
  Outcome outcome;

  bool passed() const { return outcome.error.empty() && outcome.late <= trial.most_late; }
};

}  // namespace ws::tune
