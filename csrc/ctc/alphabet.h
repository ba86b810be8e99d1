// What the outputs of a CTC model spell.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ws::ctc {

class Alphabet {
 public:
  // By token. A word delimiter is " ".
  Alphabet(std::vector<std::string> letters, int32_t blank);

  // Reads the files of transformers' Wav2Vec2CTCTokenizer, for a model with `size` outputs. `blank` holds only if they
  // have no padding token.
  static Alphabet load(const std::filesystem::path& folder, int64_t size, int32_t blank);

  int64_t size() const { return std::ssize(letters_); }
  int32_t blank() const { return blank_; }
  std::optional<int32_t> delimiter() const { return find(" "); }

  const std::string& letter(int32_t token) const { return letters_[token]; }
  bool is_letter(int32_t token) const { return token != blank_ && letters_[token] != " "; }
  std::optional<int32_t> find(std::string_view letter) const;

 private:
  std::vector<std::string> letters_;
  std::map<std::string, int32_t, std::less<>> tokens_;
  int32_t blank_;
};

// Chinese and Japanese have no spaces, so each of their characters is timed as a word.
bool stands_alone(char32_t code_point);

}  // namespace ws::ctc
