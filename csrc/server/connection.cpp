#include "csrc/server/connection.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

namespace ws::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kAllowance = 256 << 10;
constexpr Seconds kLinger{5};

}  // namespace

Connection::Connection(int socket, int stop_signal, Seconds timeout)
    : socket_(socket), stop_signal_(stop_signal), timeout_(timeout) {}

// Closing with unread bytes resets the connection, and a client that is still sending would never see its refusal.
Connection::~Connection() {
  if (reads_no_more_ && !timed_out_ && shutdown(socket_, SHUT_WR) == 0) {
    const auto deadline = Clock::now() + kLinger;
    do {
      used_ = filled_;
      read_patience_ = deadline - Clock::now();
    } while (Clock::now() < deadline && fill());
  }
  close(socket_);
}

bool Connection::await_request() {
  read_patience_ = timeout_;
  if (reads_no_more_ || !(is_readable() || fill())) return false;
  read_patience_ = write_patience_ = timeout_;
  renew_allowance();
  return true;
}

void Connection::renew_allowance() { allowance_ = kAllowance; }

bool Connection::is_peer_alive() const {
  pollfd entry{.fd = socket_, .events = POLLRDHUP};
  return poll(&entry, 1, 0) <= 0;
}

bool Connection::await(short event, Seconds& patience) const {
  std::array entries = {pollfd{.fd = socket_, .events = event}, pollfd{.fd = stop_signal_, .events = POLLIN}};
  int ready = -1;
  do {
    const auto start = Clock::now();
    const auto limit = std::chrono::ceil<std::chrono::milliseconds>(std::max(patience, Seconds(0)));
    ready = poll(entries.data(), event == POLLIN ? 2 : 1, static_cast<int>(limit.count()));
    patience -= Clock::now() - start;
  } while (ready < 0 && errno == EINTR);
  timed_out_ = timed_out_ || ready == 0;
  return entries[0].revents != 0;
}

void Connection::reward(Seconds& patience, ssize_t bytes) const {
  patience = std::min(timeout_, patience + Seconds(static_cast<double>(bytes) / kSlowestBytesPerSecond));
}

bool Connection::wait_readable() const { return is_readable() || await(POLLIN, read_patience_); }

bool Connection::wait_writable() const { return await(POLLOUT, write_patience_); }

bool Connection::fill() {
  const ssize_t count = wait_readable() ? recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT) : -1;
  if (count <= 0) return false;
  used_ = 0;
  filled_ = count;
  reward(read_patience_, count);
  return true;
}

ssize_t Connection::read(char* out, size_t size) {
  if (reads_no_more_ || allowance_ == 0 || !(is_readable() || fill())) return -1;
  size = std::min({size, filled_ - used_, allowance_});
  std::copy_n(&buffer_[used_], size, out);
  used_ += size;
  allowance_ -= size;
  return static_cast<ssize_t>(size);
}

ssize_t Connection::write(const char* bytes, size_t size) {
  const ssize_t count = wait_writable() ? send(socket_, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
  if (count > 0) reward(write_patience_, count);
  return count;
}

}  // namespace ws::server
