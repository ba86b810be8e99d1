#include "csrc/eval/loss.h"

#include "csrc/engine/drive.h"
#include "csrc/engine/engine.h"
#include "csrc/eval/stopwatch.h"
#include "csrc/terminal/progress.h"

namespace ws {

void add_loss(const Job& job, const Side& side, const Whisper& model, const Tokenizer& tokenizer,
              const std::vector<bool>& eligible, const std::string& label, Measurement& result) {
  const Stopwatch clock;
  // Forced tokens fill a step by themselves, so a few slots do. --max-length must not cut a reference.
  EngineOptions options = job.engine_options(side);
  options.slots = std::min<int64_t>(options.slots, 4);
  options.encoder_clips = std::min(options.encoder_clips, options.slots);
  options.prompt_rows = 32;
  options.beams = 1;
  options.max_length = job.config.text_positions;
  Engine engine(model, options);

  const SpecialTokens& special = job.config.tokens;
  const auto reader = job.dataset->read();
  Progress progress(label, job.dataset->size());
  std::vector<float> samples;
  int64_t read = 0;
  const auto next = [&]() -> std::optional<Request> {
    while (read < job.dataset->size()) {
      progress.set(read);
      const int64_t index = read++;
      const Clip clip = reader->next().value();
      if (!eligible[index]) continue;
      Request request{.id = index,
                      .prompt = special.prompt(result.clips[index].language, job.options.task),
                      .forced = tokenizer.encode(clip.text)};
      request.forced.push_back(special.end);
      if (std::ssize(request.prompt) + std::ssize(request.forced) > options.max_length) continue;
      if (std::ranges::count(request.prompt, kDetectLanguage) > 0) continue;
      try {
        request.window.samples = samples = load_samples(clip);
      } catch (const std::runtime_error&) {
        continue;  // it has gone since it was decoded, which must not cost the finished figures
      }
      return request;
    }
    return std::nullopt;
  };
  drive(engine, next, [&](const Result& scored) {
    result.loss_sum -= scored.log_prob;
    result.loss_tokens += std::ssize(scored.tokens) + 1;
    ++result.loss_clips;
  });
  result.loss_seconds = clock.seconds();
}

}  // namespace ws
