#include "csrc/text/tokenizer.h"

#include <gmock/gmock.h>

#include <future>
#include <nlohmann/json.hpp>

#include "tests/support/files.h"
#include "tests/support/models.h"
#include "tests/text/property.h"

namespace ws {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Tokens = std::vector<int32_t>;

std::filesystem::path tiny_dir() { return test::model_dir("openai/whisper-tiny"); }

// Each byte under its own value as id, then two merges.
json small_vocabulary() {
  json ids = {{"bc", 256}, {"ab", 257}};
  int stand_in = 256;
  for (int byte = 0; byte < 256; ++byte) {
    const int letter = byte <= 32 || (byte >= 127 && byte <= 160) || byte == 173 ? stand_in++ : byte;
    const std::string two_bytes = {static_cast<char>(0xc0 | letter >> 6), static_cast<char>(0x80 | (letter & 0x3f))};
    ids[letter < 128 ? std::string(1, static_cast<char>(letter)) : two_bytes] = byte;
  }
  return ids;
}

void expect_small_vocabulary(const Tokenizer& tokenizer) {
  EXPECT_THAT(tokenizer.encode("abc ab"), ElementsAre('a', 256, ' ', 257));
  EXPECT_EQ(tokenizer.special_id("<|endoftext|>"), 258);
  EXPECT_EQ(tokenizer.special_id("<|yue|>"), 259);
  EXPECT_EQ(tokenizer.special_id("señor"), std::nullopt);
  EXPECT_EQ(tokenizer.decode(Tokens{259, 257, ' ', 260, 258}), "ab señor");
}

TEST(Tokenizer, ReadsVocabAndAddedTokens) {
  const test::TempDir dir;
  json vocabulary = small_vocabulary();
  vocabulary["<|endoftext|>"] = 258;
  dir.write("vocab.json", vocabulary.dump());
  dir.write("added_tokens.json", R"({"<|yue|>": 259, "señor": 260})");
  expect_small_vocabulary(Tokenizer(dir.path()));
}

TEST(Tokenizer, ReadsVocabAlone) {
  const test::TempDir dir;
  dir.write("vocab.json", small_vocabulary().dump());
  EXPECT_EQ(Tokenizer(dir.path()).decode(Tokens{258, 257, 'c'}), "abc");
}

TEST(Tokenizer, ReadsTokenizerJson) {
  const test::TempDir dir;
  json file = json::parse(R"({"added_tokens": [{"id": 258, "content": "<|endoftext|>"},
                              {"id": 259, "content": "<|yue|>"}, {"id": 260, "content": "señor"}]})");
  file["model"]["vocab"] = small_vocabulary();
  dir.write("tokenizer.json", file.dump());
  expect_small_vocabulary(Tokenizer(dir.path()));
}

TEST(Tokenizer, NamesWhatIsWrongWithItsFiles) {
  const test::TempDir dir;
  const auto load = [&] { return Tokenizer(dir.path()); };
  EXPECT_THAT(load, ThrowsMessage<std::runtime_error>(HasSubstr("no tokenizer in")));
  dir.write("added_tokens.json", "{}");
  for (const auto& [vocabulary, message] :
       {std::pair{R"({"a": 0, "b)", "vocab.json is damaged"}, std::pair{R"({"a": "0"})", "vocab.json is damaged"},
        std::pair{R"({"a": -1})", "has the id -1"}, std::pair{R"({"▁a": 0})", "does not spell bytes"},
        std::pair{R"({"a": 0})", "only 1 of the 256 bytes"}}) {
    dir.write("vocab.json", vocabulary);
    EXPECT_THAT(load, ThrowsMessage<std::runtime_error>(HasSubstr(message)));
  }
}

TEST(Tokenizer, DropsSpecialTimestampAndUnlistedTokens) {
  const Tokenizer tokenizer(tiny_dir());
  Tokens tokens = tokenizer.encode(" Low tide");
  for (const char* name : {"<|startoftranscript|>", "<|hi|>", "<|1.00|>", "<|endoftext|>"}) {
    tokens.insert(tokens.begin() + 1, tokenizer.special_id(name).value());
  }
  tokens.insert(tokens.end(), {-1, 60'000});
  EXPECT_EQ(tokenizer.decode(tokens), " Low tide");
  EXPECT_EQ(tokenizer.special_id("<|startoftranscript|>"), 50258);
  EXPECT_EQ(tokenizer.special_id("<|yue|>"), std::nullopt);
}

TEST(Tokenizer, EncodesInvalidUtf8AsReplacementCharacters) {
  const Tokenizer tokenizer(tiny_dir());
  EXPECT_EQ(tokenizer.encode("a\xff z\xe0\xa4"), tokenizer.encode("a\ufffd z\ufffd"));
}

TEST(Tokenizer, RoundTripsAnyText) {
  const Tokenizer tokenizer(tiny_dir());
  test::expect_property([&] {
    const std::string text =
        *test::text_of({" ", "\n", "a", "The", "'s", "7", "!", "कि", "語", "😀", "<|en|>", "<unk>"});
    RC_ASSERT(tokenizer.decode(tokenizer.encode(text)) == text);
  });
}

TEST(Tokenizer, DecodesAnyTokensToValidUtf8) {
  const Tokenizer tokenizer(tiny_dir());
  test::expect_property([&] {
    const auto single_bytes = *rc::gen::container<Tokens>(rc::gen::resize(100, rc::gen::inRange(0, 256)));
    const std::string text = tokenizer.decode(single_bytes);
    RC_ASSERT(json::parse(json(text).dump()).get<std::string>() == text);  // dump() throws on invalid UTF-8.
  });
}

TEST(Tokenizer, ACharacterMaySpanTokens) {
  const Tokenizer tokenizer(tiny_dir());
  const Tokens tokens = tokenizer.encode("龘");
  ASSERT_GT(tokens.size(), 1);
  const auto first = std::span(tokens).first(1);
  EXPECT_EQ(tokenizer.decode(first), "\ufffd");
  EXPECT_EQ(tokenizer.bytes(first) + tokenizer.bytes(std::span(tokens).subspan(1)), "龘");
}

TEST(Tokenizer, ThreadsMayRaceToTheFirstEncode) {
  const Tokenizer tokenizer(tiny_dir());
  std::vector<std::future<Tokens>> results(4);
  for (auto& result : results) result = std::async(std::launch::async, [&] { return tokenizer.encode(" नदी 42"); });
  for (auto& result : results) EXPECT_EQ(tokenizer.decode(result.get()), " नदी 42");
}

}  // namespace
}  // namespace ws
