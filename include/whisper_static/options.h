// How a model is loaded, and how each item is decoded.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace whisper_static {

struct ModelOptions {
  static constexpr int kMostThreads = 1024;

  std::string model = "turbo";      // a short name, a Hugging Face name, a folder or a checkpoint file
  std::filesystem::path model_dir;  // where downloads go, if not to Hugging Face's cache
  std::string device = "auto";      // "cpu", "cuda" or "auto"
  std::string precision = "auto";   // or "fp32", "fp16", "bf16", "int8", "fp8"
  std::string padding;              // "full" or "auto"; empty is "auto" only where the precision is
  std::filesystem::path plan;       // a stored plan, in place of those two
  std::string calibrate;            // a data set on which "auto" is decided, in place of the built-in speech
  int threads = 0;                  // 0: every core that the process may use
  int batch_size = 0;               // windows of audio decoded at once; 0 suits the model and the free memory
  int encoder_batch_size = 0;       // of those, the most in one pass of the encoder; 0 suits the device
  // What items may ask for. Buffers and graphs are made for it at the start.
  int max_beams = 5;  // the largest beam_size, best_of or num_beams; at most 32
  bool word_timestamps = true;
  // Called often during a download or a probe, on the thread that loads. What it throws ends the loading.
  std::function<void()> on_loading;
};

enum class Task { kTranscribe, kTranslate };

// How Chinese is written.
enum class Script { kAsDecoded, kSimplified, kTraditional };

// What both kinds of decoding share.
struct Language {
  std::string name;                  // a code, an English name or a locale; empty to detect it
  std::vector<std::string> allowed;  // what detection may choose; empty for any
  Script script = Script::kAsDecoded;
};

// Audio of any length. Names, meanings and defaults are those of openai-whisper's `transcribe()`; unset is its None.
// wav2vec2 takes word_timestamps and clip_timestamps, only reports the language, and refuses what Whisper alone has.
struct TranscribeOptions {
  Language language;
  Task task = Task::kTranscribe;

  std::vector<double> temperature = {0.0, 0.2, 0.4, 0.6, 0.8, 1.0};  // tried in turn until a window passes
  std::optional<int> beam_size;                                      // at temperature 0
  std::optional<double> patience;
  std::optional<int> best_of;            // above temperature 0
  std::optional<double> length_penalty;  // ranks by log-probability / ((5 + length) / 6) ^ this; unset, by its mean
  std::optional<int> sample_len;         // the most tokens for a window; unset is half of the model's positions
  std::vector<int32_t> suppress_tokens = {-1};  // -1 stands for the symbols that are not speech
  bool suppress_blank = true;
  bool without_timestamps = false;
  std::optional<double> max_initial_timestamp = 1.0;

  std::optional<double> compression_ratio_threshold = 2.4;  // unset also lets repetition loops run
  std::optional<double> logprob_threshold = -1.0;
  std::optional<double> no_speech_threshold = 0.6;  // unset also decodes silence and steady noise

  bool condition_on_previous_text = true;
  std::string initial_prompt;
  bool carry_initial_prompt = false;

  bool word_timestamps = false;
  std::string prepend_punctuations = "\"'“¿([{-";
  std::string append_punctuations = "\"'.。,，!！?？:：”)]}、";
  std::optional<double> hallucination_silence_threshold;  // seconds; has an effect only with word_timestamps
  std::vector<double> clip_timestamps;                    // start, end, start, ... in seconds; the last end is optional

  // openai-whisper lacks these.
  std::string hotwords;           // names and terms, put in every window's prompt
  double repetition_penalty = 1;  // as in GenerateOptions
  uint64_t seed = 0;
  bool chunked = false;  // cut at pauses, and decode the pieces side by side without each other's text
};

// One search for each window, without fallback. Names and meanings are those of transformers' `generate()`.
// Audio over 30 s is cut at pauses, and can then return only one sequence.
struct GenerateOptions {
  Language language;
  Task task = Task::kTranscribe;

  std::vector<int32_t> decoder_input_ids;  // the whole prompt, in place of the one for the language and task
  std::optional<int> max_length;           // counts the prompt; unset is all of the model's positions
  int min_length = 0;                      // counts the prompt
  int num_beams = 1;
  int num_return_sequences = 1;  // at most num_beams
  double length_penalty = 1;     // ranks by log-probability / length ^ this
  double repetition_penalty = 1;
  bool return_timestamps = false;
  std::optional<int> max_new_tokens;  // in place of max_length, and does not count the prompt
  std::vector<int32_t> prompt_ids;    // <|startofprev|> and earlier text, which go before the rest of the prompt
  bool output_logits = false;         // fills Hypothesis::logits, in one more pass; needs audio of at most 30 s
};

// Decodes a clip as whisper_static_eval does, with the options of these names: one search for up to 30 s, and
// TranscribeOptions for more.
struct EvaluateOptions {
  std::string language;  // empty to detect it
  Task task = Task::kTranscribe;
  std::optional<int> max_length;
  int beam_size = 1;
};

// Times the words of a text that is known, and needs a wav2vec2 model. The segments have that text as it was written,
// and end where its lines do. They all come at the end.
struct AlignOptions {
  static constexpr size_t kMostBytes = 20'000'000;  // weeks of speech

  std::string text;      // UTF-8
  std::string language;  // only reported
};

using Options = std::variant<TranscribeOptions, GenerateOptions, AlignOptions, EvaluateOptions>;

}  // namespace whisper_static
