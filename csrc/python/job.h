// A submitted item, with the segments that it has finished so far.
#pragma once

#include <mutex>

#include "whisper_static/transcriber.h"

namespace ws::python {

struct Job {
  struct Finished {
    std::mutex mutex;
    std::vector<whisper_static::Segment> segments;
  };

  whisper_static::Job job;
  std::shared_ptr<Finished> finished;
  bool has_words = false;
  size_t vocabulary = 0;
};

}  // namespace ws::python
