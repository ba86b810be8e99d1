// A Whisper of a few hundred thousand seeded random weights with a window of 2.6 s, for quick property tests.
#pragma once

#include <map>
#include <random>

#include "csrc/engine/drive.h"
#include "csrc/engine/engine.h"

namespace ws::test {

inline WhisperConfig toy_config() {
  return {.mels = 80,
          .width = 128,
          .encoder_layers = 2,
          .encoder_hidden = 256,
          .decoder_layers = 2,
          .decoder_hidden = 256,
          .audio_frames = 130,
          .text_positions = 80,
          .vocabulary = 41,
          .tokens = {.start = 34,
                     .end = 33,
                     .no_timestamps = 40,
                     .transcribe = 39,
                     .translate = 38,
                     .languages = {{"en", 35}, {"de", 36}, {"hi", 37}},
                     .suppressed = {1, 34, 35, 36, 37, 38, 39, 40},
                     .suppressed_at_start = {33}}};
}

// With 24 timestamps after <|notimestamps|>, and alignment heads.
inline WhisperConfig timed_toy_config() {
  WhisperConfig config = toy_config();
  config.vocabulary += 24;
  config.alignment_heads = {{0, 1}, {1, 0}, {1, 1}};
  return config;
}

// Makes each tensor when it is first asked for, and keeps it.
class ToyWeights {
 public:
  ToyWeights() = default;
  // A model that is seldom sure, and does not favour the token that it was fed, so that beams have a choice.
  explicit ToyWeights(WhisperConfig config) : config_(std::move(config)), unsure_(true) {}

  at::Tensor operator()(const std::string& name, at::IntArrayRef shape, bool /*optional*/, Precision /*held*/) {
    at::Tensor& tensor = tensors[name];
    if (tensor.defined()) return tensor;
    tensor = allocate(shape, at::kFloat);
    std::generate_n(tensor.data_ptr<float>(), tensor.numel(),
                    [&] { return std::normal_distribution<float>()(random_); });
    if (unsure_ && name.ends_with("decoder.layer_norm.weight")) return tensor.mul_(0.2);
    if (name.ends_with("norm.weight")) return tensor.mul_(0.1).add_(1);
    if (name.ends_with("bias")) return tensor.mul_(0.1);
    if (name.find("embed") != std::string::npos) return tensor;
    return tensor.mul_(2 / std::sqrt(static_cast<double>(tensor[0].numel())));
  }

  Whisper model(Ops& ops, const Plan& plan) { return {config_, std::ref(*this), ops, plan}; }

  std::map<std::string, at::Tensor> tensors;

 private:
  WhisperConfig config_ = toy_config();
  bool unsure_ = false;
  std::mt19937 random_{5};
};

// Tones in noise, of many lengths, none and a full window among them.
inline std::vector<std::vector<float>> toy_clips(int count, int64_t window = toy_config().window_samples()) {
  std::mt19937 random(11);
  std::vector<std::vector<float>> clips;
  for (int i = 0; i < count; ++i) {
    auto& clip = clips.emplace_back(i == 1 ? 0 : i == 2 ? window : random() % window);
    const float pitch = std::uniform_real_distribution<float>(0.02F, 2)(random);
    std::normal_distribution<float> noise(0, 0.002F * static_cast<float>(1 + i));
    for (size_t t = 0; t < clip.size(); ++t) clip[t] = 0.3F * std::sin(pitch * static_cast<float>(t)) + noise(random);
  }
  return clips;
}

inline constexpr int32_t kToyBeams = 3;

// A request for each clip, of every kind in turn, for timed_toy_config(). None needs more than 20 tokens.
inline std::vector<Request> toy_requests(const std::vector<std::vector<float>>& clips) {
  const Decoding kinds[] = {
      {},
      {.timestamps = true, .max_initial_timestamp = 4, .beams = kToyBeams, .hypotheses = 2},
      {.min_length = 9, .repetition_penalty = 1.4F},
      {.timestamps = true, .temperature = 0.8F, .beams = kToyBeams, .hypotheses = kToyBeams},
      {.repetition_penalty = 1.2F,
       .beams = 2,
       .dialect = Dialect::kTransformers,
       .length_penalty = 0.5F,
       .hypotheses = 2},
      {.suppressed = std::vector<int32_t>{2, 3}, .suppress_blank = false, .languages = {35, 37}, .timestamps = true},
      {.beams = kToyBeams, .patience = 2, .length_penalty = 1.0F},
      {.temperature = 1},
  };
  std::vector<Request> requests;
  for (int32_t i = 0; i < std::ssize(clips); ++i) {
    Request request{
        .window = {.samples = clips[i]}, .prompt = std::vector<int32_t>(i % 5, i % 33), .no_speech = i % 2 == 0};
    request.prompt.insert(request.prompt.end(), {34, i % 3 == 0 ? kDetectLanguage : 36, 39});
    request.decoding = kinds[i % std::size(kinds)];
    request.decoding.max_length = 20 - i % 7;
    request.decoding.key.window = i;
    if (i % 9 == 7) request.forced = {7, 8, 9, 10, 11, 12, 13, i % 33, 33};
    request.logits = !request.forced.empty();
    requests.push_back(request);
  }
  return requests;
}

// Keeps the slots full, and returns the results in the order of the requests. Every window is handed over in the same
// buffer, so an engine that read one late would read the next.
inline std::vector<Result> run_all(Engine& engine, std::vector<Request> requests) {
  std::vector<Result> results(requests.size());
  std::vector<float> samples;
  size_t next = 0;
  drive(
      engine,
      [&]() -> std::optional<Request> {
        if (next == requests.size()) return std::nullopt;
        Request& request = requests[next];
        request.id = static_cast<int64_t>(next++);
        std::ranges::fill(samples, NAN);
        samples.assign(request.window.samples.begin(), request.window.samples.end());
        request.window.samples = samples;
        return request;
      },
      [&](Result result) { results[result.id] = std::move(result); });
  return results;
}

}  // namespace ws::test
