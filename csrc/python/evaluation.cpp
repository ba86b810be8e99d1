#include "whisper_static/evaluation.h"

#include <nanobind/operators.h>
#include <nanobind/stl/tuple.h>

#include "csrc/python/bindings.h"

namespace ws::python {
namespace {

namespace fs = std::filesystem;
using namespace nb::literals;

// The path or name, the text, the locale, the offset, the duration, and the bytes if a table holds them.
using Row = std::tuple<fs::path, std::string, std::string, double, std::optional<double>, std::optional<nb::bytes>>;

std::optional<Row> next_row(api::DatasetReader& reader) {
  const std::optional<api::Clip> clip = reader.next();
  if (!clip) return std::nullopt;
  if (const auto* file = std::get_if<api::File>(&clip->audio)) {
    return Row{file->path, clip->text, clip->locale, file->offset, file->duration, std::nullopt};
  }
  const std::string& data = std::get<api::Bytes>(clip->audio).data;
  return Row{clip->audio_filepath, clip->text, clip->locale, 0, std::nullopt, nb::bytes(data.data(), data.size())};
}

void bind_reader(nb::module_& module) {
  const auto open = [](api::DatasetReader* self, const fs::path& name, const std::optional<fs::path>& data_dir,
                       const std::optional<std::string>& split, std::optional<int64_t> max_samples, bool references) {
    new (self) api::DatasetReader({name, data_dir.value_or(""), split, max_samples}, references);
  };
  nb::class_<api::DatasetReader>(module, "DatasetReader")
      .def("__init__", open, "name"_a, "data_dir"_a.none(), "split"_a.none(), "max_samples"_a.none(), "references"_a,
           WithoutGil())
      .def("next", next_row)
      .def_prop_ro("size", &api::DatasetReader::size)
      .def_prop_ro("notes", &api::DatasetReader::notes)
      .def_prop_ro("max_length", &api::DatasetReader::max_length);
}

void bind_scoring(nb::module_& module) {
  using api::Score;
  const auto counts = [](const Score& self) {
    return std::tuple(self.word_errors, self.reference_words, self.character_errors, self.reference_characters);
  };
  nb::class_<Score>(module, "Score", "Error counts. Add those of the clips to get a data set's.")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t>(), "word_errors"_a = 0, "reference_words"_a = 0,
           "character_errors"_a = 0, "reference_characters"_a = 0)
      .def_ro("word_errors", &Score::word_errors)
      .def_ro("reference_words", &Score::reference_words)
      .def_ro("character_errors", &Score::character_errors)
      .def_ro("reference_characters", &Score::reference_characters)
      .def_prop_ro("wer", &Score::wer, "In percent.")
      .def_prop_ro("cer", &Score::cer, "In percent.")
      .def(
          "__add__", [](Score self, const Score& other) { return self += other; }, nb::is_operator())
      .def("__eq__", &Score::operator==, nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__repr__", [=](const Score& self) { return nb::str("Score{}").format(counts(self)); })
      .def("__reduce__", [=](const Score& self) { return std::tuple(nb::type<Score>(), counts(self)); });

  const auto make = [](api::Scorer* self, const Model& model, const std::string& normalizer, const std::string& task) {
    new (self) api::Scorer(*model.get(), normalizer, task_named(task));
  };
  nb::class_<api::Scorer>(module, "Scorer")
      .def("__init__", make, "model"_a, "normalizer"_a, "task"_a)
      .def("score", &api::Scorer::score, "reference"_a, "transcript"_a, "language"_a, WithoutGil());
}

}  // namespace

void bind_evaluation(nb::module_& module) {
  bind_reader(module);
  bind_scoring(module);
}

}  // namespace ws::python
