// OpenAI's audio API over one Transcriber. docs/server.md describes it.
#pragma once

#include <memory>

#include "csrc/server/options.h"

namespace ws::server {

class Server {
 public:
  // Takes the port, loads the model, and serves on threads of its own. Throws std::runtime_error.
  explicit Server(Options options);
  // Refuses new requests, and finishes those that it has accepted.
  ~Server();

  int port() const;
  std::string description() const;
  // Whether the device has failed or the port is lost, after which it can serve nothing.
  bool has_failed() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ws::server
