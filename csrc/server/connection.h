// A client's socket. httplib's own times each read alone, so a client could hold a thread for ever a byte at a time.
#pragma once

#include <httplib.h>

#include <array>
#include <chrono>

namespace ws::server {

using Seconds = std::chrono::duration<double>;

class Connection : public httplib::Stream {
 public:
  // A client must keep up with this rate, or fall behind it by less than the timeout.
  static constexpr double kSlowestBytesPerSecond = 1000;

  // Owns `socket`. Reading ends when `stop_signal` becomes readable.
  Connection(int socket, int stop_signal, Seconds timeout);
  ~Connection() override;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Waits for the first byte of another request. False if none comes.
  bool await_request();

  // httplib keeps in memory what it cannot parse yet, so reading fails after a few hundred kB without this call.
  void renew_allowance();
  // For after an error, when the rest of the request's body is of no use.
  void stop_reading() { reads_no_more_ = true; }

  bool has_timed_out() const { return timed_out_; }
  bool is_peer_alive() const override;

  bool is_readable() const override { return used_ < filled_; }
  bool wait_readable() const override;
  bool wait_writable() const override;
  ssize_t read(char* out, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return socket_; }
  time_t duration() const override { return 0; }

 private:
  bool await(short event, Seconds& patience) const;
  void reward(Seconds& patience, ssize_t bytes) const;
  bool fill();

  int socket_;
  int stop_signal_;
  Seconds timeout_;
  mutable Seconds read_patience_{};  // waiting uses it up, and bytes earn it back
  mutable Seconds write_patience_{};
  mutable bool timed_out_ = false;
  bool reads_no_more_ = false;
  size_t allowance_ = 0;
  std::array<char, 32 << 10> buffer_;
  size_t used_ = 0;
  size_t filled_ = 0;
};

}  // namespace ws::server
