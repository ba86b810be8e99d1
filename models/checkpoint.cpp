#include "models/checkpoint.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/accumulate.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <set>
#include <system_error>

#include "models/json_file.h"

namespace ws {
namespace {

constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw std::runtime_error(c10::str(parts...));
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder) : folder_(folder) {
  const auto single = folder / "model.safetensors";
  const auto index = folder / "model.safetensors.index.json";
  if (exists(single)) {
    add_file(single);
  } else if (exists(index)) {
    const auto shards = parse_json_file(index, [](const nlohmann::json& json) {
      std::set<std::string> names;
      for (const auto& name : json.at("weight_map")) names.insert(name.get<std::string>());
      return names;
    });
    for (const std::string& shard : shards) add_file(folder / shard);
  } else {
    fail(folder.string(), " has neither model.safetensors nor model.safetensors.index.json");
  }
}

void Checkpoint::add_file(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) fail("cannot read ", file.string());
  const uint64_t size = file_size(file);
  uint64_t header_size = 0;
  if (!in.read(reinterpret_cast<char*>(&header_size), sizeof(header_size))) fail(file.string(), " is truncated");
  if (header_size > kMaxHeaderBytes) {
    fail(file.string(), " is not a safetensors file",
         size < 1024 ? "; if it is a Git LFS pointer, run git lfs pull" : "");
  }
  std::string header(header_size, '\0');
  if (!in.read(header.data(), std::ssize(header))) fail(file.string(), " is truncated inside its header");

  const uint64_t data_start = sizeof(header_size) + header_size;
  uint64_t data_size = 0;
  try {
    const auto json = nlohmann::json::parse(header);
    for (const auto& [name, value] : json.items()) {
      if (name == "__metadata__") continue;
      const auto [begin, end] = value.at("data_offsets").get<std::array<uint64_t, 2>>();
      data_size = std::max({data_size, begin, end});
      entries_[name] = {file, value.at("dtype"), value.at("shape"), data_start + begin, data_start + end};
    }
  } catch (const nlohmann::json::exception& error) {
    fail(file.string(), " has a damaged header: ", error.what());
  }
  if (data_size > size - data_start) {
    fail(file.string(), " is truncated: it has ", size, " of ", data_start + data_size, " bytes; download it again");
  }
}

std::vector<std::filesystem::path> Checkpoint::files() const {
  std::set<std::filesystem::path> files;
  for (const auto& [name, entry] : entries_) files.insert(entry.file);
  return {files.begin(), files.end()};
}

at::Tensor Checkpoint::read(const std::string& name, at::IntArrayRef expected_shape) const {
  if (!contains(name)) fail("the checkpoint in ", folder_.string(), " lacks the tensor ", name);
  const Entry& entry = entries_.at(name);
  const std::string what = name + " in " + entry.file.string();
  const std::map<std::string, at::ScalarType> dtypes = {
      {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}};
  if (!dtypes.contains(entry.dtype)) fail(what, " is ", entry.dtype, ", but only F32, F16 and BF16 can be read");
  if (entry.shape != expected_shape) {
    fail(what, " has shape ", at::IntArrayRef(entry.shape), ", but config.json implies ", expected_shape);
  }
  const at::ScalarType dtype = dtypes.at(entry.dtype);
  const uint64_t bytes = c10::multiply_integers(entry.shape) * c10::elementSize(dtype);
  if (entry.end - entry.begin != bytes) fail(what, " is damaged: its size does not match its shape");

  const uint64_t lead = entry.begin % sysconf(_SC_PAGESIZE);
  const int descriptor = open(entry.file.c_str(), O_RDONLY | O_CLOEXEC);
  void* mapping = mmap(nullptr, lead + bytes, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor,
                       static_cast<off_t>(entry.begin - lead));
  const int error = errno;
  close(descriptor);
  if (mapping == MAP_FAILED) throw std::system_error(error, std::generic_category(), "cannot map " + what);
  at::Tensor tensor = at::from_blob(
      static_cast<char*>(mapping) + lead, entry.shape, [=](void*) { munmap(mapping, lead + bytes); }, dtype);
  if (lead % tensor.element_size() == 0) return tensor;
  at::Tensor aligned = at::empty(entry.shape, dtype);  // early writers did not pad the header
  std::memcpy(aligned.data_ptr(), tensor.data_ptr(), bytes);
  return aligned;
}

}  // namespace ws
