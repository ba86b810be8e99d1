#include "csrc/output/json_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

namespace ws::output {
namespace {

using whisper_static::Hypothesis;
using whisper_static::Word;

// Without the quotes around it.
std::string escaped(const std::string& text) {
  const std::string quoted = nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

std::string number(double value) {
  if (!std::isfinite(value)) return "null";  // Python would write NaN, which is not JSON
  const std::string shortest = fmt::to_string(value);
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

std::string word_object(const Word& word) {
  return fmt::format(R"({{"word": "{}", "start": {}, "end": {}, "probability": {}}})", escaped(word.word),
                     number(word.start), number(word.end), number(word.probability));
}

std::string hypothesis_object(const Hypothesis& hypothesis) {
  return fmt::format(R"({{"text": "{}", "tokens": {}, "score": {}}})", escaped(hypothesis.text), hypothesis.tokens,
                     number(hypothesis.score));
}

}  // namespace

void JsonWriter::add(const whisper_static::Segment& segment) {
  const std::string text = escaped(segment.text);
  text_.append(text);
  segments_.append(
      fmt::format(R"({}{{"id": {}, "seek": {}, "start": {}, "end": {}, "text": "{}", "tokens": {}, "temperature": {}, )"
                  R"("avg_logprob": {}, "compression_ratio": {}, "no_speech_prob": {})",
                  has_segments_ ? ", " : "", segment.id, segment.seek, number(segment.start), number(segment.end), text,
                  segment.tokens, number(segment.temperature), number(segment.avg_logprob),
                  number(segment.compression_ratio), number(segment.no_speech_prob)));
  if (with_words_ || text.empty()) {  // openai-whisper gives the key to every segment that it empties
    segments_.append(
        fmt::format(R"(, "words": [{}])", fmt::join(segment.words | std::views::transform(word_object), ", ")));
  }
  segments_.append("}");
  has_segments_ = true;
}

void JsonWriter::finish(const whisper_static::Transcript& transcript, const Sink& sink) {
  sink(R"({"text": ")");
  text_.drain(sink);
  sink(R"(", "segments": [)");
  segments_.drain(sink);
  sink(fmt::format(R"(], "language": "{}")", escaped(transcript.language)));
  if (!transcript.hypotheses.empty()) {
    sink(fmt::format(R"(, "hypotheses": [{}])",
                     fmt::join(transcript.hypotheses | std::views::transform(hypothesis_object), ", ")));
  }
  sink("}");
}

}  // namespace ws::output
