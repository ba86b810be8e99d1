#include "csrc/server/request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "csrc/datasets/cells.h"
#include "csrc/hub/resolve.h"
#include "csrc/server/refusal.h"
#include "csrc/text/languages.h"

namespace ws::server {
namespace {

// One name's values in a form. An empty value counts as none, as a blank input of an HTML form sends it.
class Field {
 public:
  Field(const Form& form, const char* name) : name_(name) {
    for (auto [entry, end] = form.fields.equal_range(name); entry != end; ++entry) {
      if (const auto text = datasets::trim(entry->second, " \t\r\n"); !text.empty()) values.emplace_back(text);
    }
  }

  std::string last() const { return values.empty() ? "" : values.back(); }

  // Its place among `words`.
  size_t choice(const std::string& value, std::initializer_list<std::string_view> words) const {
    const auto* word = std::ranges::find(words, datasets::to_lower(value));
    if (word == words.end()) expected(fmt::format("one of {}", fmt::join(words, ", ")), value);
    return word - words.begin();
  }

  std::string language(const std::string& value) const {
    if (const auto code = find_language_code(value)) return *code;
    expected("the code of a language that Whisper knows, such as 'de'", value);
  }

  [[noreturn]] void expected(const std::string& what, const std::string& value) const {
    throw Refusal(400, "invalid_value", fmt::format("{} must be {}, not '{:.60}'", name_, what, value), name_);
  }

  std::vector<std::string> values;

 private:
  const char* name_;
};

// 0 leaves the fallback to higher ones.
void read_temperature(const Field& field, std::vector<double>& temperatures) {
  if (field.values.empty()) return;
  const std::string& text = field.values.back();
  double value = -1;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), value).ptr == text.data() + text.size();
  if (!(is_number && value >= 0 && value <= 1)) field.expected("a number from 0 to 1", text);
  if (value > 0) temperatures = {value};
}

void read_granularities(const Field& field, AudioRequest& request) {
  request.lists_segments = field.values.empty();
  for (const std::string& value : field.values) {
    (field.choice(value, {"segment", "word"}) == 0 ? request.lists_segments : request.decoding.word_timestamps) = true;
  }
  if (!request.decoding.word_timestamps || request.format == ResponseFormat::kVerboseJson) return;
  throw Refusal(400, "invalid_value", "word timestamps need the response_format verbose_json",
                "timestamp_granularities");
}

}  // namespace

std::vector<std::string> model_names(const Serving& serving) {
  const std::string& given = serving.model.model;
  return {"whisper-1", is_model_path(given) ? std::filesystem::canonical(given).filename().string() : given};
}

void check_model(const std::string& name, const std::vector<std::string>& names) {
  if (std::ranges::count(names, name) > 0) return;
  throw Refusal(404, "model_not_found",
                fmt::format("the model '{:.60}' is not loaded; use {}", name, fmt::join(names, " or ")), "model");
}

AudioRequest parse_request(const Form& form, whisper_static::Task task, const Serving& serving,
                           const std::vector<std::string>& names) {
  if (const Field field(form, "model"); !field.values.empty()) check_model(field.last(), names);
  if (!form.file) throw Refusal(400, "missing_required_parameter", "the form has no 'file'", "file");

  AudioRequest request{.decoding = serving.decoding()};
  whisper_static::TranscribeOptions& decoding = request.decoding;
  decoding.task = task;
  decoding.initial_prompt = Field(form, "prompt").last();
  decoding.hotwords = fmt::to_string(fmt::join(Field(form, "keywords").values, ", "));
  read_temperature(Field(form, "temperature"), decoding.temperature);
  if (const Field field(form, "language"); !field.values.empty() && field.last() != "auto") {
    decoding.language.name = field.language(field.last());
  }
  for (const Field field(form, "languages"); const std::string& value : field.values) {
    decoding.language.allowed.push_back(field.language(value));
  }
  if (const Field field(form, "response_format"); !field.values.empty()) {
    request.format =
        static_cast<ResponseFormat>(field.choice(field.last(), {"json", "text", "srt", "vtt", "verbose_json"}));
  }
  if (const Field field(form, "stream"); !field.values.empty()) {
    request.streams = field.choice(field.last(), {"false", "true", "0", "1"}) % 2 == 1;
  }
  read_granularities(Field(form, "timestamp_granularities"), request);
  return request;
}

}  // namespace ws::server
