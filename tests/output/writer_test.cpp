#include "csrc/output/writer.h"

#include <gmock/gmock.h>
#include <malloc.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tests/support/files.h"

namespace ws::output {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using whisper_static::Segment;
using whisper_static::Transcript;

Transcript transcript_of(const json& result) {
  Transcript transcript{.language = result["language"]};
  for (const json& in : result["segments"]) {
    Segment& segment = transcript.segments.emplace_back(
        Segment{in["id"], in["seek"], in["start"], in["end"], in["text"], in["tokens"], in["temperature"],
                in["avg_logprob"], in["compression_ratio"], in["no_speech_prob"]});
    for (const json& word : in.value("words", json::array())) {
      segment.words.push_back({word["word"], word["start"], word["end"], word["probability"]});
    }
  }
  return transcript;
}

Transcript saying(const std::string& text) { return {.segments = {{.start = 1, .end = 2, .text = text}}}; }

std::vector<std::string> split(const std::string& text, const std::string& end) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size(); start += parts.back().size() + end.size()) {
    parts.push_back(text.substr(start, text.find(end, start) - start));
  }
  return parts;
}

TEST(Writers, WriteTheBytesOfOpenAiWhisper) {
  const auto lines = split(test::read_file(test::source_dir() / "tests/output/oracle_cases.jsonl"), "\n");
  ASSERT_GE(lines.size(), 30);
  for (const std::string& line : lines) {
    const json expected = json::parse(line);
    const Transcript transcript = transcript_of(json::parse(expected["json"].get<std::string>()));
    const WriterOptions options{expected["words"], expected.value("highlight_words", false),
                                expected.value("max_line_width", 0), expected.value("max_line_count", 0),
                                expected.value("max_words_per_line", 0)};
    for (size_t format = 0; format < kFormatNames.size(); ++format) {
      ASSERT_EQ(format_transcript(transcript, Format(format), options),
                expected[kFormatNames[format]].get<std::string>());
    }
  }
}

TEST(Writers, MarkupStaysText) {
  const Transcript transcript = saying(" <b>a</b> ---> R&D {\\an8}\tb\n\nc");
  EXPECT_EQ(format_transcript(transcript, Format::kVtt, {}),
            "WEBVTT\n\n00:01.000 --> 00:02.000\n&lt;b>a&lt;/b> -> R&amp;D {\\an8} b  c\n\n");
  EXPECT_EQ(format_transcript(transcript, Format::kSrt, {}),
            "1\n00:00:01,000 --> 00:00:02,000\n<\u2060b>a<\u2060/b> -> R&D {\u2060\\an8} b  c\n\n");
  EXPECT_EQ(format_transcript(transcript, Format::kTsv, {}),
            "start\tend\ttext\n1000\t2000\t<b>a</b> ---> R&D {\\an8} b  c\n");
  EXPECT_EQ(json::parse(format_transcript(transcript, Format::kJson, {}))["text"], transcript.segments[0].text);
}

TEST(Writers, NoTextBreaksAFile) {
  const std::vector<std::string> parts = {"-",  "--", ">",    "-->",    "<b>",  "\n", "\n\n",  "\r\n",
                                          "\t", " ",  "\xe8", "\u2028", "\x1b", "\"", " word", {'\0'}};
  std::mt19937 random(7);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 200; ++trial) {
    Transcript transcript;
    for (int i = 0; i < 3; ++i) {
      Segment& segment = transcript.segments.emplace_back(Segment{.text = "x"});
      for (int j = 0; j < 5; ++j) {
        segment.text += segment.words.emplace_back(parts[below(16)] + parts[below(16)], j, j + 0.5).word;
      }
    }
    const WriterOptions options{trial % 4 > 0, trial % 4 == 1, below(9), below(4), below(4)};
    const auto document = [&](Format format) {
      std::string text = format_transcript(transcript, format, options);
      EXPECT_NO_THROW(json(text).dump()) << "not UTF-8";
      EXPECT_EQ(text.find_first_of(std::string("\r\x1b\0", 3)), std::string::npos);
      return text;
    };
    EXPECT_EQ(json::parse(document(Format::kJson))["segments"].size(), 3);
    EXPECT_EQ(split(document(Format::kTxt), "\n").size(), 3);
    EXPECT_THAT(document(Format::kTsv), MatchesRegex("([^\t\n]+\t[^\t\n]+\t[^\t\n]+\n){4}"));
    const std::string cue = "[0-9:.,]+ --> [0-9:.,]+\n(([^\n]+\n)+|\n)\n";
    EXPECT_THAT(document(Format::kSrt), MatchesRegex("([0-9]+\n" + cue + ")+"));
    EXPECT_THAT(document(Format::kVtt), MatchesRegex("WEBVTT\n\n(" + cue + ")+"));
    for (const std::string& line : split(document(Format::kSrt) + document(Format::kVtt), "\n")) {
      EXPECT_THAT(line, Not(HasSubstr("<b>")));
      EXPECT_THAT(line, testing::AnyOf(Not(HasSubstr("-->")), MatchesRegex("[0-9:.,]+ --> [0-9:.,]+")));
    }
  }
}

TEST(Writers, JsonHasHypothesesAndNeverNaN) {
  Transcript transcript = saying(" a");
  transcript.segments[0].avg_logprob = -std::numeric_limits<double>::infinity();
  transcript.hypotheses = {{" a", {1, 2}, -0.5}, {" b", {3}, -1}};
  const json result = json::parse(format_transcript(transcript, Format::kJson, {}));
  EXPECT_TRUE(result["segments"][0]["avg_logprob"].is_null());
  EXPECT_EQ(result["hypotheses"], json::parse(R"([{"text": " a", "tokens": [1, 2], "score": -0.5},
                                                  {"text": " b", "tokens": [3], "score": -1}])"));
}

TEST(Writers, TenHoursNeedLittleMemory) {
  constexpr int kSegments = 7200;
  const auto heap = [] { return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  for (size_t format = 0; format < kFormatNames.size(); ++format) {
    const int64_t before = heap();
    const auto writer = make_writer(Format(format), {.words = true, .max_line_width = 42, .max_line_count = 2});
    for (int i = 0; i < kSegments; ++i) {
      const std::string text = " " + std::string(100, 'a') + "#" + std::to_string(i) + "#";
      writer->add({.start = 5.0 * i, .end = 5.0 * i + 4, .text = text, .words = {{text, 5.0 * i, 5.0 * i + 4}}});
    }
    EXPECT_LT(heap() - before, 300'000) << kFormatNames[format];
    std::string document;
    writer->finish({}, [&](std::string_view piece) { document += piece; });
    size_t position = 0;
    for (int i = 0; i < kSegments; ++i) position = document.find("a#" + std::to_string(i) + "#", position);
    EXPECT_NE(position, std::string::npos) << kFormatNames[format];
    EXPECT_EQ(json::accept(document), Format(format) == Format::kJson);
  }
}

}  // namespace
}  // namespace ws::output
