#include "csrc/cli/transcribe/settings.h"

#include <algorithm>

namespace ws::cli {

whisper_static::Options ItemSettings::decoding(whisper_static::Family family) const {
  if (aligned_text) return whisper_static::AlignOptions{*aligned_text, transcribe.language.name};
  if (generates) {
    whisper_static::GenerateOptions options = generate;
    options.language = transcribe.language;
    options.task = transcribe.task;
    options.length_penalty = transcribe.length_penalty.value_or(generate.length_penalty);
    options.repetition_penalty = transcribe.repetition_penalty;
    return options;
  }
  whisper_static::TranscribeOptions options = transcribe;
  if (family == whisper_static::Family::kWav2Vec2) {
    if (!given.contains("beam_size")) options.beam_size.reset();
    if (!given.contains("best_of")) options.best_of.reset();
    return options;
  }
  if (temperature_increment && options.temperature.size() == 1) {
    constexpr double kHottest = 1 + 1e-6;
    const auto after = [&](int steps) { return transcribe.temperature[0] + steps * *temperature_increment; };
    for (int steps = 1; after(steps) < kHottest; ++steps) options.temperature.push_back(after(steps));
  }
  // Beams that no try uses should take no memory.
  const auto [coldest, hottest] = std::ranges::minmax(options.temperature);
  if (hottest == 0) options.best_of.reset();
  if (coldest > 0) {
    options.beam_size.reset();
    options.patience.reset();
  }
  return options;
}

output::WriterOptions ItemSettings::writer_options() const {
  if (generates || !transcribe.word_timestamps) return {};
  output::WriterOptions options = layout;
  options.words = true;
  return options;
}

int ItemSettings::beams() const {
  if (aligned_text) return 1;
  if (generates) return generate.num_beams;
  const auto options = std::get<whisper_static::TranscribeOptions>(decoding());
  return std::max(options.beam_size.value_or(1), options.best_of.value_or(1));
}

}  // namespace ws::cli
