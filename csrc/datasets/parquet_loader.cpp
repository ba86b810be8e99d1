#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "csrc/datasets/parquet.h"

namespace ws::datasets {

Dataset::Contents open_parquet(const std::vector<std::filesystem::path>& shards, const ReadOptions& options) {
  void* module = dlopen(WS_PARQUET_MODULE, RTLD_LAZY);  // never closed: the contents hold its code
  void* entry = module == nullptr ? nullptr : dlsym(module, "ws_open_parquet");
  if (entry == nullptr) throw std::runtime_error(std::string("cannot load the Parquet reader: ") + dlerror());
  Dataset::Contents contents;
  reinterpret_cast<decltype(&ws_open_parquet)>(entry)(shards, options, contents);
  return contents;
}

}  // namespace ws::datasets
