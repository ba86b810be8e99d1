// The encoder, the step and wav2vec2, whole and op by op, with the operands of a real checkpoint on real speech.
// Names are SCENE/PRECISION/OP. `ceiling` is the share of the time that this machine would need at its measured peaks.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <chrono>

#include "benchmarks/ceilings.h"
#include "benchmarks/recorder.h"
#include "csrc/audio/decode.h"
#include "csrc/datasets/demo.h"
#include "csrc/engine/ctc_engine.h"
#include "csrc/engine/engine.h"
#include "csrc/hub/hub.h"
#include "csrc/plan/load.h"
#include "graphs/host_limits.h"

namespace ws::bench {
namespace {

constexpr int64_t kPosition = 40;  // of the step that is timed

struct Scene {
  std::string precision;  // or "auto"
  int64_t seconds = 0;    // of audio in each window
  int64_t slots = 0;      // none: the encoder
  int32_t beams = 1;
  bool wav2vec2 = false;
  bool operator==(const Scene&) const = default;
};

Ops& fused_ops() {
  static const Backend backend({.threads = usable_cores()});
  return *backend.ops;
}

// The model that `variable` names, or else `usual`, and its plan.
std::pair<std::filesystem::path, Plan> choose(const char* variable, const char* usual, const std::string& precision) {
  const char* wanted = std::getenv(variable);
  const auto folder = fetch_model(wanted != nullptr ? wanted : usual);
  PlanOptions options;
  if (const auto* named = std::ranges::find(kPrecisionNames, precision); named != kPrecisionNames.end()) {
    options.precision = static_cast<Precision>(named - kPrecisionNames.begin());
  }
  return {folder, choose_plan(folder, DeviceKind::kCpu, usable_cores(), options).plan};
}

std::vector<Call> whisper_calls(Recorder& recorder, const Scene& scene, std::span<const float> samples) {
  const auto [folder, plan] = choose("WHISPER_STATIC_MODEL", "openai/whisper-small", scene.precision);
  const Whisper model = load_model(folder, recorder, plan);
  const Request request{.window = {.samples = samples},
                        .prompt = model.config.tokens.prompt("en", Task::kTranscribe),
                        .decoding = {.min_length = 2 * kPosition, .beams = scene.beams}};
  Engine engine(model, {.slots = std::max<int64_t>(scene.slots, 1), .graphs = false, .beams = scene.beams});
  std::vector<Call> calls;
  while (engine.has_room()) calls = recorder.record([&] { engine.admit(request); });
  for (int64_t i = 0; scene.slots > 0 && i < kPosition; ++i) calls = recorder.record([&] { engine.step(); });
  return calls;
}

std::vector<Call> wav2vec2_calls(Recorder& recorder, const Scene& scene, std::span<const float> samples) {
  const auto [folder, plan] = choose("WHISPER_STATIC_CTC_MODEL", "facebook/wav2vec2-base-960h", scene.precision);
  const Wav2Vec2 model = load_wav2vec2(folder, recorder, plan);
  CtcEngine engine(model, {.graphs = false});
  return recorder.record([&] { engine.logits(std::span(&samples, 1)); });
}

// Only the last scene is kept, since its calls hold a whole engine's memory.
const std::vector<Call>& calls_of(const Scene& scene) {
  static Recorder recorder(fused_ops());
  static Scene last;
  static std::vector<Call> calls;
  if (std::exchange(last, scene) == scene) return calls;
  calls.clear();
  std::vector<float> samples;
  for (const auto& clip : built_in_speech()) samples.insert(samples.end(), clip.begin(), clip.end());
  samples.resize(scene.seconds * kWhisperSampleRate);
  calls = (scene.wav2vec2 ? wav2vec2_calls : whisper_calls)(recorder, scene, samples);
  return calls;
}

void replay(benchmark::State& state, const Scene& scene, const std::string& op) {
  double operations = 0;
  double bytes = 0;
  double least_seconds = 0;
  double compute_seconds = 0;
  std::vector<Call> calls = calls_of(scene);
  std::erase_if(calls, [&](const Call& call) { return op != "all" && call.op != op; });
  for (const Call& call : calls) {
    const double computing = static_cast<double>(call.operations) / peak_operations(call.operands);
    operations += static_cast<double>(call.operations);
    bytes += static_cast<double>(call.bytes);
    compute_seconds += computing;
    least_seconds += std::max(computing, static_cast<double>(call.bytes) / peak_bandwidth());
  }
  const auto graph = fused_ops().stream().capture([&] {
    for (const Call& call : calls) call.issue();
  });
  graph->replay();
  const auto start = std::chrono::steady_clock::now();
  for ([[maybe_unused]] const auto& iteration : state) graph->replay();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
                         static_cast<double>(state.iterations());
  state.counters = {{"GOP/s", operations / seconds / 1e9},
                    {"peak_GOP/s", operations > 0 ? operations / compute_seconds / 1e9 : 0},
                    {"GB/s", bytes / seconds / 1e9},
                    {"peak_GB/s", peak_bandwidth() / 1e9},
                    {"ceiling", least_seconds / seconds}};
}

void add(const std::string& name, const Scene& scene, const std::vector<std::string>& ops) {
  for (const std::string& op : ops) {
    benchmark::RegisterBenchmark(fmt::format("{}/{}/{}", name, scene.precision, op), replay, scene, op)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
}

// Opus at 24 kHz, decoded and resampled on one core. Its only ceiling is the codec's own speed.
void audio_decoding(benchmark::State& state) {
  const auto file = std::ranges::find(datasets::demo_files(), "16.opus", &datasets::EmbeddedFile::name);
  size_t samples = 0;
  for ([[maybe_unused]] const auto& iteration : state) {
    samples += decode_audio(std::as_bytes(std::span(file->bytes)), file->name).size();
  }
  state.SetBytesProcessed(static_cast<int64_t>(samples * sizeof(float)));
  state.counters["audio_s"] = {static_cast<double>(samples) / kWhisperSampleRate, benchmark::Counter::kIsRate};
}
BENCHMARK(audio_decoding)->Unit(benchmark::kMillisecond);

void add_scenes() {
  const std::vector<std::string> encoder = {"all",        "mel", "conv_gelu", "embed", "linear", "encoder_attention",
                                            "store_cross"};
  const std::vector<std::string> step = {"all",          "plan_rows", "linear", "self_attention", "cross_attention",
                                         "choose_tokens"};
  const std::vector<std::string> wav2vec2 = {"all",        "waveform_conv", "position_conv",
                                             "layer_norm", "linear",        "encoder_attention"};
  for (const std::string precision : {"auto", "bf16", "fp32"}) {
    for (const int64_t seconds : {5, 30}) {
      add(fmt::format("wav2vec2_{}s", seconds), {.precision = precision, .seconds = seconds, .wav2vec2 = true},
          wav2vec2);
    }
    add("encoder_5s", {precision, 5}, encoder);
    add("encoder_30s", {precision, 30}, encoder);
    for (int64_t slots = 1; slots <= 32; slots *= 2) add(fmt::format("step_{}", slots), {precision, 5, slots}, step);
    for (const int64_t slots : {1, 8}) add(fmt::format("step_{}x5_beams_30s", slots), {precision, 30, slots, 5}, step);
  }
}

}  // namespace
}  // namespace ws::bench

int main(int argc, char** argv) {
  try {
    ws::bench::add_scenes();
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
