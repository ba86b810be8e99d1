#include "csrc/transcribe/whisper_transcription.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "csrc/text/script.h"
#include "csrc/transcribe/generation.h"
#include "csrc/transcribe/long_form.h"

namespace ws {
namespace {

Script script_of(api::Script script) {
  return script == api::Script::kSimplified ? Script::kSimplified : Script::kTraditional;
}

void convert(api::Segment& segment, Script script) {
  segment.text = to_script(segment.text, script);
  std::vector<std::string> words(segment.words.size());
  std::ranges::transform(segment.words, words.begin(), &api::Word::word);
  to_script(words, script);
  for (size_t i = 0; i < words.size(); ++i) segment.words[i].word = std::move(words[i]);
}

Recognizer::Starter prepare_evaluation(const ModelInfo& model, const api::EvaluateOptions& wanted) {
  Settings one_window(api::GenerateOptions{.language = {wanted.language},
                                           .task = wanted.task,
                                           .max_length = wanted.max_length,
                                           .num_beams = wanted.beam_size},
                      model);
  one_window.decoding.dialect = Dialect::kOpenAi;
  one_window.decoding.length_penalty.reset();

  const auto limited = std::make_shared<ModelInfo>(model);
  limited->config.text_positions = one_window.decoding.max_length;  // which context and text then share
  api::TranscribeOptions options{.language = {wanted.language}, .task = wanted.task};
  if (wanted.beam_size > 1) options.beam_size = options.best_of = wanted.beam_size;
  return [one_window, limited, longer = Settings(options, *limited)](const Recording& recording) {
    const bool is_long = recording.length() > limited->config.window_samples();
    return std::make_unique<WhisperTranscription>(is_long ? longer : one_window, recording);
  };
}

}  // namespace

WhisperTranscription::WhisperTranscription(const Settings& settings, const Recording& recording)
    : Transcription(recording),
      settings_(settings),
      window_(window_frames(settings.model.config)),
      findings_{.language = settings.language, .language_is_settled = !settings.language.empty()} {
  const Frames whole{0, recording.frames()};
  const auto* options = std::get_if<api::TranscribeOptions>(&settings.options);
  if (options == nullptr) {
    uncut_ = {whole};
    const bool wants_logits = std::get<api::GenerateOptions>(settings.options).output_logits;
    if (whole.size() <= window_ || (settings.decoding.hypotheses == 1 && !wants_logits)) return;
    throw api::Error(
        api::Error::Kind::kBadOptions,
        fmt::format("{} needs audio of at most {} s, not {:.2f} s",
                    wants_logits ? "output_logits" : "num_return_sequences above 1", to_seconds(window_), duration()));
  }
  uncut_ = clips_of(options->clip_timestamps);
  in_pieces_ = options->chunked;
  if (in_pieces_ || uncut_.empty()) return;
  lanes_[lanes_made_++] = {.track = std::make_unique<LongForm>(settings, findings_, std::exchange(uncut_, {}), whole),
                           .latest = duration()};
}

Frames WhisperTranscription::first_windows(Frames stretch, int64_t count) const {
  return {stretch.begin, std::min(stretch.end, stretch.begin + count * window_)};
}

std::optional<Frames> WhisperTranscription::wanted() const {
  if (in_pieces_ ? uncut_.empty() : lanes_.empty()) return std::nullopt;
  const Frames ahead = first_windows(in_pieces_ ? uncut_.front() : lanes_.begin()->second.track->stretch(), 2);
  return recording_.holds(ahead) ? std::nullopt : std::optional(ahead);
}

// Until the language is settled, only the first lane may run, so that it is always settled by the same window.
std::optional<int64_t> WhisperTranscription::ready_lane() const {
  for (const auto& [key, lane] : lanes_) {
    if (!lane.busy && !lane.track->is_finished() &&
        (lane.audio || recording_.holds(first_windows(lane.track->stretch(), 1)))) {
      return key;
    }
    if (!findings_.language_is_settled) break;
  }
  return std::nullopt;
}

bool WhisperTranscription::can_open() const {
  return ready_lane() || (!uncut_.empty() && (findings_.language_is_settled || lanes_.empty()) &&
                          recording_.holds(first_windows(uncut_.front(), 1)));
}

void WhisperTranscription::cut_piece() {
  Frames& stretch = uncut_.front();
  Lane& lane = lanes_[lanes_made_++];
  lane.audio = recording_.excerpt(first_windows(stretch, 1));
  const Frames piece{stretch.begin, lane.audio->end_at_pause(stretch, window_)};
  lane.latest = piece.end == recording_.frames() ? duration() : to_seconds(piece.end);
  if (std::holds_alternative<api::GenerateOptions>(settings_.options)) {
    lane.track = std::make_unique<Generation>(settings_, findings_, piece);
  } else {
    lane.track = std::make_unique<LongForm>(settings_, findings_, std::deque{piece}, piece);
  }
  stretch.begin = piece.end;
  if (stretch.size() == 0) uncut_.pop_front();
}

std::optional<Transcription::Opening> WhisperTranscription::open() {
  if (!ready_lane()) cut_piece();
  const int64_t key = ready_lane().value();
  Lane& lane = lanes_.at(key);
  if (!lane.audio) lane.audio = recording_.excerpt(first_windows(lane.track->stretch(), 1));
  if (std::optional<Request> request = lane.track->open(*lane.audio)) {
    lane.busy = true;
    return Opening{key, std::move(*request)};
  }
  collect(lane);
  return std::nullopt;
}

std::optional<Request> WhisperTranscription::accept(int64_t key, Result result) {
  Lane& lane = lanes_.at(key);
  check(result, to_seconds(lane.track->stretch().begin));
  std::optional<Request> next = lane.track->accept(std::move(result));
  if (!next) collect(lane);
  return next;
}

bool WhisperTranscription::converts_script() const {
  return settings_.script != api::Script::kAsDecoded && settings_.task == Task::kTranscribe &&
         (findings_.language == "zh" || findings_.language == "yue");
}

// After a window of `lane`.
void WhisperTranscription::collect(Lane& lane) {
  lane.busy = false;
  if (!in_pieces_ || lane.track->is_finished()) lane.audio.reset();
  while (!lanes_.empty()) {
    const Lane& first = lanes_.begin()->second;
    for (api::Segment& segment : std::exchange(first.track->segments, {})) {
      if (converts_script()) convert(segment, script_of(settings_.script));
      publish(std::move(segment), first.latest);
    }
    if (!first.track->is_finished()) return;
    lanes_.erase(lanes_.begin());
  }
}

double WhisperTranscription::finished_seconds() const {
  if (!in_pieces_) return lanes_.empty() ? duration() : to_seconds(lanes_.begin()->second.track->stretch().begin);
  double seconds = uncut_.empty() ? duration() : to_seconds(uncut_.front().begin);
  for (const auto& [key, lane] : lanes_) {
    if (!lane.track->is_finished()) seconds -= to_seconds(lane.track->stretch().size());
  }
  return std::max(seconds, 0.0);
}

api::Transcript WhisperTranscription::summary() const {
  api::Transcript transcript{
      .language = findings_.language, .language_probability = findings_.language_probability, .duration = duration()};
  if (lanes_made_ == 1 && is_finished()) transcript.hypotheses = findings_.hypotheses;
  for (api::Hypothesis& hypothesis : transcript.hypotheses) {
    if (converts_script()) hypothesis.text = to_script(hypothesis.text, script_of(settings_.script));
  }
  return transcript;
}

Recognizer::Starter ModelInfo::prepare(api::Options options) const {
  if (const auto* wanted = std::get_if<api::EvaluateOptions>(&options)) return prepare_evaluation(*this, *wanted);
  return [settings = Settings(std::move(options), *this)](const Recording& recording) {
    return std::make_unique<WhisperTranscription>(settings, recording);
  };
}

std::vector<std::string> ModelInfo::languages() const {
  const auto codes = std::views::keys(config.tokens.languages);
  return codes.empty() ? std::vector<std::string>{"en"} : std::vector<std::string>(codes.begin(), codes.end());
}

}  // namespace ws
