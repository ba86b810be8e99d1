#include "graphs/cpu_stream.h"

#include <cstring>
#include <stdexcept>
#include <utility>

namespace ws {
namespace {

// A launch returns when its work is done, so there is never anything to wait for.
class PastEvent final : public Event {
 public:
  void record() override {}
  void wait() override {}
};

}  // namespace

class CpuStream::Recording final : public Graph {
 public:
  explicit Recording(ThreadTeam& team) : team_(team) {}

  void add(int64_t count, ThreadTeam::Task task) { launches_.emplace_back(count, std::move(task)); }

  void replay() override {
    for (const auto& [count, task] : launches_) team_.run(count, task);
  }

 private:
  ThreadTeam& team_;
  std::vector<std::pair<int64_t, ThreadTeam::Task>> launches_;
};

void CpuStream::launch(int64_t count, ThreadTeam::Task task) {
  if (recording_ != nullptr) {
    recording_->add(count, std::move(task));
  } else {
    team_.run(count, task);
  }
}

// A launch of one task runs on the calling thread, where ATen's own threads and exceptions are at home.
void CpuStream::launch_aten(std::function<void()> calls) {
  launch(1, [calls = std::move(calls)](int64_t) { calls(); });
}

void CpuStream::launch_aten_shares(std::function<void(int, int)> calls) {
  launch(threads(), [calls = std::move(calls), shares = threads()](int64_t i) { calls(static_cast<int>(i), shares); });
}

std::unique_ptr<Graph> CpuStream::capture(const std::function<void()>& issue) {
  auto graph = std::make_unique<Recording>(team_);
  recording_ = graph.get();
  try {
    issue();
  } catch (...) {
    recording_ = nullptr;
    throw;
  }
  recording_ = nullptr;
  return graph;
}

void CpuStream::copy(void* to, const void* from, size_t bytes) const {
  if (recording_ != nullptr) throw std::logic_error("a copy to or from the host cannot be captured");
  if (bytes > 0) std::memcpy(to, from, bytes);
}

void CpuStream::upload(void* device, const void* host, size_t bytes) { copy(device, host, bytes); }

void CpuStream::download(void* host, const void* device, size_t bytes) { copy(host, device, bytes); }

std::shared_ptr<void> CpuStream::host_memory(size_t bytes) {
  const auto memory = std::make_shared<std::vector<std::byte>>(bytes);
  return {memory, memory->data()};
}

std::unique_ptr<Event> CpuStream::make_event() { return std::make_unique<PastEvent>(); }

}  // namespace ws
