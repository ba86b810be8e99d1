#include "csrc/server/replies.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "csrc/datasets/cells.h"
#include "csrc/output/plain_text.h"
#include "csrc/output/writer.h"
#include "csrc/text/languages.h"

namespace ws::server {
namespace {

using Json = nlohmann::ordered_json;
using whisper_static::Transcript;

constexpr char kTextType[] = "text/plain; charset=utf-8";

// An error may quote bytes that are not UTF-8.
std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string event(const Json& value) { return "data: " + dump(value) + "\n\n"; }

std::string text_of(const Transcript& transcript) { return output::strip_start(transcript.text); }

Json usage(const Transcript& transcript) {
  return {{"type", "duration"}, {"seconds", std::llround(std::ceil(transcript.duration))}};
}

Json verbose(const Transcript& transcript, const AudioRequest& request) {
  const bool translates = request.decoding.task == whisper_static::Task::kTranslate;
  Json segments = Json::array();
  Json words = Json::array();
  for (const whisper_static::Segment& segment : transcript.segments) {
    segments.push_back({{"id", segment.id},
                        {"seek", segment.seek},
                        {"start", segment.start},
                        {"end", segment.end},
                        {"text", segment.text},
                        {"tokens", segment.tokens},
                        {"temperature", segment.temperature},
                        {"avg_logprob", segment.avg_logprob},
                        {"compression_ratio", segment.compression_ratio},
                        {"no_speech_prob", segment.no_speech_prob}});
    for (const whisper_static::Word& word : segment.words) {
      words.push_back({{"word", output::strip(word.word)}, {"start", word.start}, {"end", word.end}});
    }
  }
  Json body = {{"task", translates ? "translate" : "transcribe"},
               {"language", datasets::to_lower(language_name(translates ? "en" : transcript.language))},
               {"duration", transcript.duration},
               {"text", text_of(transcript)}};
  if (request.lists_segments) body["segments"] = std::move(segments);
  if (request.decoding.word_timestamps) body["words"] = std::move(words);
  return body;
}

Json error(const Refusal& refusal) {
  const char* type = refusal.status >= 500   ? "server_error"
                     : refusal.status == 429 ? "rate_limit_error"
                                             : "invalid_request_error";
  return {{"message", refusal.what()},
          {"type", type},
          {"param", refusal.field != nullptr ? Json(refusal.field) : Json()},
          {"code", refusal.code}};
}

Json model(const std::string& name, int64_t created) {
  return {{"id", name}, {"object", "model"}, {"created", created}, {"owned_by", "whisper-static"}};
}

}  // namespace

Reply transcript_reply(const Transcript& transcript, const AudioRequest& request) {
  using enum ResponseFormat;
  if (request.format == kText) return {text_of(transcript) + '\n', kTextType};
  if (request.format == kSrt) return {format_transcript(transcript, output::Format::kSrt, {}), kTextType};
  if (request.format == kVtt)
    return {format_transcript(transcript, output::Format::kVtt, {}), "text/vtt; charset=utf-8"};
  Json body = request.format == kVerboseJson ? verbose(transcript, request) : Json{{"text", text_of(transcript)}};
  body["usage"] = usage(transcript);
  return {dump(body), kJsonType};
}

std::string error_body(const Refusal& refusal) { return dump({{"error", error(refusal)}}); }

std::string model_body(const std::string& name, int64_t created) { return dump(model(name, created)); }

std::string model_list_body(const std::vector<std::string>& names, int64_t created) {
  Json models = Json::array();
  for (const std::string& name : names) models.push_back(model(name, created));
  return dump({{"object", "list"}, {"data", models}});
}

std::string delta_event(const std::string& text) { return event({{"type", "transcript.text.delta"}, {"delta", text}}); }

std::string done_event(const Transcript& transcript, const AudioRequest& request) {
  Json done = {{"type", "transcript.text.done"}, {"text", text_of(transcript)}};
  if (request.format == ResponseFormat::kVerboseJson) done.update(verbose(transcript, request));
  if (request.format == ResponseFormat::kSrt || request.format == ResponseFormat::kVtt) {
    done["srt"] = format_transcript(transcript, output::Format::kSrt, {});
    done["vtt"] = format_transcript(transcript, output::Format::kVtt, {});
  }
  return event(done);
}

std::string error_event(const Refusal& refusal) { return event({{"type", "error"}, {"error", error(refusal)}}); }

}  // namespace ws::server
