#include "csrc/ctc/alphabet.h"

#include <fmt/format.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <array>

#include "csrc/text/unicode.h"
#include "models/json_file.h"

namespace ws::ctc {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

struct TokenizerSettings {
  std::string padding = "<pad>";
  std::string unknown = "<unk>";
  std::string delimiter = "|";
  std::string language;  // chooses among several vocabularies
  std::string kind;
  bool lower_case = false;
  std::map<int64_t, std::string> added;

  void read(const json& file) {
    const auto take = [&](const char* key, std::string& value) {
      const json given = file.value(key, json());
      if (!given.is_null()) (given.is_object() ? given.at("content") : given).get_to(value);
    };
    take("pad_token", padding);
    take("unk_token", unknown);
    take("word_delimiter_token", delimiter);
    take("target_lang", language);
    take("tokenizer_class", kind);
    lower_case = file.value("do_lower_case", lower_case);
    for (const auto& [id, token] : file.value("added_tokens_decoder", json::object_t())) {
      token.at("content").get_to(added[json::parse(id).get<int64_t>()]);
    }
  }
};

void add_tokens(const json& ids, std::map<int64_t, std::string>& spellings) {
  for (const auto& [spelling, id] : ids.get<std::map<std::string, int64_t>>()) spellings[id] = spelling;
}

}  // namespace

Alphabet::Alphabet(std::vector<std::string> letters, int32_t blank) : letters_(std::move(letters)), blank_(blank) {
  for (int32_t token = 0; token < size(); ++token) {
    if (token != blank_) tokens_.emplace(letters_[token], token);
  }
}

Alphabet Alphabet::load(const fs::path& folder, int64_t size, int32_t blank) {
  const auto read = [&](const char* name, const auto& parse) {
    if (exists(folder / name)) parse_json_file(folder / name, parse);
  };
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error(fmt::format("cannot use the tokenizer in {}: {}", folder.string(), fault));
  };
  require(exists(folder / "vocab.json"), "it has no vocab.json, which a model that was fine-tuned for CTC comes with");
  TokenizerSettings settings;
  for (const char* name : {"tokenizer_config.json", "special_tokens_map.json"}) {
    read(name, [&](const json& file) { settings.read(file); });
  }
  require(settings.kind.find("Phoneme") == std::string::npos, "it spells phonemes, not letters");

  std::map<int64_t, std::string> spellings = settings.added;
  read("added_tokens.json", [&](const json& ids) { add_tokens(ids, spellings); });
  read("vocab.json", [&](const json& ids) {
    require(!ids.empty(), "vocab.json is empty");
    add_tokens(settings.language.empty() ? ids : ids.at(settings.language), spellings);
  });

  std::vector<std::string> letters(size, settings.unknown);
  for (const auto& [id, spelling] : spellings) {
    require(id >= 0, fmt::format("token '{}' has the id {}", spelling, id));
    if (id >= size) continue;  // fine-tunes often add <s> and </s> to the tokenizer alone
    letters[id] = spelling == settings.delimiter ? " " : spelling;
    if (spelling == settings.padding) blank = static_cast<int32_t>(id);
  }
  require(blank >= 0 && blank < size, "it has no padding token, which is CTC's blank");
  for (std::string& letter : letters) {
    if (settings.lower_case) letter = unicode::to_utf8(unicode::from_utf8(letter).toLower(icu::Locale::getRoot()));
  }
  return {std::move(letters), blank};
}

std::optional<int32_t> Alphabet::find(std::string_view letter) const {
  const auto found = tokens_.find(letter);
  return found == tokens_.end() ? std::nullopt : std::optional(found->second);
}

bool stands_alone(char32_t code_point) {
  return std::ranges::any_of(std::array{USCRIPT_HAN, USCRIPT_HIRAGANA, USCRIPT_KATAKANA}, [&](UScriptCode script) {
    return uscript_hasScript(static_cast<UChar32>(code_point), script) != 0 &&
           u_isalpha(static_cast<UChar32>(code_point)) != 0;
  });
}

}  // namespace ws::ctc
