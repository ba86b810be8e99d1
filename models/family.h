#pragma once

#include <filesystem>

namespace ws {

enum class Family { kWhisper, kWav2Vec2 };

// By the model type in the folder's config.json. Throws, naming the type, if it is neither.
Family family_of(const std::filesystem::path& folder);

}  // namespace ws
