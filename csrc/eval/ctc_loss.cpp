#include <ATen/ops/ctc_loss.h>
#include <ATen/ops/from_blob.h>

#include "csrc/ctc/spelling.h"
#include "csrc/eval/loss.h"
#include "csrc/eval/stopwatch.h"
#include "csrc/terminal/progress.h"

namespace ws {
namespace {

// Empty if a word is not in the alphabet.
std::vector<int64_t> labels_of(const std::string& text, const ctc::Alphabet& alphabet) {
  std::vector<int64_t> labels;
  for (const ctc::SpelledWord& word : ctc::spell(text, alphabet)) {
    if (word.tokens.empty()) return {};
    labels.insert(labels.end(), word.tokens.begin(), word.tokens.end());
  }
  if (!labels.empty() && labels.back() == alphabet.delimiter()) labels.pop_back();  // as transformers' tokenizer has it
  return labels;
}

}  // namespace

void add_ctc_loss(const Job& job, const Side& side, const Wav2Vec2& model, const std::vector<bool>& eligible,
                  const std::string& label, Measurement& result) {
  const Stopwatch clock;
  CtcOptions options = job.ctc_options(side);
  options.clips = 1;
  CtcEngine engine(model, options);
  const ctc::Alphabet& alphabet = job.ctc->alphabet;
  const auto reader = job.dataset->read();
  Progress progress(label, job.dataset->size());
  for (int64_t index = 0; index < job.dataset->size(); ++index) {
    progress.set(index);
    const Clip clip = reader->next().value();
    std::vector<int64_t> labels = labels_of(clip.text, alphabet);
    if (!eligible[index] || labels.empty()) continue;
    std::vector<float> samples;
    try {
      samples = load_samples(clip);
    } catch (const std::runtime_error&) {
      continue;  // it has gone since it was decoded, which must not cost the finished figures
    }
    const int64_t count = std::ssize(labels);
    if (model.config.frames(std::ssize(samples)) < count) continue;
    const at::Tensor logits = engine.logits(std::array{std::span<const float>(samples)}).front();
    const auto loss =
        at::ctc_loss(logits.log_softmax(1).unsqueeze(1), at::from_blob(labels.data(), {1, count}, at::kLong),
                     at::IntArrayRef{logits.size(0)}, at::IntArrayRef{count}, alphabet.blank(), at::Reduction::Sum)
            .item<double>();
    if (!std::isfinite(loss)) continue;  // double letters need a blank between them
    result.loss_sum += loss;
    result.loss_tokens += count;
    ++result.loss_clips;
  }
  result.loss_seconds = clock.seconds();
}

}  // namespace ws
