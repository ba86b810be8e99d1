// Runs a data set through an engine, and hands on each clip's transcript in data set order.
#pragma once

#include <functional>

#include "csrc/engine/window_engine.h"
#include "csrc/eval/job.h"

namespace ws {

struct Transcript {
  Clip clip;
  double duration = 0;
  std::string language;  // as prompted or detected
  std::string text;
  std::vector<int32_t> tokens;
  bool was_read = false;
  bool is_long = false;  // over one window
  bool hit_limit = false;
  double latency = 0;  // seconds on the clock from admission to text
  std::string error;   // why there is no text
};

struct PassTimes {
  double clock = 0;  // from decoded samples to text
  double loading = 0;
};

// The first window of the first readable clip, and the language to prompt it with.
struct FirstWindow {
  std::vector<float> samples;
  std::string language;
};
std::optional<FirstWindow> first_window(const Job& job);

// Decodes that window.
void warm_up(const Job& job, WindowEngine& engine);

using PassProgress = std::function<void(int64_t finished_clips, int64_t clips_under_way)>;

PassTimes transcribe_all(const Job& job, WindowEngine& engine, const Recognizer& model,
                         const std::function<void(const Transcript&)>& deliver, const PassProgress& progress);

}  // namespace ws
