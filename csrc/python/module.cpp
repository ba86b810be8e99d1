#include <cstring>

#include "csrc/python/bindings.h"
#include "whisper_static/version.h"

namespace ws::python {
namespace {

// A message may quote a file's name, which need not be UTF-8.
void raise(nb::handle type, const char* message) {
  const auto length = static_cast<Py_ssize_t>(std::strlen(message));
  PyErr_SetObject(type.ptr(), nb::steal(PyUnicode_DecodeUTF8(message, length, "backslashreplace")).ptr());
}

void translate(const std::exception_ptr& thrown, void* audio_error) {
  using enum api::Error::Kind;
  try {
    std::rethrow_exception(thrown);
  } catch (const api::Error& error) {
    const api::Error::Kind kind = error.kind();
    if (kind == kCancelled)
      return raise(nb::module_::import_("concurrent.futures").attr("CancelledError"), error.what());
    if (kind == kFailed) return raise(PyExc_RuntimeError, error.what());
    raise(kind == kBadOptions ? PyExc_ValueError : static_cast<PyObject*>(audio_error), error.what());
  } catch (const std::runtime_error& error) {
    raise(PyExc_RuntimeError, error.what());
  }
}

void define(nb::module_& module) {
  nb::set_leak_warnings(false);  // a daemon thread may well hold a model at exit
  module.attr("version") = api::version();
  PyObject* audio_error = PyErr_NewExceptionWithDoc(
      "whisper_static._core.AudioError", "The audio is missing, damaged or not audio.", PyExc_RuntimeError, nullptr);
  module.attr("AudioError") = nb::handle(audio_error);
  nb::register_exception_translator(translate, audio_error);
  bind_options(module);
  bind_results(module);
  bind_transcriber(module);
  bind_evaluation(module);
}

}  // namespace
}  // namespace ws::python

NB_MODULE(_core, module) { ws::python::define(module); }
