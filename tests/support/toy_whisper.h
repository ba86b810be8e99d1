// A Whisper of a few hundred thousand seeded random weights with a window of 2.6 s, for quick property tests.
#pragma once

#include <map>
#include <random>

#include "csrc/engine/drive.h"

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

// Makes each tensor when it is first asked for, and keeps it.
class ToyWeights {
 public:
  at::Tensor operator()(const std::string& name, at::IntArrayRef shape, bool /*optional*/) {
    at::Tensor& tensor = tensors[name];
    if (tensor.defined()) return tensor;
    tensor = allocate(shape, at::kFloat);
    std::generate_n(tensor.data_ptr<float>(), tensor.numel(),
                    [&] { return std::normal_distribution<float>()(random_); });
    if (name.ends_with("norm.weight")) return tensor.mul_(0.1).add_(1);
    if (name.ends_with("bias")) return tensor.mul_(0.1);
    if (name.find("embed") != std::string::npos) return tensor;
    return tensor.mul_(2 / std::sqrt(static_cast<double>(tensor[0].numel())));
  }

  Whisper model(Ops& ops, const Plan& plan) { return {toy_config(), std::ref(*this), ops, plan}; }

  std::map<std::string, at::Tensor> tensors;

 private:
  std::mt19937 random_{5};
};

// Tones in noise, of many lengths, none and a full window among them.
inline std::vector<std::vector<float>> toy_clips(int count) {
  std::mt19937 random(11);
  const int64_t window = toy_config().window_samples();
  std::vector<std::vector<float>> clips;
  for (int i = 0; i < count; ++i) {
    auto& clip = clips.emplace_back(i == 1 ? 0 : i == 2 ? window : random() % window);
    const float pitch = std::uniform_real_distribution<float>(0.02F, 2)(random);
    std::normal_distribution<float> noise(0, 0.002F * static_cast<float>(1 + i));
    for (size_t t = 0; t < clip.size(); ++t) clip[t] = 0.3F * std::sin(pitch * static_cast<float>(t)) + noise(random);
  }
  return clips;
}

// Keeps the slots full, and returns the results in the order of the requests.
inline std::vector<Result> run_all(Engine& engine, std::vector<Request> requests) {
  std::vector<Result> results(requests.size());
  size_t next = 0;
  drive(
      engine,
      [&]() -> std::optional<Request> {
        if (next == requests.size()) return std::nullopt;
        requests[next].id = static_cast<int64_t>(next);
        return requests[next++];
      },
      [&](Result result) { results[result.id] = std::move(result); });
  return results;
}

}  // namespace ws::test
