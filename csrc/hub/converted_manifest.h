// The manifest of a converted folder: the version of its format, and the size and checksum of every other file.
#pragma once

#include <filesystem>
#include <string>

namespace ws::converted {

// The text of a manifest for the files that are in `folder`.
std::string make_manifest(const std::filesystem::path& folder, bool translates);

// False if the original was known, by its name, not to translate.
bool translates(const std::filesystem::path& folder);

// Reads every file. Throws, naming it, if one is missing or has changed, or if the format is another.
void verify(const std::filesystem::path& folder);

}  // namespace ws::converted
