// httplib's server, with a thread and a Connection for each client.
#pragma once

#include <httplib.h>

#include <functional>

#include "csrc/server/connection.h"

namespace ws::server {

// One request and its answer: all that is counted and logged. Nothing in it is the client's own text.
struct Exchange {
  Connection& connection;
  std::string_view route = "other";
  int status = 0;
  std::string fault;  // the code of a refusal, or the cause of a failure of ours
  double audio_seconds = 0;
  Seconds duration{};
};

class Listener : public httplib::Server {
 public:
  // Clients beyond `most_connections` wait to be accepted.
  Listener(int most_connections, Seconds timeout, std::function<void(const Exchange&)> on_end);
  ~Listener() override;

  // Returns the port. Throws if it cannot be had.
  int bind(const std::string& host, int port);
  // Ends listen_after_bind(), once answers that are being written are out.
  void close();

  // For a handler: what its thread is serving.
  static Exchange& exchange();

 private:
  bool process_and_close_socket(socket_t socket) override;

  Seconds timeout_;
  std::function<void(const Exchange&)> on_end_;
  int stop_signal_;
};

}  // namespace ws::server
