#include "csrc/plan/cache.h"

#include <ATen/ops/arange.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "csrc/plan/balance.h"
#include "csrc/plan/tensor_file.h"
#include "models/mel_filters.h"

namespace ws {
namespace {

namespace fs = std::filesystem;

// Raise it when the order or the meaning of an entry's tensors changes.
constexpr int kCacheFormat = 4;

void add_tensors(std::vector<at::Tensor*>& all, Weight& weight) {
  all.insert(all.end(), {&weight.values, &weight.bias, &weight.scales, &weight.sums, &weight.fp32_bias});
}

std::string weights_subject(Ops& ops, const Plan& plan) {
  return fmt::format("{} {} {}", ops.name(), name(plan.precision), plan.unquantized);
}

// What the back end makes of a sample, so that a change to its layout or rounding makes every entry stale.
std::string packing_version(Ops& ops, const Plan& plan) {
  const at::Tensor sample = at::arange(32 * kRotation, at::kFloat).square().remainder(251).view({32, kRotation});
  std::string version;
  for (const Precision precision : {plan.precision, ops.float_precision(plan.precision)}) {
    Weight weight = ops.pack_linear(sample, sample.select(1, 1), precision);
    std::vector<at::Tensor*> tensors;
    add_tensors(tensors, weight);
    for (const at::Tensor* tensor : tensors) {
      if (!tensor->defined()) continue;
      const at::Tensor bytes = tensor->cpu().contiguous();
      version += digest({static_cast<const char*>(bytes.data_ptr()), bytes.nbytes()});
    }
  }
  return version;
}

void write_entry(const fs::path& file, const nlohmann::json& header, const std::vector<at::Tensor*>& tensors) {
  try {
    if (file.empty()) throw std::runtime_error("neither XDG_CACHE_HOME nor HOME names a folder for the cache");
    write_tensor_file(file, header, tensors);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warning: {}, so this work will be done at every start\n", error.what());
  }
}

}  // namespace

// All that the file holds of a model, in a fixed order.
struct ModelCache::Contents {
  // The mel filters are made anew.
  explicit Contents(WhisperWeights& model)
      : tensors{&model.token_embeddings, &model.audio_positions, &model.text_positions} {
    add(model.conv1, model.conv2, model.encoder_norm, model.decoder_norm);
    for (const auto& [product, weight] : model.products()) add(*weight);
    for (auto& layer : model.encoder) add(layer.attention.norm, layer.mlp.norm);
    for (auto& layer : model.decoder) add(layer.self_attention.norm, layer.cross_attention.norm, layer.mlp.norm);
  }

  explicit Contents(Wav2Vec2Weights& model)
      : tensors{&model.waveform_filters}, rewriting(fmt::format("balance {}", kBalanceVersion)) {
    add(model.positions, model.head, model.final_norm);
    for (const auto& [name, product] : model.products()) add(static_cast<Weight&>(*product), product->input);
    for (Norm& norm : model.convolution_norms) add(norm);
    for (auto& layer : model.layers) add(layer.attention.norm, layer.mlp.norm);
  }

  void add(Weight& weight) { add_tensors(tensors, *weights.emplace_back(&weight)); }
  void add(Norm& norm) { tensors.insert(tensors.end(), {&norm.gain, &norm.bias}); }
  void add(auto&... parts) { (add(parts), ...); }

  std::vector<Weight*> weights;
  std::vector<at::Tensor*> tensors;
  std::string rewriting;  // what was done to the checkpoint's tensors before they were packed
};

std::string digest(std::string_view bytes) { return fmt::format("{:016x}", checksum(bytes)); }

ModelCache::ModelCache(const fs::path& model_folder, const fs::path& cache_folder) {
  if (!cache_folder.empty()) folder_ = cache_folder / "models" / digest(canonical(model_folder).string());
  std::set<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(model_folder)) {
    const std::set<fs::path> kinds = {".safetensors", ".bin", ".pt"};
    if (kinds.contains(file.extension()) || file.filename().string().ends_with("config.json")) files.insert(file);
  }
  // The time of the last change of status, unlike that of modification, cannot be carried over by a copy.
  for (const fs::path& file : files) {
    struct stat status{};
    stat(file.c_str(), &status);
    version_ += fmt::format("{} {} {}.{}\n", file.filename().string(), status.st_size, status.st_ctim.tv_sec,
                            status.st_ctim.tv_nsec);
  }
  version_ = fmt::format("{} {}", kCacheFormat, digest(version_));
}

// It only saves work, so a folder that cannot be locked is no fault.
std::shared_ptr<void> ModelCache::lock() const {
  std::error_code ignored;
  create_directories(folder_, ignored);
  const int descriptor = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fmt::print(stderr, "Waiting for another process that is preparing this checkpoint\n");
    flock(descriptor, LOCK_EX);
  }
  return {nullptr, [descriptor](void*) { close(descriptor); }};
}

fs::path ModelCache::entry(const std::string& subject, const char* extension) const {
  return folder_.empty() ? folder_ : folder_ / (digest(subject) + extension);
}

std::optional<CheckedPlan> ModelCache::read_plan(const std::string& question) const {
  const auto header = read_tensor_file(entry(question, ".plan"), version_ + question, {}, at::kCPU);
  return header ? std::optional(plan_from_json(header->at("plan"))) : std::nullopt;
}

void ModelCache::write_plan(const std::string& question, const CheckedPlan& checked) const {
  write_entry(entry(question, ".plan"), {{"key", version_ + question}, {"plan", plan_to_json(checked)}}, {});
}

bool ModelCache::read(const Contents& contents, Ops& ops, const Plan& plan) const {
  const std::string subject = weights_subject(ops, plan);
  const auto header =
      read_tensor_file(entry(subject, ".weights"), version_ + subject + packing_version(ops, plan) + contents.rewriting,
                       contents.tensors, ops.device());
  if (!header) return false;
  for (size_t i = 0; Weight* weight : contents.weights) {
    std::tie(weight->inputs, weight->outputs, weight->precision, weight->groups) =
        header->at("weights").at(i++).get<std::tuple<int64_t, int64_t, Precision, int64_t>>();
  }
  return true;
}

void ModelCache::write(const Contents& contents, Ops& ops, const Plan& plan) const {
  const std::string subject = weights_subject(ops, plan);
  nlohmann::json header = {{"key", version_ + subject + packing_version(ops, plan) + contents.rewriting}};
  for (const Weight* weight : contents.weights) {
    header["weights"].push_back({weight->inputs, weight->outputs, weight->precision, weight->groups});
  }
  write_entry(entry(subject, ".weights"), header, contents.tensors);
}

std::optional<WhisperWeights> ModelCache::read_weights(const WhisperConfig& config, Ops& ops, const Plan& plan) const {
  WhisperWeights model;
  model.encoder.resize(config.encoder_layers);
  model.decoder.resize(config.decoder_layers);
  if (!read(Contents(model), ops, plan)) return std::nullopt;
  model.mel_filters = ops.pack_mel(mel_filter_bank(config.mels));
  return model;
}

std::optional<Wav2Vec2Weights> ModelCache::read_weights(const Wav2Vec2Config& config, Ops& ops,
                                                        const Plan& plan) const {
  Wav2Vec2Weights model(config);
  return read(Contents(model), ops, plan) ? std::optional(std::move(model)) : std::nullopt;
}

void ModelCache::write_weights(Whisper model) const { write(Contents(model), model.ops, model.plan); }

void ModelCache::write_weights(Wav2Vec2 model) const { write(Contents(model), model.ops, model.plan); }

}  // namespace ws
