// The CPU's stream: a graph is a list of bound launches, replayed by the thread team.
#pragma once

#include <vector>

#include "graphs/stream.h"
#include "graphs/thread_team.h"

namespace ws {

class CpuStream final : public Stream {
 public:
  explicit CpuStream(int threads) : team_(threads) {}

  int threads() const { return team_.size(); }

  // Runs task(0) ... task(count - 1) on the team, or records them during a capture. `task` must own what it uses.
  void launch(int64_t count, ThreadTeam::Task task);

  bool is_asynchronous() const override { return false; }
  std::unique_ptr<Graph> capture(const std::function<void()>& issue) override;
  bool needs_warm_up() const override { return false; }
  void launch_aten(std::function<void()> calls) override;
  void launch_aten_shares(std::function<void(int share, int shares)> calls) override;

  void upload(void* device, const void* host, size_t bytes) override;
  void download(void* host, const void* device, size_t bytes) override;
  std::shared_ptr<void> host_memory(size_t bytes) override;
  std::unique_ptr<Event> make_event() override;

 private:
  class Recording;

  void copy(void* to, const void* from, size_t bytes) const;

  ThreadTeam team_;
  Recording* recording_ = nullptr;
};

}  // namespace ws
