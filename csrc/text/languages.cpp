#include "csrc/text/languages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

namespace ws {
namespace {

struct Language {
  std::string_view code;
  std::string_view name;
};

constexpr Language kLanguages[] = {
    {"af", "afrikaans"},      {"am", "amharic"},     {"ar", "arabic"},
    {"as", "assamese"},       {"az", "azerbaijani"}, {"ba", "bashkir"},
    {"be", "belarusian"},     {"bg", "bulgarian"},   {"bn", "bengali"},
    {"bo", "tibetan"},        {"br", "breton"},      {"bs", "bosnian"},
    {"ca", "catalan"},        {"cs", "czech"},       {"cy", "welsh"},
    {"da", "danish"},         {"de", "german"},      {"el", "greek"},
    {"en", "english"},        {"es", "spanish"},     {"et", "estonian"},
    {"eu", "basque"},         {"fa", "persian"},     {"fi", "finnish"},
    {"fo", "faroese"},        {"fr", "french"},      {"gl", "galician"},
    {"gu", "gujarati"},       {"ha", "hausa"},       {"haw", "hawaiian"},
    {"he", "hebrew"},         {"hi", "hindi"},       {"hr", "croatian"},
    {"ht", "haitian creole"}, {"hu", "hungarian"},   {"hy", "armenian"},
    {"id", "indonesian"},     {"is", "icelandic"},   {"it", "italian"},
    {"ja", "japanese"},       {"jw", "javanese"},    {"ka", "georgian"},
    {"kk", "kazakh"},         {"km", "khmer"},       {"kn", "kannada"},
    {"ko", "korean"},         {"la", "latin"},       {"lb", "luxembourgish"},
    {"ln", "lingala"},        {"lo", "lao"},         {"lt", "lithuanian"},
    {"lv", "latvian"},        {"mg", "malagasy"},    {"mi", "maori"},
    {"mk", "macedonian"},     {"ml", "malayalam"},   {"mn", "mongolian"},
    {"mr", "marathi"},        {"ms", "malay"},       {"mt", "maltese"},
    {"my", "myanmar"},        {"ne", "nepali"},      {"nl", "dutch"},
    {"nn", "nynorsk"},        {"no", "norwegian"},   {"oc", "occitan"},
    {"pa", "punjabi"},        {"pl", "polish"},      {"ps", "pashto"},
    {"pt", "portuguese"},     {"ro", "romanian"},    {"ru", "russian"},
    {"sa", "sanskrit"},       {"sd", "sindhi"},      {"si", "sinhala"},
    {"sk", "slovak"},         {"sl", "slovenian"},   {"sn", "shona"},
    {"so", "somali"},         {"sq", "albanian"},    {"sr", "serbian"},
    {"su", "sundanese"},      {"sv", "swedish"},     {"sw", "swahili"},
    {"ta", "tamil"},          {"te", "telugu"},      {"tg", "tajik"},
    {"th", "thai"},           {"tk", "turkmen"},     {"tl", "tagalog"},
    {"tr", "turkish"},        {"tt", "tatar"},       {"uk", "ukrainian"},
    {"ur", "urdu"},           {"uz", "uzbek"},       {"vi", "vietnamese"},
    {"yi", "yiddish"},        {"yo", "yoruba"},      {"yue", "cantonese"},
    {"zh", "chinese"},
};

// Other names, and the standard codes of languages that Whisper files under another.
constexpr Language kAliases[] = {
    {"bn", "bangla"},   {"ca", "valencian"}, {"es", "castilian"},     {"fa", "farsi"},   {"he", "iw"},
    {"ht", "haitian"},  {"jw", "jv"},        {"lb", "letzeburgesch"}, {"my", "burmese"}, {"nl", "flemish"},
    {"no", "nb"},       {"no", "bokmal"},    {"pa", "panjabi"},       {"ps", "pushto"},  {"ro", "moldavian"},
    {"ro", "moldovan"}, {"si", "sinhalese"}, {"sl", "slovene"},       {"tl", "fil"},     {"tl", "filipino"},
    {"yue", "zh-yue"},  {"zh", "cmn"},       {"zh", "mandarin"},
};

constexpr std::string_view kUnspaced[] = {"bo", "ja", "km", "lo", "my", "th", "yue", "zh"};

std::optional<std::string> look_up(std::string_view key) {
  for (const auto& [code, name] : kLanguages) {
    if (key == code || key == name) return std::string(code);
  }
  for (const auto& [code, alias] : kAliases) {
    if (key == alias) return std::string(code);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_language_code(std::string_view name_or_code) {
  std::string key(name_or_code);
  for (char& letter : key) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    if (letter == '_') letter = '-';
  }
  if (auto code = look_up(key)) return code;
  // A locale starts with a code of two or three letters.
  const size_t region = key.find('-');
  return region <= 3 ? look_up(key.substr(0, region)) : std::nullopt;
}

std::string language_code(std::string_view name_or_code) {
  if (auto code = find_language_code(name_or_code)) return *code;
  throw std::runtime_error(
      fmt::format("unknown language '{}': give an English name (hindi), a locale (zh-CN) or one of Whisper's codes: {}",
                  name_or_code, fmt::join(kLanguages | std::views::transform(&Language::code), ", ")));
}

std::string language_name(std::string_view code) {
  const auto* language = std::ranges::find(kLanguages, code, &Language::code);
  if (language == std::end(kLanguages)) return std::string(code);
  std::string name(language->name);
  for (size_t i = 0; i < name.size(); ++i) {
    if (i == 0 || name[i - 1] == ' ') name[i] += 'A' - 'a';
  }
  return name;
}

bool is_unspaced(std::string_view code) { return std::ranges::find(kUnspaced, code) != std::end(kUnspaced); }

}  // namespace ws
