// Whisper's byte-level BPE tokenizer.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ws {

// Copies share one vocabulary. Every method may be called from several threads at once.
class Tokenizer {
 public:
  // Reads vocab.json and added_tokens.json, or else tokenizer.json, or else vocab.json alone.
  explicit Tokenizer(const std::filesystem::path& checkpoint_dir);

  // Adds no leading space and no prompt. A spelling such as "<|en|>" is plain text, and invalid UTF-8 is U+FFFD.
  std::vector<int32_t> encode(std::string_view text) const;

  // Drops special and timestamp tokens and keeps the leading space. Broken characters become U+FFFD.
  std::string decode(std::span<const int32_t> tokens) const;

  // As decode, but a character that is cut stays cut.
  std::string bytes(std::span<const int32_t> tokens) const;

  // `name` is the full spelling, such as "<|startoftranscript|>".
  std::optional<int32_t> special_id(std::string_view name) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ws
