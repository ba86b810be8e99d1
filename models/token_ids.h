// Where the ids of special tokens come from when a checkpoint's generation config does not give them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace ws {

// The sizes of the three vocabularies that OpenAI published.
inline constexpr int64_t kEnglishVocabulary = 51864;
inline constexpr int64_t kMultilingualVocabulary = 51865;
inline constexpr int64_t kLargeV3Vocabulary = 51866;

// Each gives an object from spellings such as "<|en|>" to ids, which is empty if its source has nothing to say.
nlohmann::json ids_in_tokenizer_json(const std::filesystem::path& folder);
nlohmann::json ids_of_openai_vocabulary(int64_t size);

}  // namespace ws
