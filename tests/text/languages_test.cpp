#include "csrc/text/languages.h"

#include <gmock/gmock.h>

#include <map>

namespace ws {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Languages, AcceptsCodesNamesAliasesAndLocales) {
  const std::map<std::string, std::string> codes = {
      {"hi", "hi"},         {"HI", "hi"},     {"Hindi", "hi"}, {"Haitian Creole", "ht"}, {"mandarin", "zh"},
      {"Burmese", "my"},    {"zh-CN", "zh"},  {"zh_TW", "zh"}, {"sv-SE", "sv"},          {"pa-IN", "pa"},
      {"nn-NO", "nn"},      {"nb-NO", "no"},  {"jv", "jw"},    {"yue", "yue"},           {"zh-yue", "yue"},
      {"Cantonese", "yue"}, {"haw-US", "haw"}};
  for (const auto& [given, code] : codes) EXPECT_EQ(language_code(given), code) << given;
}

TEST(Languages, RejectsWhatWhisperDoesNotKnow) {
  for (const char* given : {"", "-", "ga-IE", "nan-tw", "english-ish", "test"}) {
    EXPECT_EQ(find_language_code(given), std::nullopt) << given;
  }
  EXPECT_THAT([] { language_code("Elvish"); },
              ThrowsMessage<std::runtime_error>(AllOf(HasSubstr("'Elvish'"), HasSubstr("yue, zh"))));
}

TEST(Languages, KnowsUnspacedScripts) {
  for (const char* code : {"zh", "yue", "ja", "th", "lo", "my", "km", "bo"}) EXPECT_TRUE(is_unspaced(code)) << code;
  for (const char* code : {"en", "hi", "ko", ""}) EXPECT_FALSE(is_unspaced(code)) << code;
}

TEST(Languages, CodesHaveNames) {
  EXPECT_EQ(language_name("hi"), "Hindi");
  EXPECT_EQ(language_name("ht"), "Haitian Creole");
  EXPECT_EQ(language_name("xx"), "xx");
}

}  // namespace
}  // namespace ws
