#pragma once

#include <functional>
#include <nlohmann/json.hpp>

namespace ws {

// Returns what `work` returns in a forked copy of this process, so that its memory and threads are its own.
// An exception or a signal that ends it is thrown here. This process must not have started ATen's threads.
nlohmann::json in_child_process(const std::function<nlohmann::json()>& work);

}  // namespace ws
