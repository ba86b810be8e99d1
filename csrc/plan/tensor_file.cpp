#include "csrc/plan/tensor_file.h"

#include <fcntl.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>

#include "csrc/output/atomic_file.h"
#include "graphs/host_limits.h"
#include "graphs/thread_team.h"
#include "kernels/memory.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kAlignment = 256;
constexpr int64_t kChunk = int64_t{512} << 10;  // is checked while the second-level cache still has it
constexpr int64_t kChunksPerTask = 8;           // whole huge pages, so that no two threads clear the same one
constexpr int kMostReaders = 8;

struct Trailer {
  uint64_t header_size = 0;
  uint64_t header_checksum = 0;
};

std::string_view bytes_of(const Trailer& trailer) { return {reinterpret_cast<const char*>(&trailer), sizeof(trailer)}; }

bool read_at(int descriptor, void* to, int64_t bytes, int64_t offset) {
  return pread(descriptor, to, bytes, offset) == bytes;
}

// Reading into huge pages beats mapping the file, whose small pages every step would have to walk.
bool read_chunks(int descriptor, const at::Tensor& data, const std::vector<uint64_t>& checksums) {
  std::atomic<bool> whole = true;
  const int64_t tasks = (std::ssize(checksums) + kChunksPerTask - 1) / kChunksPerTask;
  if (tasks == 0) return true;
  ThreadTeam(std::min(usable_cores(), kMostReaders)).run(tasks, [&](int64_t task) {
    for (int64_t i = task * kChunksPerTask; i < std::min((task + 1) * kChunksPerTask, std::ssize(checksums)); ++i) {
      char* chunk = static_cast<char*>(data.data_ptr()) + i * kChunk;
      const int64_t size = std::min(kChunk, data.numel() - i * kChunk);
      if (!read_at(descriptor, chunk, size, i * kChunk) ||
          checksum({chunk, static_cast<size_t>(size)}) != checksums[i]) {
        whole = false;
      }
    }
  });
  return whole;
}

}  // namespace

uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void write_tensor_file(const fs::path& file, nlohmann::json header, const std::vector<at::Tensor*>& tensors) {
  output::AtomicFile draft(file);
  header["tensors"] = header["checksums"] = nlohmann::json::array();
  std::string chunk;
  const auto flush = [&] {
    header["checksums"].push_back(checksum(chunk));
    draft.write(chunk);
    chunk.clear();
  };
  for (const at::Tensor* tensor : tensors) {
    auto& entry = header["tensors"].emplace_back();
    if (!tensor->defined()) continue;
    TORCH_CHECK(tensor->is_non_overlapping_and_dense());
    const at::Tensor host = tensor->cpu();
    entry = {std::ssize(header["checksums"]) * kChunk + std::ssize(chunk), host.scalar_type(), host.sizes().vec(),
             host.strides().vec()};
    for (std::string_view rest(static_cast<const char*>(host.data_ptr()), host.nbytes()); !rest.empty();) {
      const size_t size = std::min(rest.size(), kChunk - chunk.size());
      chunk += rest.substr(0, size);
      rest.remove_prefix(size);
      chunk.resize((chunk.size() + kAlignment - 1) / kAlignment * kAlignment);
      if (std::ssize(chunk) == kChunk) flush();
    }
  }
  if (!chunk.empty()) flush();
  const std::string text = header.dump();
  draft.write(text);
  draft.write(bytes_of({text.size(), checksum(text)}));
  draft.publish();
}

std::optional<nlohmann::json> read_tensor_file(const fs::path& file, const std::string& key,
                                               const std::vector<at::Tensor*>& tensors, at::Device device) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!stream) return std::nullopt;
  const int descriptor = fileno(stream.get());
  const int64_t header_end = lseek(descriptor, 0, SEEK_END) - static_cast<int64_t>(sizeof(Trailer));
  Trailer trailer;
  if (!read_at(descriptor, &trailer, sizeof(trailer), header_end)) return std::nullopt;
  if (trailer.header_size > std::min<uint64_t>(header_end, uint64_t{64} << 20)) return std::nullopt;
  std::string text(trailer.header_size, '\0');
  const int64_t data_size = header_end - std::ssize(text);
  if (!read_at(descriptor, text.data(), std::ssize(text), data_size) || checksum(text) != trailer.header_checksum) {
    return std::nullopt;
  }
  nlohmann::json header = nlohmann::json::parse(text);
  const std::vector<uint64_t> checksums = header.at("checksums");
  if (header.at("key") != key || header.at("tensors").size() != tensors.size() ||
      std::ssize(checksums) != (data_size + kChunk - 1) / kChunk) {
    return std::nullopt;
  }
  at::Tensor data = allocate({data_size}, at::kByte);
  if (!read_chunks(descriptor, data, checksums)) return std::nullopt;
  data = data.to(device);
  for (size_t i = 0; i < tensors.size(); ++i) {
    const nlohmann::json& entry = header["tensors"][i];
    if (entry.is_null()) continue;
    const auto [offset, dtype, sizes, strides] =
        entry.get<std::tuple<int64_t, at::ScalarType, std::vector<int64_t>, std::vector<int64_t>>>();
    *tensors[i] = data.slice(0, offset).view(dtype).as_strided(sizes, strides);
  }
  return header;
}

}  // namespace ws
