#include <nanobind/stl/variant.h>

#include "csrc/python/bindings.h"
#include "csrc/python/job.h"

namespace ws::python {
namespace {

using Floats = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;

// Submitting it empties it.
struct Input {
  api::Audio audio;
};

Input file_input(const std::filesystem::path& path, std::optional<int> channel, double offset,
                 std::optional<double> duration) {
  return {api::File{.path = path, .channel = channel, .offset = offset, .duration = duration}};
}

Input bytes_input(const nb::bytes& data, const std::optional<std::filesystem::path>& name) {
  api::Bytes bytes{{data.c_str(), data.size()}};
  if (name) bytes.name = *name;
  return {std::move(bytes)};
}

Input array_input(const Floats& array) {
  const nb::gil_scoped_release release;
  std::vector values(array.data(), array.data() + array.size());
  if (array.ndim() == 1) return {api::Samples{std::move(values)}};
  return {api::Features{std::move(values)}};
}

void load(Model* self, api::ModelOptions options) {
  options.on_loading = [] {
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const nb::gil_scoped_release release;
  new (self) Model{std::make_shared<api::Transcriber>(options)};
}

void close(Model& self) {
  std::shared_ptr<api::Transcriber> transcriber = std::move(self.transcriber);
  const nb::gil_scoped_release release;
  transcriber.reset();
}

Job submit(const Model& self, Input& input, api::Options options) {
  const auto transcriber = self.get();
  const auto* transcribing = std::get_if<api::TranscribeOptions>(&options);
  const bool has_words =
      transcribing != nullptr ? transcribing->word_timestamps : std::holds_alternative<api::AlignOptions>(options);
  const auto finished = std::make_shared<Job::Finished>();
  const auto keep = [finished](const api::Segment& segment) {
    const std::scoped_lock lock(finished->mutex);
    finished->segments.push_back(segment);
  };
  return {transcriber->submit({.audio = std::move(input.audio), .options = std::move(options), .on_segment = keep}),
          finished, has_words, static_cast<size_t>(transcriber->vocabulary_size())};
}

auto load_audio(const std::filesystem::path& path) {
  std::vector<float> samples;
  {
    const nb::gil_scoped_release release;
    samples = api::load_audio(path).values;
  }
  const size_t count = samples.size();
  return to_numpy(std::move(samples), count);
}

}  // namespace

std::shared_ptr<api::Transcriber> Model::get() const {
  if (!transcriber) throw std::runtime_error("the model has been closed");
  return transcriber;
}

void bind_transcriber(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Input>(module, "Input")
      .def_static("of_file", file_input, "path"_a, "channel"_a.none(), "offset"_a, "duration"_a.none())
      .def_static("of_bytes", bytes_input, "data"_a, "name"_a.none())
      .def_static("of_array", array_input, "array"_a, "Samples, or with two dimensions features.");
  nb::class_<Model>(module, "Transcriber")
      .def("__init__", load, "options"_a)
      .def("close", close)
      .def("submit", submit, "input"_a, "options"_a)
      .def(
          "check", [](const Model& self, const api::Options& options) { self.get()->check(options); }, "options"_a)
      .def_prop_ro("has_failed", [](const Model& self) { return self.get()->has_failed(); })
      .def_prop_ro("languages", [](const Model& self) { return self.get()->languages(); })
      .def_prop_ro("mel_bins", [](const Model& self) { return self.get()->mel_bins(); })
      .def_prop_ro("end_token", [](const Model& self) { return self.get()->end_token(); })
      .def_prop_ro("description", [](const Model& self) { return self.get()->description(); });
  module.def("load_audio", load_audio, "path"_a, "A file's audio as 16 kHz mono floats.");
}

}  // namespace ws::python
