// What a form asks for, in the fields of OpenAI's audio API.
#pragma once

#include <string>
#include <vector>

#include "csrc/server/form.h"
#include "whisper_static/options.h"

namespace ws::server {

enum class ResponseFormat { kJson, kText, kSrt, kVtt, kVerboseJson };

struct AudioRequest {
  whisper_static::TranscribeOptions decoding;
  ResponseFormat format = ResponseFormat::kJson;
  bool lists_segments = true;  // in verbose_json
  bool streams = false;
};

// What a request may call the loaded model. A folder's place on this machine is not among them.
std::vector<std::string> model_names(const Serving& serving);
// Throws Refusal for any other name.
void check_model(const std::string& name, const std::vector<std::string>& names);

// Throws Refusal. Fields that it does not know are ignored, since clients send those of other services.
AudioRequest parse_request(const Form& form, whisper_static::Task task, const Serving& serving,
                           const std::vector<std::string>& names);

}  // namespace ws::server
