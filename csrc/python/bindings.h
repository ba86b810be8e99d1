// The parts of the module `whisper_static._core`. It only translates types; the package around it names the arguments.
//
// The transcriber's threads never call Python, so no wait for them can deadlock on the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "whisper_static/transcriber.h"

namespace ws::python {

namespace api = whisper_static;
namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// A transcriber that can be closed while Python still refers to it. Both members need the GIL.
struct Model {
  // Keeps it alive for a call. Throws once it is closed.
  std::shared_ptr<api::Transcriber> get() const;

  std::shared_ptr<api::Transcriber> transcriber;
};

// An array that takes over the values.
template <class... Sizes>
auto to_numpy(std::vector<float> values, Sizes... shape) {
  auto* kept = new std::vector<float>(std::move(values));
  const nb::capsule owner(kept, [](void* vector) noexcept { delete static_cast<std::vector<float>*>(vector); });
  return nb::ndarray<nb::numpy, float>(kept->data(), {static_cast<size_t>(shape)...}, owner);
}

api::Task task_named(const std::string& name);

void bind_options(nb::module_& module);
void bind_results(nb::module_& module);
void bind_transcriber(nb::module_& module);
void bind_evaluation(nb::module_& module);

}  // namespace ws::python
