#include "csrc/text/vocabulary.h"

#include <fmt/format.h>

#include <array>
#include <bitset>
#include <stdexcept>
#include <string_view>

#include "csrc/text/unicode.h"
#include "models/json_file.h"

namespace ws {
namespace {

// Far above any real vocabulary; keeps a damaged id from sizing the table.
constexpr int64_t kMaxId = 1 << 22;

// The files spell a visible Latin-1 byte as itself, and the other 68 bytes, in order, from U+0100 on.
constexpr auto kByteOfLetter = [] {
  std::array<int16_t, 256 + 68> bytes{};
  bytes.fill(-1);
  int next_stand_in = 256;
  for (int16_t byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
    bytes[visible ? byte : next_stand_in++] = byte;
  }
  return bytes;
}();

bool is_special(std::string_view spelling) { return spelling.starts_with("<|") && spelling.ends_with("|>"); }

class VocabularyReader {
 public:
  explicit VocabularyReader(const std::filesystem::path& checkpoint_dir) : folder_(checkpoint_dir.string()) {}

  void add_pieces(const nlohmann::json& ids_by_spelling) {
    for (const auto& [spelling, id] : ids_by_spelling.items()) {
      if (is_special(spelling)) {
        add_token(spelling, id);
        continue;
      }
      const size_t index = checked_id(spelling, id);
      if (index >= vocabulary_.pieces.size()) vocabulary_.pieces.resize(index + 1);
      vocabulary_.pieces[index] = bytes_of(spelling);
    }
  }

  void add_token(const std::string& spelling, const nlohmann::json& id) {
    if (is_special(spelling)) {
      vocabulary_.special_ids[spelling] = checked_id(spelling, id);
    } else {
      vocabulary_.added_words[checked_id(spelling, id)] = spelling;
    }
  }

  Vocabulary finish() {
    std::bitset<256> single_bytes;
    for (const std::string& piece : vocabulary_.pieces) {
      if (piece.size() == 1) single_bytes.set(static_cast<unsigned char>(piece[0]));
    }
    if (!single_bytes.all()) fail(fmt::format("it has tokens for only {} of the 256 bytes", single_bytes.count()));
    return std::move(vocabulary_);
  }

 private:
  int32_t checked_id(std::string_view spelling, const nlohmann::json& id) const {
    const auto value = id.get<int64_t>();
    if (value < 0 || value > kMaxId) fail(fmt::format("token '{}' has the id {}", spelling, value));
    return static_cast<int32_t>(value);
  }

  std::string bytes_of(std::string_view spelling) const {
    const unicode::Text letters = unicode::from_utf8(spelling);
    std::string bytes;
    for (int32_t i = 0; i < letters.length(); ++i) {
      const int byte = letters[i] < kByteOfLetter.size() ? kByteOfLetter[letters[i]] : -1;
      if (byte < 0) fail(fmt::format("token '{}' does not spell bytes", spelling));
      bytes += static_cast<char>(byte);
    }
    return bytes;
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw std::runtime_error(fmt::format("the vocabulary in {} is not Whisper's byte-level BPE: {}", folder_, reason));
  }

  std::string folder_;
  Vocabulary vocabulary_;
};

}  // namespace

Vocabulary read_vocabulary(const std::filesystem::path& checkpoint_dir) {
  const auto vocab_file = checkpoint_dir / "vocab.json";
  const auto added_file = checkpoint_dir / "added_tokens.json";
  const auto combined_file = checkpoint_dir / "tokenizer.json";
  VocabularyReader reader(checkpoint_dir);
  // The pair comes first because it leaves out the merge list, which the ids imply, and so parses faster.
  if (exists(vocab_file) && (exists(added_file) || !exists(combined_file))) {
    parse_json_file(vocab_file, [&](const nlohmann::json& ids) { reader.add_pieces(ids); });
    if (!exists(added_file)) return reader.finish();
    parse_json_file(added_file, [&](const nlohmann::json& ids) {
      for (const auto& [spelling, id] : ids.items()) reader.add_token(spelling, id);
    });
  } else if (exists(combined_file)) {
    parse_json_file(combined_file, [&](const nlohmann::json& tokenizer) {
      reader.add_pieces(tokenizer.at("model").at("vocab"));
      for (const auto& token : tokenizer.at("added_tokens")) reader.add_token(token.at("content"), token.at("id"));
    });
  } else {
    throw std::runtime_error(
        fmt::format("no tokenizer in {}: it needs tokenizer.json or vocab.json", checkpoint_dir.string()));
  }
  return reader.finish();
}

}  // namespace ws
