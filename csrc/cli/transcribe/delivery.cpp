#include "csrc/cli/transcribe/delivery.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "csrc/output/atomic_file.h"
#include "csrc/output/plain_text.h"
#include "csrc/text/languages.h"

namespace ws::cli {

Delivery::Delivery(const Settings& settings, const Input& input, size_t index, Console& console)
    : settings_(settings),
      input_(input),
      index_(index),
      console_(console),
      awaits_language_(input.settings->transcribe.language.name.empty() && !settings.writes_to_stdout()) {
  for (const output::Format format : input.settings->formats) {
    writers_.push_back(make_writer(format, input.settings->writer_options()));
  }
}

void Delivery::on_progress(const whisper_static::Progress& progress) {
  console_.advance(index_, progress.seconds, progress.duration);
  if (!awaits_language_ || progress.language.empty()) return;
  awaits_language_ = false;
  console_.print(index_, fmt::format("Detected language: {}\n", language_name(progress.language)));
}

void Delivery::on_segment(whisper_static::Segment segment) {
  const auto from_file_start = [this](auto& timed) {
    timed.start += input_.offset;
    timed.end += input_.offset;
  };
  from_file_start(segment);
  std::ranges::for_each(segment.words, from_file_start);
  try {
    for (const auto& writer : writers_) writer->add(segment);
    if (!settings_.verbose || settings_.writes_to_stdout() || segment.text.empty()) return;
    console_.print(index_, fmt::format("[{} --> {}] {}\n", output::clock_time(segment.start),
                                       output::clock_time(segment.end), output::one_line(segment.text)));
  } catch (const std::runtime_error& error) {
    failure_ = error.what();
    writers_.clear();
  }
}

bool Delivery::on_done(const whisper_static::Result& result) {
  try {
    if (result.error) failure_ = result.error->what();
    if (failure_.empty()) write_outputs(result.transcript);
  } catch (const std::runtime_error& error) {
    failure_ = error.what();
  }
  if (!failure_.empty()) {
    const bool is_named = result.error && result.error->kind() == whisper_static::Error::Kind::kBadAudio;
    console_.error(fmt::format("{}{}{}", input_.origin.empty() ? "" : input_.origin + ": ",
                               is_named ? "" : input_.name() + ": ", failure_));
  }
  console_.finish(index_);
  return failure_.empty();
}

// None is published before all are whole, so a full disk cannot leave a mix of old and new.
void Delivery::write_outputs(const whisper_static::Transcript& transcript) {
  std::deque<output::AtomicFile> files;
  for (size_t i = 0; i < writers_.size(); ++i) {
    const output::Format format = input_.settings->formats[i];
    if (settings_.writes_to_stdout()) {
      writers_[i]->finish(transcript, [&](std::string_view text) { console_.print(index_, text); });
      if (format == output::Format::kJson) console_.print(index_, "\n");
      continue;
    }
    const std::filesystem::path path = input_.output(settings_.output_dir, format);
    if (std::error_code missing; equivalent(path, input_.path, missing)) {
      throw std::runtime_error("its transcript would overwrite it; choose another --output_dir");
    }
    output::AtomicFile& file = files.emplace_back(path);
    writers_[i]->finish(transcript, [&](std::string_view text) { file.write(text); });
    file.flush();
  }
  for (output::AtomicFile& file : files) file.publish();
}

}  // namespace ws::cli
