#include "csrc/cli/transcribe/option_table.h"

#include <algorithm>

#include "csrc/datasets/cells.h"
#include "csrc/text/languages.h"

namespace ws::cli {
namespace {

using enum Option::Scope;
using whisper_static::Script;
using whisper_static::Task;

constexpr std::string_view kBoolean = Option::kBoolean;
constexpr int kMaxBeams = 32;

void set_language(Settings& s, const Value& v) {
  s.item.transcribe.language.name =
      v.is_none() || v.is("auto") || v.is("") ? "" : language_code(datasets::trim(v.text()));
}

void set_allowed_languages(Settings& s, const Value& v) {
  std::vector<std::string>& allowed = s.item.transcribe.language.allowed;
  allowed.clear();
  for (const Value& part : v.parts()) allowed.push_back(language_code(part.text()));
}

void set_task(Settings& s, const Value& v) {
  s.item.transcribe.task = v.one_of({"transcribe", "translate"}) == "translate" ? Task::kTranslate : Task::kTranscribe;
}

void set_script(Settings& s, const Value& v) {
  constexpr std::string_view kInOrder[] = {"none", "simplified", "traditional"};
  s.item.transcribe.language.script = static_cast<Script>(v.choice(kInOrder));
}

void set_formats(Settings& s, const Value& v) {
  s.item.formats = ItemSettings().formats;
  if (v.is("all")) return;
  std::vector<output::Format> chosen;
  for (const Value& part : v.parts().empty() ? std::vector{v} : v.parts()) {
    chosen.push_back(static_cast<output::Format>(part.choice(output::kFormatNames)));
  }
  std::erase_if(s.item.formats, [&](output::Format format) { return std::ranges::count(chosen, format) == 0; });
}

void set_channel(Settings& s, const Value& v) {
  s.item.each_channel = v.is("each");
  if (s.item.each_channel) return s.item.channel.reset();
  s.item.channel = v.is("left") ? 0 : v.is("right") ? 1 : v.integer_or_none(0);
}

void set_temperature(Settings& s, const Value& v) {
  s.item.transcribe.temperature = v.parts().empty() ? std::vector{v.real(0)} : v.reals(0);
}

void set_device(Settings& s, const Value& v) {
  constexpr std::string_view kNumbered = "cuda:";
  s.gpu.reset();
  if (v.text().starts_with(kNumbered)) s.gpu = Value(v.text().substr(kNumbered.size())).integer(0);
  s.model.device = s.gpu ? "cuda" : v.one_of({"auto", "cpu", "cuda"});
}

// The body of a setter, which has the Settings as `s` and the Value as `v`.
#define SET(statement) []([[maybe_unused]] Settings& s, const Value& v) { statement; }

// clang-format off
constexpr Option kCommon[] = {
    {"model", "NAME|PATH", kRun,
     "tiny, base, small or medium (each also with .en), large, turbo (default), a Hugging Face name, a folder or a "
     ".pt file",
     SET(s.model.model = v.text())},
    {"language", "LANG", kItem, "A code or an English name; detected by default", set_language},
    {"task", "TASK", kItem, "transcribe (default), or translate into English", set_task},
    {"output_dir", "DIR", kRun, "Default: the current folder; - is standard output", SET(s.output_dir = v.text()), 'o'},
    {"output_format", "FORMAT", kItem, "txt, vtt, srt, tsv or json, several with commas, or all (default)",
     set_formats, 'f'},
    {"word_timestamps", kBoolean, kTranscribe, "Find the time of each word",
     SET(s.item.transcribe.word_timestamps = v.boolean())},
    {"initial_prompt", "TEXT", kTranscribe, "Taken as said just before the audio; sets style and spelling",
     SET(s.item.transcribe.initial_prompt = v.text())},
    {"hotwords", "TEXT", kTranscribe, "Names and terms to expect throughout", SET(s.item.transcribe.hotwords = v.text())},
    {"chunked", kBoolean, kTranscribe, "Faster for one long file: decode it in pieces, side by side",
     SET(s.item.transcribe.chunked = v.boolean())},
    {"skip_existing", kBoolean, kRun, "Leave out files whose outputs are there", SET(s.skip_existing = v.boolean())},
    {"verbose", kBoolean, kRun, "Print segments as they are ready; default: True", SET(s.verbose = v.boolean())},
};

constexpr Option kInput[] = {
    {"manifest", "FILE", kRun, "JSON lines such as {\"audio\": \"a.mp3\", \"language\": \"de\"}",
     SET(s.manifests.emplace_back(v.text()))},
    {"channel", "CHANNEL", kItem, "A number from 0, left, right, or each; mixed by default", set_channel},
    {"clip_timestamps", "LIST", kTranscribe, "Only these parts: start,end,start,... in seconds",
     SET(s.item.transcribe.clip_timestamps = v.reals(0))},
    {"allowed_languages", "LIST", kItem, "What detection may choose, such as en,de", set_allowed_languages},
    {"script", "SCRIPT", kItem, "Write Chinese as simplified or traditional", set_script},
};

constexpr Option kWords[] = {
    {"highlight_words", kBoolean, kTranscribe, "Underline each word as it is spoken",
     SET(s.item.layout.highlight_words = v.boolean())},
    {"max_line_width", "N", kTranscribe, "Characters in a line",
     SET(s.item.layout.max_line_width = v.integer_or_none(0).value_or(0))},
    {"max_line_count", "N", kTranscribe, "Lines in a subtitle; needs --max_line_width",
     SET(s.item.layout.max_line_count = v.integer_or_none(0).value_or(0))},
    {"max_words_per_line", "N", kTranscribe, "Words in a subtitle, unless both of those are set",
     SET(s.item.layout.max_words_per_line = v.integer_or_none(0).value_or(0))},
    {"prepend_punctuations", "TEXT", kTranscribe, "Marks that join the next word",
     SET(s.item.transcribe.prepend_punctuations = v.text())},
    {"append_punctuations", "TEXT", kTranscribe, "Marks that join the previous word",
     SET(s.item.transcribe.append_punctuations = v.text())},
    {"hallucination_silence_threshold", "SECONDS", kTranscribe, "Drop unlikely words between silences this long",
     SET(s.item.transcribe.hallucination_silence_threshold = v.real_or_none(0))},
};

constexpr Option kDecoding[] = {
    {"beam_size", "N", kTranscribe, "At temperature 0; default: 5; None is greedy",
     SET(s.item.transcribe.beam_size = v.integer_or_none(1, kMaxBeams))},
    {"best_of", "N", kTranscribe, "Samples above temperature 0; default: 5",
     SET(s.item.transcribe.best_of = v.integer_or_none(1, kMaxBeams))},
    {"patience", "X", kTranscribe, "Search until X times the beams have ended; default: 1",
     SET(s.item.transcribe.patience = v.real_or_none(0))},
    {"length_penalty", "X", kItem, "Exponent of the length in ranking; default: rank by the mean",
     SET(s.item.transcribe.length_penalty = v.real_or_none())},
    {"repetition_penalty", "X", kItem, "Above 1, discourages repeated tokens",
     SET(s.item.transcribe.repetition_penalty = v.real(0))},
    {"temperature", "X", kTranscribe, "Of the first try; default: 0. A list gives every try", set_temperature},
    {"temperature_increment_on_fallback", "X", kTranscribe, "Default: 0.2; None makes one try only",
     SET(s.item.temperature_increment = v.real_or_none(0.01))},
    {"compression_ratio_threshold", "X", kTranscribe, "Retry text that compresses better; default: 2.4",
     SET(s.item.transcribe.compression_ratio_threshold = v.real_or_none())},
    {"logprob_threshold", "X", kTranscribe, "Retry text that is less likely; default: -1",
     SET(s.item.transcribe.logprob_threshold = v.real_or_none())},
    {"no_speech_threshold", "X", kTranscribe, "Above it, unlikely text counts as silence; default: 0.6",
     SET(s.item.transcribe.no_speech_threshold = v.real_or_none())},
    {"condition_on_previous_text", kBoolean, kTranscribe, "Prompt with the text so far; default: True",
     SET(s.item.transcribe.condition_on_previous_text = v.boolean())},
    {"carry_initial_prompt", kBoolean, kTranscribe, "Repeat --initial_prompt for every window",
     SET(s.item.transcribe.carry_initial_prompt = v.boolean())},
    {"suppress_tokens", "LIST", kTranscribe, "Token ids; default: -1, the symbols that are not speech",
     SET(s.item.transcribe.suppress_tokens = v.integers(-1))},
    {"seed", "N", kItem, "For sampling; default: 0, so runs repeat", SET(s.item.transcribe.seed = v.natural())},
};

constexpr Option kGeneration[] = {
    {"num_beams", "N", kGenerate, "Default: 1", SET(s.item.generate.num_beams = v.integer(1, kMaxBeams))},
    {"num_return_sequences", "N", kGenerate, "The n-best list, under \"hypotheses\" in the JSON file",
     SET(s.item.generate.num_return_sequences = v.integer(1, kMaxBeams))},
    {"max_length", "N", kGenerate, "Tokens, with the prompt", SET(s.item.generate.max_length = v.integer_or_none(1))},
    {"min_length", "N", kGenerate, "Tokens, with the prompt", SET(s.item.generate.min_length = v.integer(0))},
    {"decoder_input_ids", "LIST", kGenerate, "The whole prompt", SET(s.item.generate.decoder_input_ids = v.integers(0))},
    {"return_timestamps", kBoolean, kGenerate, "Decode timestamp tokens too",
     SET(s.item.generate.return_timestamps = v.boolean())},
};

constexpr Option kMachine[] = {
    {"device", "DEVICE", kRun, "auto (default), cpu, cuda or cuda:N", set_device},
    {"threads", "N", kRun, "Default: the physical cores that this process may use",
     SET(s.model.threads = v.integer_or_none(0, whisper_static::ModelOptions::kMostThreads).value_or(0))},
    {"batch_size", "N", kRun, "Windows decoded at once; the default suits the free memory",
     SET(s.model.batch_size = v.integer(1))},
    {"encoder_batch_size", "N", kRun, "Of those, the most in one pass of the encoder; the default suits the device",
     SET(s.model.encoder_batch_size = v.integer(1))},
    {"config", "FILE", kRun, "What `whisper_static tune` found; other options override it", SET(s.config = v.text())},
    {"precision", "NAME", kRun, "auto (default) takes the shortcuts that leave this model accurate; or fp32, fp16, "
     "bf16, int8, fp8",
     SET(s.model.precision = v.one_of({"auto", "fp32", "fp16", "bf16", "int8", "fp8"}))},
    {"padding", "full|auto", kRun, "auto thins the padding of short windows; a named precision has full by default",
     SET(s.model.padding = v.one_of({"full", "auto"}))},
    {"plan", "FILE", kRun, "A stored choice of precision and padding", SET(s.model.plan = v.text())},
    {"calibrate", "DATASET", kRun, "Decide auto on this audio, not on the built-in speech",
     SET(s.model.calibrate = v.text())},
    {"model_dir", "DIR", kRun, "Where models are downloaded, and looked for", SET(s.model.model_dir = v.text())},
    {"fp16", kBoolean, kRun, "Has no effect; see --precision", SET(v.boolean())},
};
// clang-format on
#undef SET

constexpr OptionGroup kGroups[] = {
    {"Common options", kCommon},
    {"Input and language", kInput},
    {"Subtitles and words (with --word_timestamps)", kWords},
    {"Decoding", kDecoding},
    {"Decoding as transformers' generate() does, with one search for each window", kGeneration},
    {"Speed and hardware", kMachine},
};

}  // namespace

std::span<const OptionGroup> option_groups() { return kGroups; }

}  // namespace ws::cli
