#include "csrc/plan/watcher.h"

namespace ws {
namespace {

constexpr int64_t kMaxLength = 128;

}  // namespace

std::vector<Result> Watcher::run(std::vector<Request> requests) {
  const Whisper watched(model_.config, model_, *this, model_.plan);
  const int64_t slots = std::ssize(requests);
  Engine engine(watched, {.slots = slots, .max_length = model_.config.text_positions, .graphs = false});
  for (int64_t id = 0; id < slots; ++id) {
    requests[id].id = id;
    engine.admit(requests[id]);
  }
  std::vector<Result> results(slots);
  while (!engine.idle()) {
    for (Result& result : engine.step()) results[result.id] = std::move(result);
  }
  return results;
}

Request probe_request(const WhisperConfig& config, std::span<const float> samples, Padding padding) {
  Request request{.window = {.samples = samples.first(std::min<size_t>(samples.size(), config.window_samples())),
                             .padding = padding},
                  .prompt = config.tokens.prompt("", Task::kTranscribe)};
  request.prompt.pop_back();
  request.decoding = {.max_length = std::min(kMaxLength, config.text_positions),
                      .timestamps = config.tokens.first_timestamp() < config.vocabulary,
                      .stop_loops = true};
  return request;
}

}  // namespace ws
