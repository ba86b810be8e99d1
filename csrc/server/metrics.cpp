#include "csrc/server/metrics.h"

#include <fmt/format.h>

#include <algorithm>

#include "graphs/host_limits.h"

namespace ws::server {

void Metrics::count_request(std::string_view route, int status) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{route, status}];
}

void Metrics::count_transcript(double seconds, double audio_seconds) {
  const std::scoped_lock lock(mutex_);
  ++buckets_.at(std::ranges::lower_bound(kBounds, seconds) - kBounds.begin());
  seconds_ += seconds;
  audio_seconds_ += audio_seconds;
}

std::string Metrics::format(int accepted, int most_accepted) const {
  std::string out;
  std::string_view name;
  const auto declare = [&](std::string_view metric, const char* type, const char* help) {
    name = metric;
    out += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  };
  const auto sample = [&](const std::string& suffix, auto value) {
    out += fmt::format("{}{} {}\n", name, suffix, value);
  };

  declare("process_resident_memory_bytes", "gauge", "Resident memory.");
  sample("", proc_field_bytes("/proc/self/status", "VmRSS"));
  declare("whisper_static_queue_length", "gauge", "Requests that are being uploaded, waiting or being decoded.");
  sample("", accepted);
  declare("whisper_static_queue_limit", "gauge", "The queue length from which requests are refused.");
  sample("", most_accepted);

  const std::scoped_lock lock(mutex_);
  declare("whisper_static_requests_total", "counter", "Ended requests. Status 499 means that the client left.");
  for (const auto& [key, count] : requests_) {
    sample(fmt::format(R"({{route="{}",status="{}"}})", key.first, key.second), count);
  }
  declare("whisper_static_audio_seconds_total", "counter", "Audio that has been transcribed.");
  sample("", audio_seconds_);
  declare("whisper_static_transcription_seconds", "histogram", "From a request's first byte to its transcript's last.");
  int64_t total = 0;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    total += buckets_[i];
    sample(fmt::format(R"(_bucket{{le="{}"}})", i < kBounds.size() ? fmt::to_string(kBounds[i]) : "+Inf"), total);
  }
  sample("_sum", seconds_);
  sample("_count", total);
  return out;
}

}  // namespace ws::server
