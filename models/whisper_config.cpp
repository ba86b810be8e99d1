#include "models/whisper_config.h"

#include <algorithm>
#include <regex>

#include "kernels/decoding.h"
#include "models/json_file.h"
#include "models/token_ids.h"

namespace ws {
namespace {

using nlohmann::json;

json object_or_empty(const std::filesystem::path& file) {
  if (!exists(file)) return json::object();
  return parse_json_file(file, [](const json& content) { return json(content.get<json::object_t>()); });
}

// Empty for any token but a language's.
std::string language_in(const std::string& token) {
  static const std::regex pattern(R"(<\|([a-z]{2,3})\|>)");
  std::smatch code;
  return std::regex_match(token, code, pattern) ? code[1].str() : "";
}

// Ids by spelling. Older fine-tunes name their tokens only in the tokenizer's files, and some nowhere.
json read_token_ids(const json& settings, const std::filesystem::path& folder, int64_t vocabulary, bool multilingual) {
  json ids = object_or_empty(folder / "added_tokens.json");
  ids.update(settings.value("lang_to_id", json::object()));
  for (const auto& [task, id] : settings.value("task_to_id", json::object_t())) ids["<|" + task + "|>"] = id;
  if (settings.contains("no_timestamps_token_id")) ids["<|notimestamps|>"] = settings["no_timestamps_token_id"];
  if (settings.contains("decoder_start_token_id")) ids["<|startoftranscript|>"] = settings["decoder_start_token_id"];
  if (const json end = settings.value("eos_token_id", json()); !end.is_null()) {
    ids["<|endoftext|>"] = end.is_array() && end.size() == 1 ? end[0] : end;
  }

  const auto is_complete = [&] {
    std::erase_if(ids.get_ref<json::object_t&>(), [](const auto& entry) { return entry.second.is_null(); });
    const auto has = [&](const std::string& name) { return ids.contains("<|" + name + "|>"); };
    const auto is_language = [](const auto& entry) { return !language_in(entry.first).empty(); };
    return has("startoftranscript") && has("endoftext") && has("notimestamps") &&
           (!multilingual || (has("transcribe") && has("translate") &&
                              std::ranges::any_of(ids.get_ref<json::object_t&>(), is_language)));
  };
  const auto add_missing = [&](const json& more) { ids.insert(more.begin(), more.end()); };
  if (!is_complete()) add_missing(ids_in_tokenizer_json(folder));
  if (!is_complete()) add_missing(ids_of_openai_vocabulary(vocabulary));
  return ids;
}

// The generation config overrules the model's.
SpecialTokens read_special_tokens(json settings, const std::filesystem::path& folder, int64_t vocabulary) {
  settings.merge_patch(object_or_empty(folder / "generation_config.json"));
  const bool multilingual = settings.value("is_multilingual", vocabulary >= kMultilingualVocabulary);
  json ids = read_token_ids(settings, folder, vocabulary, multilingual);

  const auto checked = [&](const json& id, const std::string& name) {
    if (id.is_number_integer() && id >= 0 && id < vocabulary) return id.get<int32_t>();
    throw std::runtime_error("the checkpoint in " + folder.string() + " has no valid id for " + name +
                             " in generation_config.json, config.json or the tokenizer's files");
  };
  const auto named = [&](const std::string& name) { return checked(ids[name], name); };
  const auto listed = [&](const std::string& key) {
    std::vector<int32_t> list;
    for (const json& id : settings[key]) {
      if (id >= 0 && id < vocabulary) list.push_back(id);  // as in transformers, others suppress nothing
    }
    return list;
  };
  SpecialTokens tokens{.start = checked(ids["<|startoftranscript|>"], "decoder_start_token_id"),
                       .end = checked(ids["<|endoftext|>"], "eos_token_id"),
                       .no_timestamps = named("<|notimestamps|>"),
                       .suppressed = listed("suppress_tokens"),
                       .suppressed_at_start = listed("begin_suppress_tokens")};
  if (!multilingual) return tokens;

  tokens.transcribe = named("<|transcribe|>");
  tokens.translate = named("<|translate|>");
  for (const auto& [name, id] : ids.items()) {
    if (const std::string code = language_in(name); !code.empty()) tokens.languages[code] = checked(id, name);
  }
  if (tokens.languages.empty()) checked(nullptr, "any language");
  return tokens;
}

// A distilled model often keeps its teacher's list, which names layers that it lacks.
std::vector<std::pair<int64_t, int64_t>> read_alignment_heads(const std::filesystem::path& folder,
                                                              const WhisperConfig& config) {
  const json listed = object_or_empty(folder / "generation_config.json")["alignment_heads"];
  std::vector<std::pair<int64_t, int64_t>> named;
  std::vector<std::pair<int64_t, int64_t>> later_half;
  for (int64_t layer = 0; layer < config.decoder_layers; ++layer) {
    for (int64_t head = 0; head < config.heads(); ++head) {
      if (std::find(listed.begin(), listed.end(), json{layer, head}) != listed.end()) named.emplace_back(layer, head);
      if (layer >= config.decoder_layers / 2) later_half.emplace_back(layer, head);
    }
  }
  return named.empty() || named.size() < listed.size() ? later_half : named;
}

}  // namespace

std::vector<int32_t> SpecialTokens::prompt(const std::string& language, Task task) const {
  if (languages.empty()) {
    if (!language.empty() && language != "en") {
      throw std::runtime_error("this model knows only English, but the language is '" + language + "'");
    }
    if (task == Task::kTranslate) throw std::runtime_error("this model knows only English, so it cannot translate");
    return {start, no_timestamps};
  }
  if (!language.empty() && !languages.contains(language)) {
    throw std::runtime_error("this model has no token for the language '" + language + "'");
  }
  return {start, language.empty() ? kDetectLanguage : languages.at(language),
          task == Task::kTranslate ? translate : transcribe, no_timestamps};
}

std::string SpecialTokens::language_of(const std::vector<int32_t>& prompt) const {
  for (const auto& [code, id] : languages) {
    if (id == prompt.at(1)) return code;
  }
  return "en";
}

int64_t WhisperConfig::heads() const { return width / kHeadSize; }

int64_t WhisperConfig::window_samples() const { return 2 * audio_frames * kHopSize; }

WhisperConfig WhisperConfig::load(const std::filesystem::path& folder) {
  const auto file = folder / "config.json";
  return parse_json_file(file, [&](const json& settings) {
    const auto require = [&](bool holds, const std::string& fault) {
      if (!holds) throw std::runtime_error(file.string() + ": " + fault);
    };
    const auto size = [&](const std::string& key) {
      const int64_t value = settings.at(key);
      require(value > 0 && value < (1 << 24), key + " is out of range");
      return value;
    };
    const std::string type = settings.value("model_type", "");
    require(type == "whisper", "the model type is '" + type + "', not 'whisper'");
    require(settings.value("activation_function", "gelu") == "gelu",
            "only the activation function 'gelu' is supported");
    WhisperConfig config{.mels = size("num_mel_bins"),
                         .width = size("d_model"),
                         .encoder_layers = size("encoder_layers"),
                         .encoder_hidden = size("encoder_ffn_dim"),
                         .decoder_layers = size("decoder_layers"),
                         .decoder_hidden = size("decoder_ffn_dim"),
                         .audio_frames = size("max_source_positions"),
                         .text_positions = size("max_target_positions"),
                         .vocabulary = size("vocab_size")};
    for (const char* key : {"encoder_attention_heads", "decoder_attention_heads"}) {
      require(size(key) * kHeadSize == config.width, "attention heads must have 64 dimensions, as in every Whisper");
    }
    config.tokens = read_special_tokens(settings, folder, config.vocabulary);
    config.alignment_heads = read_alignment_heads(folder, config);
    return config;
  });
}

}  // namespace ws
