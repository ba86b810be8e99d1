#pragma once

#include <functional>

#include "csrc/engine/window_engine.h"

namespace ws {

// Keeps the engine's slots full from `next`, until that runs dry and the engine is idle.
inline void drive(WindowEngine& engine, const std::function<std::optional<Request>()>& next,
                  const std::function<void(Result)>& finish) {
  while (true) {
    for (std::optional<Request> request; engine.has_room() && (request = next());) engine.admit(*request);
    if (engine.idle()) return;
    for (Result& result : engine.step()) finish(std::move(result));
  }
}

}  // namespace ws
