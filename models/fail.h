#pragma once

#include <c10/util/StringUtil.h>

#include <stdexcept>

namespace ws {

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw std::runtime_error(c10::str(parts...));
}

}  // namespace ws
