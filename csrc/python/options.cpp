// The options' structs, with a field for each keyword.
#include <algorithm>

#include "csrc/python/bindings.h"

namespace ws::python {
namespace {

// The words for an enumeration, in its order.
struct Words {
  const char* option;
  std::vector<std::string> words;

  template <class Enum>
  Enum value(const std::string& word) const {
    const auto found = std::ranges::find(words, word);
    if (found != words.end()) return static_cast<Enum>(found - words.begin());
    std::string message = std::string(option) + " must be one of ";
    for (const std::string& allowed : words) message += allowed + ", ";
    throw api::Error(api::Error::Kind::kBadOptions, message + "not '" + word + "'");
  }
};

const Words kTasks{"task", {"transcribe", "translate"}};
const Words kScripts{"script", {"none", "simplified", "traditional"}};

template <class Options>
nb::class_<Options> options_class(nb::module_& module, const char* name) {
  nb::class_<Options> bound(module, name);
  bound.def(nb::init<>());
  if constexpr (requires { &Options::task; }) {
    bound.def_prop_rw(
        "task", [](const Options& self) { return kTasks.words[static_cast<int>(self.task)]; },
        [](Options& self, const std::string& word) { self.task = task_named(word); });
  }
  if constexpr (requires(Options self) { self.language.name; }) {
    bound.def_prop_rw(
        "language", [](const Options& self) { return self.language.name; },
        [](Options& self, const std::string& name) { self.language.name = name; });
    bound.def_prop_rw(
        "allowed_languages", [](const Options& self) { return self.language.allowed; },
        [](Options& self, const std::vector<std::string>& names) { self.language.allowed = names; });
    bound.def_prop_rw(
        "script", [](const Options& self) { return kScripts.words[static_cast<int>(self.language.script)]; },
        [](Options& self, const std::string& word) { self.language.script = kScripts.value<api::Script>(word); });
  }
  return bound;
}

#define FIELD(name) def_rw(#name, &Options::name)

void bind_model_options(nb::module_& module) {
  using Options = api::ModelOptions;
  options_class<Options>(module, "ModelOptions")
      .FIELD(model)
      .FIELD(model_dir)
      .FIELD(device)
      .FIELD(precision)
      .FIELD(padding)
      .FIELD(plan)
      .FIELD(calibrate)
      .FIELD(threads)
      .FIELD(batch_size)
      .FIELD(encoder_batch_size)
      .FIELD(max_beams)
      .FIELD(word_timestamps);
}

void bind_transcribe_options(nb::module_& module) {
  using Options = api::TranscribeOptions;
  options_class<Options>(module, "TranscribeOptions")
      .FIELD(temperature)
      .FIELD(beam_size)
      .FIELD(patience)
      .FIELD(best_of)
      .FIELD(length_penalty)
      .FIELD(sample_len)
      .FIELD(suppress_tokens)
      .FIELD(suppress_blank)
      .FIELD(without_timestamps)
      .FIELD(max_initial_timestamp)
      .FIELD(compression_ratio_threshold)
      .FIELD(logprob_threshold)
      .FIELD(no_speech_threshold)
      .FIELD(condition_on_previous_text)
      .FIELD(initial_prompt)
      .FIELD(carry_initial_prompt)
      .FIELD(word_timestamps)
      .FIELD(prepend_punctuations)
      .FIELD(append_punctuations)
      .FIELD(hallucination_silence_threshold)
      .FIELD(clip_timestamps)
      .FIELD(hotwords)
      .FIELD(repetition_penalty)
      .FIELD(seed)
      .FIELD(chunked);
}

void bind_generate_options(nb::module_& module) {
  using Options = api::GenerateOptions;
  options_class<Options>(module, "GenerateOptions")
      .FIELD(decoder_input_ids)
      .FIELD(max_length)
      .FIELD(min_length)
      .FIELD(num_beams)
      .FIELD(num_return_sequences)
      .FIELD(length_penalty)
      .FIELD(repetition_penalty)
      .FIELD(return_timestamps)
      .FIELD(max_new_tokens)
      .FIELD(prompt_ids)
      .FIELD(output_logits);
}

void bind_evaluate_options(nb::module_& module) {
  using Options = api::EvaluateOptions;
  options_class<Options>(module, "EvaluateOptions").FIELD(language).FIELD(max_length).FIELD(beam_size);
}

void bind_align_options(nb::module_& module) {
  using Options = api::AlignOptions;
  options_class<Options>(module, "AlignOptions").FIELD(text).FIELD(language);
}

#undef FIELD

}  // namespace

api::Task task_named(const std::string& name) { return kTasks.value<api::Task>(name); }

void bind_options(nb::module_& module) {
  bind_model_options(module);
  bind_transcribe_options(module);
  bind_generate_options(module);
  bind_evaluate_options(module);
  bind_align_options(module);
}

}  // namespace ws::python
