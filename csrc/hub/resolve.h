// From whatever a user calls a model to a folder with its configuration, weights and tokenizer.
#pragma once

#include <filesystem>
#include <string>

namespace ws {

// `name` is one of openai-whisper's short names, one of its .pt files, a folder or a hub name. `model_dir` is searched
// for openai-whisper's own downloads, and takes ours.
//
// A .pt file or a bare training checkpoint has no tokenizer. It gets a folder of links in the user's cache, with the
// tokenizer of the OpenAI model whose vocabulary is as large. A converted folder is verified.
std::filesystem::path resolve_model(const std::string& name, const std::filesystem::path& model_dir = {});

// Whether resolve_model() takes it for a path. A short name wins over a folder of that name.
bool is_model_path(const std::string& name);

// OpenAI's large-v3-turbo, or a folder converted from it. By name, since a fine-tune of it has the same config and may
// have learnt to translate.
bool is_openai_turbo(const std::string& name);

}  // namespace ws
