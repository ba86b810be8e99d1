#include "kernels/aten_threads.h"

#include <ATen/Parallel.h>

#include <future>
#include <mutex>

namespace ws {

// at::set_num_threads() sets both the caller's count and the one that new threads start with. Only a new thread can
// read or set the second alone.
void set_aten_threads(int count) {
  if (at::get_num_threads() == count) return;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const int for_new_threads = std::async(std::launch::async, at::get_num_threads).get();
  at::set_num_threads(count);
  std::async(std::launch::async, at::set_num_threads, for_new_threads).get();
}

}  // namespace ws
