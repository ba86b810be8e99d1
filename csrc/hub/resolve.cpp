#include "csrc/hub/resolve.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "csrc/hub/converted_manifest.h"
#include "csrc/hub/hub.h"
#include "csrc/hub/linked_folder.h"
#include "models/converted.h"
#include "models/json_file.h"
#include "models/token_ids.h"
#include "models/weight_files.h"

namespace ws {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

struct ShortName {
  std::string_view name;
  std::string_view file;  // openai-whisper keeps it as FILE.pt
  std::string_view repo;  // openai/whisper-REPO
};

constexpr ShortName kShortNames[] = {
    {"tiny", "tiny", "tiny"},
    {"tiny.en", "tiny.en", "tiny.en"},
    {"base", "base", "base"},
    {"base.en", "base.en", "base.en"},
    {"small", "small", "small"},
    {"small.en", "small.en", "small.en"},
    {"medium", "medium", "medium"},
    {"medium.en", "medium.en", "medium.en"},
    {"large-v1", "large-v1", "large"},
    {"large-v2", "large-v2", "large-v2"},
    {"large-v3", "large-v3", "large-v3"},
    {"large", "large-v3", "large-v3"},
    {"large-v3-turbo", "large-v3-turbo", "large-v3-turbo"},
    {"turbo", "large-v3-turbo", "large-v3-turbo"},
};

std::string repo_with_vocabulary(int64_t size, const fs::path& model) {
  if (size == kEnglishVocabulary) return "openai/whisper-tiny.en";
  if (size == kMultilingualVocabulary) return "openai/whisper-tiny";
  if (size == kLargeV3Vocabulary) return "openai/whisper-large-v3-turbo";
  throw std::runtime_error(
      fmt::format("{} comes without a tokenizer, and its vocabulary of {} tokens is none of OpenAI's: give a folder "
                  "that also holds "
                  "the tokenizer.json or vocab.json that it was trained with",
                  model.string(), size));
}

fs::path fetch_tokenizer_for(const fs::path& model, const std::string& repo, const fs::path& model_dir) {
  try {
    return fetch_model_without_weights(repo, model_dir);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{} needs the tokenizer of {}: {}", model.string(), repo, error.what()));
  }
}

void link_tokenizer(hub::LinkedFolder& folder, const fs::path& source) {
  for (const char* name : {"vocab.json", "added_tokens.json", "tokenizer.json", "normalizer.json"}) {
    if (exists(source / name)) folder.links.emplace(name, source / name);
  }
}

json config_of(const std::map<std::string, int64_t>& dims, const fs::path& file) {
  const auto size = [&](const char* name) {
    if (dims.contains(name)) return dims.at(name);
    throw std::runtime_error(
        fmt::format("{} is no openai-whisper checkpoint, as it does not state {}; for a transformers model, give the "
                    "folder that holds config.json",
                    file.string(), name));
  };
  constexpr uint64_t kMlpRatio = 4;
  return {{"model_type", "whisper"},
          {"num_mel_bins", size("n_mels")},
          {"d_model", size("n_audio_state")},
          {"encoder_layers", size("n_audio_layer")},
          {"encoder_attention_heads", size("n_audio_head")},
          {"encoder_ffn_dim", kMlpRatio * size("n_audio_state")},
          {"decoder_layers", size("n_text_layer")},
          {"decoder_attention_heads", size("n_text_head")},
          {"decoder_ffn_dim", kMlpRatio * size("n_text_state")},
          {"max_source_positions", size("n_audio_ctx")},
          {"max_target_positions", size("n_text_ctx")},
          {"vocab_size", size("n_vocab")}};
}

// `twin` is the hub's copy of the same weights, if there is known to be one. Only then do its alignment heads hold.
fs::path folder_of_openai_file(const fs::path& file, const std::string& twin, const fs::path& model_dir) {
  const json config = config_of(open_torch_file(file).dims, file);
  const fs::path source =
      fetch_tokenizer_for(file, twin.empty() ? repo_with_vocabulary(config["vocab_size"], file) : twin, model_dir);
  json generation = parse_json_file(source / "generation_config.json", [](json content) { return content; });
  if (twin.empty()) generation.erase("alignment_heads");
  hub::LinkedFolder folder{.links = {{"pytorch_model.bin", file}},
                           .texts = {{"config.json", config.dump()}, {"generation_config.json", generation.dump()}}};
  link_tokenizer(folder, source);
  return folder.create();
}

fs::path with_tokenizer(const fs::path& model, const fs::path& model_dir) {
  if (exists(model / "tokenizer.json") || exists(model / "vocab.json")) return model;
  const auto [type, size] = parse_json_file(model / "config.json", [](const json& config) {
    return std::pair(config.value("model_type", "whisper"), config.value("vocab_size", int64_t{0}));
  });
  if (type != "whisper") return model;  // only Whisper's vocabularies are standard
  hub::LinkedFolder folder;
  for (const auto& entry : fs::directory_iterator(model)) folder.links[entry.path().filename()] = entry.path();
  link_tokenizer(folder, fetch_tokenizer_for(model, repo_with_vocabulary(size, model), model_dir));
  return folder.create();
}

}  // namespace

bool is_model_path(const std::string& name) {
  std::error_code missing;
  return std::ranges::count(kShortNames, name, &ShortName::name) == 0 && fs::exists(name, missing);
}

fs::path resolve_model(const std::string& name, const fs::path& model_dir) {
  if (const auto* known = std::ranges::find(kShortNames, name, &ShortName::name); known != std::end(kShortNames)) {
    const std::string repo = fmt::format("openai/whisper-{}", known->repo);
    const fs::path file =
        (model_dir.empty() ? user_cache_folder() / "whisper" : model_dir) / fmt::format("{}.pt", known->file);
    return is_regular_file(file) ? folder_of_openai_file(file, repo, model_dir) : fetch_model(repo, model_dir);
  }
  if (converted::is_folder(name)) {
    converted::verify(name);
    return name;
  }
  if (fs::is_regular_file(name) && !name.ends_with(".safetensors")) return folder_of_openai_file(name, "", model_dir);
  if (name.find('/') == std::string::npos && !fs::exists(name)) {
    throw std::runtime_error(
        fmt::format("the model '{}' does not exist: give a folder, a .pt file, a hub name such as "
                    "openai/whisper-small, or one of {}",
                    name, fmt::join(kShortNames | std::views::transform(&ShortName::name), ", ")));
  }
  return with_tokenizer(fetch_model(name, model_dir), model_dir);
}

bool is_openai_turbo(const std::string& name) {
  if (name == "turbo" || name == "large-v3-turbo" || name == "openai/whisper-large-v3-turbo") return true;
  if (std::ranges::find(kShortNames, name, &ShortName::name) != std::end(kShortNames)) return false;
  return converted::is_folder(name) ? !converted::translates(name) : name.ends_with("large-v3-turbo.pt");
}

}  // namespace ws
