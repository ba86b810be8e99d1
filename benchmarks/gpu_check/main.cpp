// The engine for scripts/gpu_check, with nothing but the core: gpu_check_engine JOB.json ANSWER.json
// A job names a back end, a model, clips, and runs over them; scripts/gpu/jobs.py describes its fields.
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "csrc/engine/engine.h"
#include "graphs/host_limits.h"
#include "kernels/backend.h"

namespace ws {
namespace {

using nlohmann::json;
using Samples = std::vector<float>;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Raw 16-bit samples.
Samples read_clip(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  Samples samples;
  for (int16_t sample = 0; in.read(reinterpret_cast<char*>(&sample), sizeof(sample));) {
    samples.push_back(static_cast<float>(sample) / 32768);
  }
  if (samples.empty()) throw std::runtime_error("there are no samples in " + file);
  return samples;
}

// Every tensor is a stretch of one seeded pool, since drawing 1.5 billion numbers would take longer than timing them.
Whisper random_model(const std::filesystem::path& folder, Ops& ops, const Plan& plan) {
  constexpr double kDeviation = 0.02;
  const WhisperConfig config = WhisperConfig::load(folder);
  const at::Tensor pool = at::randn({config.vocabulary * config.width}).mul_(kDeviation);
  std::mt19937_64 random;
  const auto source = [&](const std::string& name, at::IntArrayRef shape, bool optional, Precision /*held*/) {
    if (optional) return at::Tensor();
    if (name.ends_with("layer_norm.weight")) return at::ones(shape);
    const int64_t size = c10::multiply_integers(shape);
    return pool.narrow(0, std::uniform_int_distribution<int64_t>(0, pool.numel() - size)(random), size).view(shape);
  };
  return {config, source, ops, plan};
}

// Decodes `count` requests, taking the clips in turn.
std::vector<Result> decode(Engine& engine, const Whisper& model, const std::vector<Samples>& clips, int64_t count) {
  const std::vector<int32_t> prompt = model.config.tokens.prompt("en", Task::kTranscribe);
  std::vector<Result> results(count);
  for (int64_t next = 0; next < count || !engine.idle();) {
    for (; next < count && engine.has_room(); ++next) {
      engine.admit({.id = next, .window = {.samples = clips[next % clips.size()]}, .prompt = prompt});
    }
    for (Result& result : engine.step()) results[result.id] = std::move(result);
  }
  model.ops.stream().synchronize();
  return results;
}

json perform(const json& run, const Whisper& model, DeviceKind device, const std::vector<Samples>& clips) {
  Engine engine(model, {.slots = run.at("batch"),
                        .max_length = run.at("max_length"),
                        .cache = run.at("static_cache") ? CacheKind::kStatic : CacheKind::kDynamic,
                        .graphs = run.at("graphs"),
                        .refill = run.at("static_cache"),
                        .encoder_clips = default_encoder_clips(device, run.at("batch"))});
  json answer;
  std::vector<Result> results;
  for (int pass = 0; pass < run.at("passes"); ++pass) {
    answer["seconds"].push_back(seconds_of([&] { results = decode(engine, model, clips, run.at("clips")); }));
  }
  for (const Result& result : results) {
    if (result.failed) throw std::runtime_error(c10::str("the model computed NaN or infinity for clip ", result.id));
    answer["tokens"].push_back(result.tokens);
    answer["log_probs"].push_back(result.log_prob);
  }
  answer["replays"] = engine.graph_stats().replays;
  answer["capture_seconds"] = engine.graph_stats().capture_seconds;
  answer["peak_bytes"] = peak_memory(device);
  return answer;
}

json answer_job(const json& job) {
  at::manual_seed(0);
  const DeviceKind device = choose_device(job.at("device").get<std::string>()).device;
  json answer;
  Precision precision = default_precision(device);
  answer["default_precision"] = name(precision);
  for (const Precision each : supported_precisions(device)) {
    answer["precisions"].push_back(name(each));
    if (name(each) == job.at("precision").get<std::string>()) precision = each;
  }
  answer["precision"] = name(precision);

  std::optional<Backend> backend;
  answer["start_seconds"] = seconds_of([&] {
    backend.emplace(BackendOptions{.device = device,
                                   .kernels = job.at("fused") ? Kernels::kFused : Kernels::kReference,
                                   .threads = usable_cores(),
                                   .precision = precision});
  });
  answer["kernels"] = backend->ops->name();
  answer["runs"] = json::array();
  if (job.at("runs").empty()) return answer;

  const std::string folder = job.at("model");
  const Whisper model = (job.at("random_weights") ? random_model : Whisper::load)(folder, *backend->ops, precision);
  std::vector<Samples> clips;
  for (const json& file : job.at("clips")) clips.push_back(read_clip(file));
  for (const json& run : job.at("runs")) answer["runs"].push_back(perform(run, model, device, clips));
  return answer;
}

}  // namespace
}  // namespace ws

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: gpu_check_engine JOB.json ANSWER.json");
    const nlohmann::json answer = ws::answer_job(nlohmann::json::parse(std::ifstream(argv[1])));
    std::ofstream(argv[2]) << answer;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
