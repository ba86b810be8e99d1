// Counts of what has been served, in Prometheus's text format.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>

namespace ws::server {

// For any thread.
class Metrics {
 public:
  void count_request(std::string_view route, int status);
  void count_transcript(double seconds, double audio_seconds);

  std::string format(int accepted, int most_accepted) const;

 private:
  static constexpr std::array kBounds = {0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 1800.0};

  mutable std::mutex mutex_;
  std::map<std::pair<std::string_view, int>, int64_t> requests_;  // routes are literals
  std::array<int64_t, kBounds.size() + 1> buckets_{};
  double seconds_ = 0;
  double audio_seconds_ = 0;
};

}  // namespace ws::server
