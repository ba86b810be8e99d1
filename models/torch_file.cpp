// A zip archive with a pickle that describes the tensors, and a record for each storage. LibTorch's own unpickler
// cannot read the OrderedDict that a state dict is.
#include <ATen/ops/empty.h>
#include <caffe2/serialize/inline_container.h>

#include <fstream>
#include <mutex>
#include <sstream>

#include "models/fail.h"
#include "models/pickle.h"
#include "models/weight_files.h"

namespace ws {
namespace {

using Value = PickledValue;

// LibTorch's errors carry a stack trace, and name no file.
template <class Action>
auto naming_errors(const std::filesystem::path& file, const Action& action) {
  try {
    return action();
  } catch (const c10::Error& error) {
    const std::string_view cause = error.what_without_backtrace();
    fail(file.string(), " is truncated or damaged: ", cause.substr(0, std::min(cause.find('\n'), cause.find(". "))));
  } catch (const std::runtime_error& error) {
    fail("cannot load ", file.string(), ": ", error.what());
  }
}

class Archive {
 public:
  explicit Archive(const std::filesystem::path& file) : zip_(file.string()) {}

  bool has(const std::string& name) { return zip_.hasRecord(name); }

  std::string text(const std::string& name) {
    const auto [data, size] = zip_.getRecord(name);
    return {static_cast<const char*>(data.get()), size};
  }

  // The last one is kept, because sharded training leaves many tensors in one storage.
  at::Tensor storage(const std::string& key, at::ScalarType dtype) {
    const std::scoped_lock lock(mutex_);
    if (!last_.defined() || key != last_key_) {
      const std::string name = "data/" + key;
      last_.reset();
      at::Tensor bytes = at::empty({static_cast<int64_t>(zip_.getRecordSize(name))}, at::kByte);
      zip_.getRecord(name, bytes.data_ptr(), bytes.nbytes());
      last_ = std::move(bytes);
      last_key_ = key;
    }
    return last_.view(dtype);
  }

 private:
  caffe2::serialize::PyTorchStreamReader zip_;
  std::mutex mutex_;
  std::string last_key_;
  at::Tensor last_;
};

void require_zip(const std::filesystem::path& file) {
  std::string start(16, '\0');
  if (!std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start))) fail("it is unreadable or cut off");
  if (start.starts_with("PK")) return;
  if (start.starts_with("version ")) fail("it is a Git LFS pointer; run git lfs pull");
  if (start.starts_with('\x80')) fail("it is in the format from before PyTorch 1.6; save it again with torch.save");
  fail("it is not a file that torch.save wrote");
}

const Value& item(const Value& parent, size_t index, Value::Kind kind) {
  if (index >= parent.items.size() || parent.items[index]->kind != kind) fail("a tensor in it is damaged");
  return *parent.items[index];
}

std::vector<int64_t> integers(const Value& sequence) {
  std::vector<int64_t> values(sequence.items.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = item(sequence, i, Value::kInteger).integer;
  return values;
}

// `call` has the arguments (("storage", type, key, device, size), offset, shape, strides, ...).
StoredTensor stored_tensor(const Value& call, const std::filesystem::path& file,
                           const std::shared_ptr<Archive>& archive) {
  const std::map<std::string, std::string> dtypes = {
      {"torch.FloatStorage", "F32"}, {"torch.HalfStorage", "F16"}, {"torch.BFloat16Storage", "BF16"}};
  const Value& storage = item(call, 0, Value::kSequence);
  const std::string& type = item(storage, 1, Value::kName).text;
  const std::vector<int64_t> shape = integers(item(call, 2, Value::kSequence));
  return {
      file, dtypes.contains(type) ? dtypes.at(type) : type, shape,
      [file, archive, shape, key = item(storage, 2, Value::kText).text, offset = item(call, 1, Value::kInteger).integer,
       strides = integers(item(call, 3, Value::kSequence))](at::ScalarType dtype) {
        // as_strided refuses a view that leaves its storage.
        return naming_errors(
            file, [&] { return archive->storage(key, dtype).as_strided(shape, strides, offset).contiguous(); });
      }};
}

std::string transformers_name(const std::string& openai_name) {
  static const std::map<std::string, std::string> parts = {
      {"blocks", "layers"},
      {"positional_embedding", "embed_positions.weight"},
      {"token_embedding", "embed_tokens"},
      {"ln", "layer_norm"},
      {"ln_post", "layer_norm"},
      {"attn", "self_attn"},
      {"attn_ln", "self_attn_layer_norm"},
      {"cross_attn", "encoder_attn"},
      {"cross_attn_ln", "encoder_attn_layer_norm"},
      {"query", "q_proj"},
      {"key", "k_proj"},
      {"value", "v_proj"},
      {"out", "out_proj"},
      {"mlp_ln", "final_layer_norm"},
  };
  std::string name = "model";
  std::istringstream in(openai_name);
  for (std::string part; std::getline(in, part, '.');) {
    // The MLP is a sequence of a layer, GELU and a layer.
    if (part == "mlp" && std::getline(in, part, '.')) part = part == "0" ? "fc1" : "fc2";
    name += "." + (parts.contains(part) ? parts.at(part) : part);
  }
  return name;
}

TorchFile read_index(const std::filesystem::path& file) {
  require_zip(file);
  const auto archive = std::make_shared<Archive>(file);
  if (archive->has("byteorder") && archive->text("byteorder") != "little") fail("it is big-endian");
  const Pickle pickle(archive->text("data.pkl"));
  const Value* dims = pickle.root().find("dims");
  const Value* openai_state = pickle.root().find("model_state_dict");
  const bool is_openai = dims != nullptr && openai_state != nullptr;

  TorchFile contents;
  for (size_t i = 0; is_openai && i < dims->entries.size(); i += 2) {
    contents.dims[dims->entries[i]->text] = dims->entries[i + 1]->integer;
  }
  const auto& entries = (is_openai ? *openai_state : pickle.root()).entries;
  for (size_t i = 0; i < entries.size(); i += 2) {
    const Value* call = entries[i + 1];
    if (call->text.starts_with("torch._utils._rebuild_parameter")) call = &item(*call, 0, Value::kCall);
    if (call->kind != Value::kCall || call->text != "torch._utils._rebuild_tensor_v2") continue;
    const std::string& name = entries[i]->text;
    contents.tensors[is_openai ? transformers_name(name) : name] = stored_tensor(*call, file, archive);
  }
  if (contents.tensors.empty()) fail("it holds neither a state dict nor an openai-whisper checkpoint");
  return contents;
}

}  // namespace

TorchFile open_torch_file(const std::filesystem::path& file) {
  return naming_errors(file, [&] { return read_index(file); });
}

}  // namespace ws
