// What a Job and the scheduler share.
#pragma once

#include <functional>
#include <future>

#include "whisper_static/transcript.h"

namespace ws {

struct JobHandle {
  std::shared_future<whisper_static::Result> result;
  std::function<void()> cancel;  // for any thread, even after the scheduler has gone
};

}  // namespace ws
