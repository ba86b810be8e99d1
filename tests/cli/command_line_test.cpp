#include "csrc/cli/transcribe/command_line.h"

#include <gmock/gmock.h>

#include <sstream>

#include "csrc/cli/transcribe/option_table.h"

namespace ws::cli {
namespace {

using output::Format;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using whisper_static::GenerateOptions;
using whisper_static::TranscribeOptions;

CommandLine parse(const std::string& words) {
  std::istringstream in(words);
  return parse_command_line({std::istream_iterator<std::string>(in), {}});
}

TranscribeOptions decoding(const std::string& words) {
  return std::get<TranscribeOptions>(parse("a.wav " + words).settings.item.decoding());
}

TEST(CommandLine, TheDefaultsAreThoseOfTheWhisperCommand) {
  const Settings settings = parse("a.wav").settings;
  EXPECT_EQ(settings.model.model, "turbo");
  EXPECT_EQ(settings.output_dir, ".");
  EXPECT_EQ(settings.item.formats.size(), 5);
  EXPECT_TRUE(settings.verbose);
  const TranscribeOptions options = decoding("");
  EXPECT_THAT(options.temperature, Pointwise(DoubleNear(1e-12), {0.0, 0.2, 0.4, 0.6, 0.8, 1.0}));
  EXPECT_EQ(options.beam_size, 5);
  EXPECT_EQ(options.best_of, 5);
  EXPECT_THAT(options.suppress_tokens, ElementsAre(-1));
  EXPECT_TRUE(options.condition_on_previous_text);
}

TEST(CommandLine, TakesEveryFlagOfTheWhisperCommandInBothSpellings) {
  const std::string line =
      "a.wav --model small.en --model_dir models --device cuda:1 --output_dir out --output_format srt --verbose False "
      "--task translate --language German --temperature 0 --best_of 3 --beam_size 2 --patience 2 "
      "--length_penalty 0.6 --suppress_tokens -1,7 --initial_prompt Hello --carry_initial_prompt True "
      "--condition_on_previous_text False --fp16 False --temperature_increment_on_fallback 0.5 "
      "--compression_ratio_threshold None --logprob_threshold -0.5 --no_speech_threshold 0.3 --word_timestamps True "
      "--prepend_punctuations [( --append_punctuations ]) --highlight_words True --max_line_width 40 "
      "--max_line_count 2 --max_words_per_line 7 --threads 3 --clip_timestamps 1,2.5,9 "
      "--hallucination_silence_threshold 2 b.wav";
  std::string with_hyphens = line;
  std::ranges::replace(with_hyphens, '_', '-');
  for (const std::string& words : {line, with_hyphens}) {
    const auto [settings, inputs, wants_help] = parse(words);
    EXPECT_THAT(inputs, ElementsAre("a.wav", "b.wav"));
    const whisper_static::ModelOptions& model = settings.model;
    EXPECT_EQ(std::tie(model.model, model.model_dir, model.device, settings.gpu, model.threads, model.precision),
              std::tuple("small.en", "models", "cuda", 1, 3, "auto"));
    EXPECT_EQ(std::tie(settings.output_dir, settings.verbose), std::tuple("out", false));
    EXPECT_THAT(settings.item.formats, ElementsAre(Format::kSrt));
    EXPECT_THAT(settings.item.writer_options(), testing::FieldsAre(true, true, 40, 2, 7));
    const auto o = std::get<TranscribeOptions>(settings.item.decoding());
    EXPECT_EQ(std::tie(o.task, o.language.name, o.best_of, o.beam_size, o.patience, o.length_penalty),
              std::tuple(whisper_static::Task::kTranslate, "de", 3, 2, 2.0, 0.6));
    EXPECT_EQ(std::tie(o.initial_prompt, o.carry_initial_prompt, o.condition_on_previous_text),
              std::tuple("Hello", true, false));
    EXPECT_EQ(std::tie(o.compression_ratio_threshold, o.logprob_threshold, o.no_speech_threshold),
              std::tuple(std::nullopt, -0.5, 0.3));
    EXPECT_EQ(std::tie(o.prepend_punctuations, o.append_punctuations, o.hallucination_silence_threshold),
              std::tuple("[(", "])", 2.0));
    EXPECT_THAT(o.temperature, ElementsAre(0, 0.5, 1));
    EXPECT_THAT(o.suppress_tokens, ElementsAre(-1, 7));
    EXPECT_THAT(o.clip_timestamps, ElementsAre(1, 2.5, 9));
    EXPECT_EQ(settings.item.beams(), 3);
  }
}

TEST(CommandLine, TakesOurOwnFlags) {
  const Settings settings =
      parse(
          "--chunked a.wav --channel right --script traditional --hotwords Kyiv --allowed-languages en,German "
          "--seed 18446744073709551615 --skip-existing --precision int8 --padding auto --plan p.json "
          "--calibrate calls --batch-size 4 -f json,txt")
          .settings;
  const whisper_static::ModelOptions& model = settings.model;
  EXPECT_EQ(std::tie(model.precision, model.padding, model.plan, model.calibrate, model.batch_size),
            std::tuple("int8", "auto", "p.json", "calls", 4));
  const TranscribeOptions& o = settings.item.transcribe;
  EXPECT_EQ(std::tie(o.chunked, o.language.script, o.hotwords, o.seed, settings.item.channel, settings.skip_existing),
            std::tuple(true, whisper_static::Script::kTraditional, "Kyiv", UINT64_MAX, 1, true));
  EXPECT_THAT(o.language.allowed, ElementsAre("en", "de"));
  EXPECT_THAT(settings.item.formats, ElementsAre(Format::kTxt, Format::kJson));
}

TEST(CommandLine, ReadsWhatArgparseReads) {
  EXPECT_EQ(decoding("--lang=hi").language.name, "hi");
  EXPECT_EQ(decoding("--language de --language None").language.name, "");
  EXPECT_FALSE(decoding("--word_timestamps=False").word_timestamps);
  EXPECT_THAT(decoding("--suppress_tokens=").suppress_tokens, ElementsAre());
  EXPECT_THAT(decoding("--temperature_increment_on_fallback None").temperature, ElementsAre(0));
  EXPECT_EQ(parse("a --threads None -oout").settings.output_dir, "out");
  EXPECT_THAT(parse("a -f=tsv").settings.item.formats, ElementsAre(Format::kTsv));
  EXPECT_THAT(parse("[a,b] --word_timestamps c - -- --model True").inputs,
              ElementsAre("[a,b]", "c", "-", "--model", "True"));
  const CommandLine line = parse_command_line({"--initial_prompt", "", "a b.wav", "--hotwords", "--x y"});
  EXPECT_THAT(line.inputs, ElementsAre("a b.wav"));
  EXPECT_EQ(line.settings.item.transcribe.hotwords, "--x y");
}

TEST(CommandLine, AsksOnlyForTheBeamsThatATryUses) {
  EXPECT_EQ(decoding("--temperature_increment_on_fallback None").best_of, std::nullopt);
  EXPECT_EQ(decoding("--temperature 0.5 --patience 2").patience, std::nullopt);
  EXPECT_EQ(parse("a --temperature 0.5 --best_of 2").settings.item.beams(), 2);
  EXPECT_EQ(parse("a --beam_size None --temperature_increment_on_fallback None").settings.item.beams(), 1);
}

TEST(CommandLine, TransformersNamesChooseItsDecoding) {
  const ItemSettings item = parse("a --num_beams 4 --length_penalty 2 --language de --max_length 50").settings.item;
  const auto options = std::get<GenerateOptions>(item.decoding());
  EXPECT_EQ(std::tie(options.num_beams, options.length_penalty, options.language.name, options.max_length),
            std::tuple(4, 2.0, "de", 50));
  EXPECT_EQ(item.beams(), 4);
}

TEST(CommandLine, FaultsAreNamed) {
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "at least one file"},
           {"a --modle tiny", "unknown or ambiguous option --modle"},
           {"a --output x", "unknown or ambiguous option --output"},
           {"a -x", "option -x"},
           {"a --model", "--model needs a value"},
           {"a --beam_size 0", "--beam_size: expected a whole number from 1 to 32, not '0'"},
           {"a --beam_size 2.5", "whole number"},
           {"a --threads 1e30", "whole number"},
           {"a --temperature nan", "--temperature: expected a number from 0 up"},
           {"a --temperature=", "--temperature: expected a number"},
           {"a --temperature_increment_on_fallback 0", "from 0.01 up"},
           {"a --verbose=maybe", "True or False"},
           {"a -f doc", "one of txt, vtt, srt, tsv, json"},
           {"a --output_format=", "one of txt"},
           {"a --language klingon", "unknown language 'klingon'"},
           {"a --device mps", "one of auto, cpu, cuda"},
           {"a --max_line_width 40", "--max_line_width needs --word_timestamps True"},
           {"a --num_beams 2 --beam_size 2", "--num_beams chooses transformers' way of decoding"},
           {"a -o -", "standard output takes one format"}}) {
    EXPECT_THAT([&] { parse(words); }, testing::ThrowsMessage<UsageError>(HasSubstr(message))) << words;
  }
}

TEST(CommandLine, HelpHasExamplesThatParseAndThenEveryOption) {
  EXPECT_TRUE(parse("--beam_size x -h").wants_help);
  const std::string help = help_text();
  EXPECT_LT(help.find("Examples:"), help.find("Common options:"));
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) EXPECT_THAT(help, HasSubstr(" --" + std::string(option.name) + " "));
  }
  const std::string command = " whisper_static transcribe ";
  std::istringstream lines(help.substr(help.find("Examples:"), help.find("Common options:") - help.find("Examples:")));
  int examples = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find(command) == std::string::npos) continue;
    EXPECT_EQ(parse(line.substr(line.find(command) + command.size())).inputs.size(), 1) << line;
    ++examples;
  }
  EXPECT_GE(examples, 3);
}

}  // namespace
}  // namespace ws::cli
