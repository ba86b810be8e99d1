#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/accumulate.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "models/fail.h"
#include "models/weight_files.h"

namespace ws {
namespace {

constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit

struct MappedTensor {
  std::string what;
  std::filesystem::path file;
  std::vector<int64_t> shape;
  uint64_t begin;
  uint64_t bytes;

  at::Tensor operator()(at::ScalarType dtype) const {
    if (bytes != c10::multiply_integers(shape) * c10::elementSize(dtype)) {
      fail(what, " is damaged: its size does not match its shape");
    }
    const uint64_t lead = begin % sysconf(_SC_PAGESIZE);
    const uint64_t length = lead + bytes;
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    void* mapping =
        mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, static_cast<off_t>(begin - lead));
    const int error = errno;
    close(descriptor);
    if (mapping == MAP_FAILED) throw std::system_error(error, std::generic_category(), "cannot map " + what);
    at::Tensor tensor =
        at::from_blob(static_cast<char*>(mapping) + lead, shape, [=](void*) { munmap(mapping, length); }, dtype);
    if (lead % tensor.element_size() == 0) return tensor;
    at::Tensor aligned = at::empty(shape, dtype);  // early writers did not pad the header
    std::memcpy(aligned.data_ptr(), tensor.data_ptr(), bytes);
    return aligned;
  }
};

}  // namespace

StoredTensors open_safetensors(const std::filesystem::path& file) {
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
  StoredTensors tensors;
  try {
    const auto json = nlohmann::json::parse(header);
    for (const auto& [name, value] : json.items()) {
      if (name == "__metadata__") continue;
      const auto [begin, end] = value.at("data_offsets").get<std::array<uint64_t, 2>>();
      data_size = std::max({data_size, begin, end});
      const std::vector<int64_t> shape = value.at("shape");
      tensors[name] = {file, value.at("dtype"), shape,
                       MappedTensor{name + " in " + file.string(), file, shape, data_start + begin, end - begin}};
    }
  } catch (const nlohmann::json::exception& error) {
    fail(file.string(), " has a damaged header: ", error.what());
  }
  if (data_size > size - data_start) {
    fail(file.string(), " is truncated: it has ", size, " of ", data_start + data_size, " bytes; download it again");
  }
  return tensors;
}

}  // namespace ws
