#include "csrc/server/listener.h"

#include <fmt/format.h>
#include <sys/eventfd.h>

#include <list>
#include <system_error>
#include <thread>

#include "csrc/server/refusal.h"

namespace ws::server {
namespace {

thread_local Exchange* current_exchange = nullptr;

// httplib's pool can leave a connection waiting behind busy threads although it could start another.
class ThreadForEach : public httplib::TaskQueue {
 public:
  explicit ThreadForEach(size_t most) : most_(most) {}

  bool enqueue(std::function<void()> task) override {
    Threads ended;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return running_.size() < most_; });
    ended.swap(ended_);
    const auto entry = running_.emplace(running_.end());
    try {
      *entry = std::jthread([this, entry, task = std::move(task)] {
        task();
        const std::scoped_lock ending(mutex_);
        ended_.splice(ended_.end(), running_, entry);
        changed_.notify_all();
      });
    } catch (const std::system_error&) {
      running_.erase(entry);
      return false;
    }
    return true;
  }

  void shutdown() override {
    Threads ended;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return running_.empty(); });
    ended.swap(ended_);
  }

 private:
  using Threads = std::list<std::jthread>;

  size_t most_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Threads running_;
  Threads ended_;
};

}  // namespace

Listener::Listener(int most_connections, Seconds timeout, std::function<void(const Exchange&)> on_end)
    : timeout_(timeout), on_end_(std::move(on_end)), stop_signal_(eventfd(0, EFD_CLOEXEC)) {
  new_task_queue = [most_connections] { return new ThreadForEach(most_connections); };
  set_tcp_nodelay(true);
  set_keep_alive_timeout(static_cast<time_t>(timeout.count()));
  set_payload_max_length(std::numeric_limits<size_t>::max());  // the handlers and the Connection limit it
  // httplib's default, SO_REUSEPORT, would let a second server silently take half of the clients.
  set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  set_post_routing_handler([](const httplib::Request&, const httplib::Response& response) {
    exchange().status = response.status;
    if (response.status >= 400) exchange().connection.stop_reading();
  });
}

Listener::~Listener() {
  if (svr_sock_ != INVALID_SOCKET) ::close(svr_sock_);
  ::close(stop_signal_);
}

int Listener::bind(const std::string& host, int port) {
  errno = 0;
  const int bound = port == 0 ? bind_to_any_port(host) : bind_to_port(host, port) ? port : -1;
  if (bound >= 0 && ::listen(svr_sock_, SOMAXCONN) == 0) return bound;  // httplib's backlog is 5
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), fmt::format("cannot listen on {}, port {}", host, port));
}

void Listener::close() {
  stop();
  eventfd_write(stop_signal_, 1);
}

Exchange& Listener::exchange() { return *current_exchange; }

bool Listener::process_and_close_socket(socket_t socket) {
  Connection connection(socket, stop_signal_, timeout_);
  for (bool is_last = false; !is_last && connection.await_request();) {
    const auto start = std::chrono::steady_clock::now();
    Exchange served{connection};
    current_exchange = &served;
    try {
      if (!process_request(connection, "", 0, "", 0, false, is_last, nullptr)) {
        is_last = true;
        if (served.status == 200) served.status = kClientLeft;
      }
    } catch (const std::exception& error) {  // such as from a stream, whose status has gone out
      is_last = true;
      served.status = 500;
      served.fault = error.what();
    }
    current_exchange = nullptr;
    served.duration = std::chrono::steady_clock::now() - start;
    if (served.status != 0) on_end_(served);
    is_last = is_last || svr_sock_ == INVALID_SOCKET;
  }
  return true;
}

}  // namespace ws::server
