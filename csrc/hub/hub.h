// Models and data sets from the Hugging Face Hub, kept in the cache that Python's huggingface_hub uses.
// Each call reads HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE and their kin afresh, and throws
// std::runtime_error with a message for the user. Threads and processes may fetch the same thing at once.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ws {

// The folder that holds a checkpoint: `name_or_folder` itself if it is a folder, else the cached snapshot of that
// hub model ("openai/whisper-small"), downloaded first where needed. A complete snapshot costs no request.
// A `cache` that is not empty takes the place of the usual one.
std::filesystem::path fetch_model(const std::string& name_or_folder, const std::filesystem::path& cache = {});

// A snapshot of a hub model that has at least its configuration and its tokenizer.
std::filesystem::path fetch_model_without_weights(const std::string& name, const std::filesystem::path& cache = {});

// XDG_CACHE_HOME, or else ~/.cache.
std::filesystem::path user_cache_folder();

// The Parquet files of one split of a hub data set, in order. A complete split costs no request.
std::vector<std::filesystem::path> fetch_dataset_shards(const std::string& repo, const std::string& config,
                                                        const std::string& split);

// The configurations of a hub data set, sorted. Only the first call makes a request.
std::vector<std::string> list_dataset_configs(const std::string& repo);

}  // namespace ws
