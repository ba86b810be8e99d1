// Bodies in the shapes of OpenAI's API.
#pragma once

#include <string>

#include "csrc/server/refusal.h"
#include "csrc/server/request.h"
#include "whisper_static/transcript.h"

namespace ws::server {

inline constexpr char kJsonType[] = "application/json";

struct Reply {
  std::string body;
  const char* content_type;
};

Reply transcript_reply(const whisper_static::Transcript& transcript, const AudioRequest& request);
std::string error_body(const Refusal& refusal);
std::string model_body(const std::string& name, int64_t created);
std::string model_list_body(const std::vector<std::string>& names, int64_t created);

// Server-sent events. The deltas of a transcript's segments add up to its text, if the first one's start is stripped.
std::string delta_event(const std::string& text);
std::string done_event(const whisper_static::Transcript& transcript, const AudioRequest& request);
std::string error_event(const Refusal& refusal);

}  // namespace ws::server
