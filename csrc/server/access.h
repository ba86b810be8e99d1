// Who may use the server.
#pragma once

#include <string>

#include "csrc/server/options.h"

namespace ws::server {

// Throws std::runtime_error if other machines could reach it without a key, and that was not asked for.
void check_exposure(const Options& options);

// A request's headers, each empty if it is missing.
struct Credentials {
  std::string authorization;
  std::string host;
  std::string origin;
};

// Throws Refusal.
void check_access(const Options& options, const Credentials& given);

}  // namespace ws::server
