#pragma once

#include <stdexcept>
#include <string>

namespace ws::server {

// What a handler throws to answer with an error. The message goes to the client, and may quote the request.
struct Refusal : std::runtime_error {
  // `code` and `field` are literals: OpenAI's `code` and `param`.
  Refusal(int status, const char* code, const std::string& message, const char* field = nullptr)
      : std::runtime_error(message), status(status), code(code), field(field) {}

  int status;
  const char* code;
  const char* field;
};

inline constexpr int kClientLeft = 499;  // as nginx logs it

}  // namespace ws::server
