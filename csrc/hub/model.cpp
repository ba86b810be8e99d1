#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <stdexcept>

#include "csrc/hub/cache.h"
#include "csrc/hub/digest.h"
#include "csrc/hub/hub.h"

namespace ws::hub {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBranch = "main";
constexpr const char* kConfig = "config.json";
constexpr const char* kWeightFiles[] = {"model.safetensors", "pytorch_model.bin"};  // the first is preferred
constexpr const char* kIndexSuffix = ".index.json";
constexpr const char* kWhisperFiles[] = {"generation_config.json", "preprocessor_config.json", "vocab.json",
                                         "added_tokens.json",      "tokenizer.json",           "normalizer.json"};
constexpr const char* kWav2Vec2Files[] = {
    "preprocessor_config.json", "processor_config.json", "vocab.json",
    "added_tokens.json",        "tokenizer_config.json", "special_tokens_map.json"};

std::set<std::string> read_shard_names(const fs::path& index_file) {
  const auto index = nlohmann::json::parse(std::ifstream(index_file), nullptr, /*allow_exceptions=*/false);
  if (!index.contains("weight_map") || index["weight_map"].empty()) {
    throw std::runtime_error(fmt::format("{} has no weight_map", index_file.string()));
  }
  std::set<std::string> names;
  for (const nlohmann::json& name : index["weight_map"]) {
    if (!name.is_string() || !is_plain_name(name.get<std::string>())) {
      throw std::runtime_error(fmt::format("{} lists {}, which is not a file name", index_file.string(), name.dump()));
    }
    names.insert(name.get<std::string>());
  }
  return names;
}

class ModelRepo {
 public:
  ModelRepo(const Settings& settings, const std::string& name, bool needs_weights)
      : settings_(settings), name_(name), needs_weights_(needs_weights), cache_(settings.cache, "models", name) {}

  fs::path fetch() const {
    const std::optional<std::string> cached = cache_.read_ref(kBranch);
    if (cached && is_usable(*cached)) return cache_.snapshot(is_complete(*cached) ? *cached : try_to_complete(*cached));
    if (settings_.offline) {
      throw std::runtime_error(fmt::format("{} is not in {}, or not all of it, and HF_HUB_OFFLINE forbids a download",
                                           name_, settings_.cache.string()));
    }
    HttpClient client(settings_);
    return cache_.snapshot(download(client, latest_commit(client)));
  }

 private:
  bool lacks_weights(const std::string& commit) const {
    return needs_weights_ && std::ranges::none_of(kWeightFiles, [&](const std::string& whole) {
             const std::string index = whole + kIndexSuffix;
             const auto has = [&](const std::string& file) { return cache_.has(commit, file); };
             return has(whole) ||
                    (has(index) && std::ranges::all_of(read_shard_names(cache_.snapshot(commit) / index), has));
           });
  }

  bool is_settled(const std::string& commit, const std::string& file) const {
    return cache_.has(commit, file) || cache_.is_known_absent(commit, file);
  }

  // These need the configuration.
  bool is_wav2vec2(const std::string& commit) const {
    const auto config =
        nlohmann::json::parse(std::ifstream(cache_.snapshot(commit) / kConfig), nullptr, /*allow_exceptions=*/false);
    return config.contains("model_type") && config["model_type"] == "wav2vec2";
  }

  std::span<const char* const> optional_files(const std::string& commit) const {
    return is_wav2vec2(commit) ? std::span(kWav2Vec2Files) : std::span(kWhisperFiles);
  }

  bool is_complete(const std::string& commit) const {
    return std::ranges::all_of(optional_files(commit), [&](const char* file) { return is_settled(commit, file); });
  }

  bool is_usable(const std::string& commit) const {
    const auto has = [&](const char* file) { return cache_.has(commit, file); };
    if (!has(kConfig) || lacks_weights(commit)) return false;
    const bool has_vocabulary = is_wav2vec2(commit)
                                    ? has("vocab.json") && has("tokenizer_config.json")
                                    : has("tokenizer.json") || (has("vocab.json") && has("added_tokens.json"));
    return has_vocabulary || is_complete(commit);
  }

  // Python does not always note which files a repository lacks, so only the hub can say whether such a snapshot is
  // whole. Where the hub cannot be asked, or the cache is read-only, the snapshot will do.
  std::string try_to_complete(const std::string& cached) const {
    if (settings_.offline) return cached;
    Settings impatient = settings_;
    impatient.attempts = 1;
    HttpClient probe(impatient);
    HttpClient client(settings_);
    try {
      return download(client, latest_commit(probe));
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "Using the cached {}, which may lack optional files: {}\n", name_, error.what());
      return cached;
    }
  }

  std::string url(const std::string& revision, const std::string& file) const {
    return fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, name_, revision, file);
  }

  std::string latest_commit(HttpClient& client) const {
    std::string commit = client.describe(url(kBranch, kConfig)).commit;
    if (is_sha1(commit)) return commit;
    throw std::runtime_error(
        fmt::format("{} gave no valid commit for {}: is HF_ENDPOINT a Hugging Face hub?", settings_.endpoint, name_));
  }

  std::optional<RemoteFile> find(HttpClient& client, const std::string& commit, const std::string& file) const {
    try {
      return client.describe(url(commit, file));
    } catch (const HttpError& error) {
      if (error.status != 404) throw;
      return std::nullopt;
    }
  }

  void add_required(HttpClient& client, const std::string& commit, const std::string& file) const {
    if (!cache_.has(commit, file)) cache_.add(client, client.describe(url(commit, file)), commit, file);
  }

  // False if the repository has no such file.
  bool add_if_present(HttpClient& client, const std::string& commit, const std::string& file) const {
    if (cache_.has(commit, file)) return true;
    const std::optional<RemoteFile> remote = find(client, commit, file);
    if (remote) cache_.add(client, *remote, commit, file);
    return remote.has_value();
  }

  void add_weights(HttpClient& client, const std::string& commit) const {
    for (const std::string whole : kWeightFiles) {
      if (add_if_present(client, commit, whole)) return;
      if (!add_if_present(client, commit, whole + kIndexSuffix)) continue;
      for (const std::string& shard : read_shard_names(cache_.snapshot(commit) / (whole + kIndexSuffix))) {
        add_required(client, commit, shard);
      }
      return;
    }
    throw std::runtime_error(
        fmt::format("{} has neither model.safetensors nor pytorch_model.bin, whole or in shards", name_));
  }

  // Every file comes from one commit, even if the branch moves meanwhile. The weights and the ref come last, so
  // that an interrupted download never looks usable.
  std::string download(HttpClient& client, const std::string& commit) const {
    add_required(client, commit, kConfig);
    for (const char* file : optional_files(commit)) {
      if (!is_settled(commit, file) && !add_if_present(client, commit, file)) cache_.mark_absent(commit, file);
    }
    if (lacks_weights(commit)) add_weights(client, commit);
    cache_.write_ref(kBranch, commit);
    return commit;
  }

  Settings settings_;
  std::string name_;
  bool needs_weights_;
  RepoCache cache_;
};

Settings settings_with(const fs::path& cache) {
  Settings settings = Settings::from_environment();
  if (!cache.empty()) settings.cache = absolute(cache);
  return settings;
}

}  // namespace
}  // namespace ws::hub

namespace ws {

std::filesystem::path fetch_model_without_weights(const std::string& name, const std::filesystem::path& cache) {
  return hub::ModelRepo(hub::settings_with(cache), name, /*needs_weights=*/false).fetch();
}

std::filesystem::path fetch_model(const std::string& name_or_folder, const std::filesystem::path& cache) {
  if (std::filesystem::is_directory(name_or_folder)) return name_or_folder;
  if (std::filesystem::exists(name_or_folder)) {
    throw std::runtime_error(fmt::format("{} is a file: give the folder that holds config.json", name_or_folder));
  }
  if (!hub::is_repo_name(name_or_folder) || name_or_folder.find('/') == std::string::npos) {
    throw std::runtime_error(fmt::format(
        "the model folder '{}' does not exist (a hub name looks like openai/whisper-small)", name_or_folder));
  }
  try {
    return hub::ModelRepo(hub::settings_with(cache), name_or_folder, /*needs_weights=*/true).fetch();
  } catch (const hub::HttpError& error) {
    // "checkpoints/best" could have been meant either way.
    throw std::runtime_error(
        fmt::format("{} is not a folder here, and the hub did not supply it: {}", name_or_folder, error.what()));
  }
}

}  // namespace ws
