#include "models/whisper_config.h"

#include <regex>

#include "kernels/decoding.h"
#include "models/json_file.h"

namespace ws {
namespace {

using nlohmann::json;

constexpr int64_t kMultilingualVocabulary = 51865;

json object_or_empty(const std::filesystem::path& file) {
  if (!exists(file)) return json::object();
  return parse_json_file(file, [](const json& content) { return json(content.get<json::object_t>()); });
}

// The generation config overrules the model's. Older fine-tunes name their tokens only in the tokenizer's files.
SpecialTokens read_special_tokens(json settings, const std::filesystem::path& folder, int64_t vocabulary) {
  settings.merge_patch(object_or_empty(folder / "generation_config.json"));
  json ids = object_or_empty(folder / "added_tokens.json");
  ids.update(settings.value("lang_to_id", json::object()));
  for (const auto& [task, id] : settings.value("task_to_id", json::object_t())) ids["<|" + task + "|>"] = id;
  if (settings.contains("no_timestamps_token_id")) ids["<|notimestamps|>"] = settings["no_timestamps_token_id"];

  const auto checked = [&](const json& id, const std::string& name) {
    if (id.is_number_integer() && id >= 0 && id < vocabulary) return id.get<int32_t>();
    throw std::runtime_error("the checkpoint in " + folder.string() + " has no valid id for " + name +
                             " in generation_config.json, config.json or added_tokens.json");
  };
  const auto named = [&](const std::string& name) { return checked(ids[name], name); };
  const auto listed = [&](const std::string& key) {
    std::vector<int32_t> list;
    for (const json& id : settings[key]) {
      if (id >= 0 && id < vocabulary) list.push_back(id);  // as in transformers, others suppress nothing
    }
    return list;
  };
  const json& end = settings["eos_token_id"];
  SpecialTokens tokens{.start = checked(settings["decoder_start_token_id"], "decoder_start_token_id"),
                       .end = checked(end.is_array() && end.size() == 1 ? end[0] : end, "eos_token_id"),
                       .no_timestamps = named("<|notimestamps|>"),
                       .suppressed = listed("suppress_tokens"),
                       .suppressed_at_start = listed("begin_suppress_tokens")};
  if (!settings.value("is_multilingual", vocabulary >= kMultilingualVocabulary)) return tokens;

  tokens.transcribe = named("<|transcribe|>");
  tokens.translate = named("<|translate|>");
  const std::regex language_token(R"(<\|([a-z]{2,3})\|>)");
  for (const auto& [name, id] : ids.items()) {
    if (std::smatch code; std::regex_match(name, code, language_token)) tokens.languages[code[1]] = checked(id, name);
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
