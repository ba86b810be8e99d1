#include "csrc/eval/measurement.h"

#include <fmt/format.h>

#include "csrc/eval/loaded_model.h"
#include "csrc/eval/loss.h"
#include "csrc/eval/scorer.h"
#include "csrc/eval/stopwatch.h"
#include "csrc/eval/transcripts.h"
#include "csrc/measure/child_process.h"
#include "csrc/measure/output_file.h"
#include "csrc/measure/statistics.h"
#include "csrc/terminal/progress.h"
#include "csrc/transcribe/settings.h"

namespace ws {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, clips, worst, kernels, samples, failed, hit_limit, split, tokens,
                                   audio_seconds, clock_seconds, latency_p50, latency_p95, setup_seconds,
                                   loading_seconds, peak_memory_bytes, peak_device_bytes, captures,
                                   captures_after_setup, replays, capture_seconds, loss_sum, loss_tokens, loss_clips,
                                   loss_seconds)

namespace {

// The encoder is about half of a clip's work, and the clips in the slots are about half way through the rest.
constexpr double kShareUnderWay = 0.75;

nlohmann::ordered_json prediction(const Transcript& transcript) {
  nlohmann::ordered_json line = {{"audio_filepath", transcript.clip.audio_filepath},
                                 {"duration", transcript.duration},
                                 {"text", transcript.clip.text},
                                 {"pred_text", transcript.text},
                                 {"tokens", transcript.tokens},
                                 {"language", transcript.language}};
  if (!transcript.error.empty()) line["error"] = transcript.error;
  return line;
}

// Returns which clips fit one window and were decoded.
std::vector<bool> decode_and_score(const Job& job, WindowEngine& engine, const Recognizer& info,
                                   const std::string& label, const Measurement* first, Measurement& result) {
  std::optional<OutputFile> predictions;
  if (first == nullptr && !job.options.predictions.empty()) predictions.emplace(job.options.predictions);
  const Normalizers normalizers = job.normalizers();
  std::vector<double> latencies;
  std::vector<bool> whole;
  std::optional<Progress> progress(std::in_place, label, job.dataset->size());
  progress->set(0);

  const auto record = [&](const Transcript& transcript) {
    if (predictions) predictions->write(prediction(transcript));
    const std::string& language = first != nullptr ? first->clips[result.samples].language : transcript.language;
    result.clips.push_back(score_clip(normalizers, transcript, language, result.worst));
    ++result.samples;
    whole.push_back(transcript.error.empty() && !transcript.is_long);
    if (!transcript.error.empty()) {
      ++result.failed;
      if (first != nullptr && !transcript.was_read) return;
      progress.reset();
      fmt::print(stderr, "error: {}\n", transcript.error);
      progress.emplace(label, job.dataset->size());
      return;
    }
    result.hit_limit += transcript.hit_limit ? 1 : 0;
    result.split += transcript.is_long ? 1 : 0;
    result.tokens += std::ssize(transcript.tokens);
    result.audio_seconds += transcript.duration;
    latencies.push_back(transcript.latency);
  };
  const auto show = [&](int64_t done, int64_t under_way) {
    progress->set(done, kShareUnderWay * static_cast<double>(under_way));
  };
  const PassTimes times = transcribe_all(job, engine, info, record, show);
  result.clock_seconds = times.clock;
  result.loading_seconds = times.loading;
  result.latency_p50 = percentile(latencies, 0.5);
  result.latency_p95 = percentile(latencies, 0.95);
  return whole;
}

Measurement measure_here(const Job& job, const Side& side, const std::string& label, bool with_loss,
                         const Measurement* first) {
  Measurement result;
  const Stopwatch setup;
  std::optional<ModelInfo> whisper;
  if (!job.ctc) whisper.emplace(job.config, Tokenizer(job.model_folder), job.options.beam_size, false);
  const Recognizer& info = job.ctc ? static_cast<const Recognizer&>(*job.ctc) : *whisper;
  const LoadedModel loaded(job, side);
  std::unique_ptr<WindowEngine> engine = loaded.make_engine(job, side);
  result.setup_seconds = setup.seconds();
  result.kernels = loaded.backend.ops->name();

  const GraphStats& graphs = engine->graph_stats();
  const int64_t setup_captures = graphs.captures;
  warm_up(job, *engine);
  const int64_t warm_up_replays = graphs.replays;
  const std::vector<bool> whole = decode_and_score(job, *engine, info, label, first, result);
  result.captures = graphs.captures;
  result.captures_after_setup = graphs.captures - setup_captures;
  result.capture_seconds = graphs.capture_seconds;
  result.replays = graphs.replays - warm_up_replays;
  result.peak_memory_bytes = peak_memory(DeviceKind::kCpu);
  if (job.device != DeviceKind::kCpu) result.peak_device_bytes = peak_memory(job.device);
  engine.reset();

  if (with_loss && job.ctc) add_ctc_loss(job, side, *loaded.wav2vec2, whole, label + " loss", result);
  if (with_loss && whisper) add_loss(job, side, *loaded.whisper, whisper->tokenizer, whole, label + " loss", result);
  return result;
}

}  // namespace

Measurement measure(const Job& job, const Side& side, const std::string& label, bool with_loss,
                    const Measurement* first) {
  return in_child_process([&] { return measure_here(job, side, label, with_loss, first); });
}

}  // namespace ws
