// What a job gives, as Python's own lists and dictionaries.
#include <nanobind/stl/chrono.h>

#include <span>

#include "csrc/python/bindings.h"
#include "csrc/python/job.h"

namespace ws::python {
namespace {

using Fields = nb::typed<nb::dict, nb::str, nb::any>;
using List = nb::typed<nb::list, Fields>;

List list_of(const auto& items, const auto& to_fields) {
  List list;
  for (const auto& item : items) list.append(to_fields(item));
  return list;
}

#define COPY(name) fields[#name] = item.name

Fields word_fields(const api::Word& item) {
  Fields fields;
  COPY(word), COPY(start), COPY(end), COPY(probability);
  return fields;
}

List segment_list(std::span<const api::Segment> segments, bool has_words) {
  return list_of(segments, [&](const api::Segment& item) {
    Fields fields;
    COPY(id), COPY(seek), COPY(start), COPY(end), COPY(text), COPY(tokens);
    COPY(temperature), COPY(avg_logprob), COPY(compression_ratio), COPY(no_speech_prob);
    if (has_words || item.text.empty()) fields["words"] = list_of(item.words, word_fields);
    return fields;
  });
}

Fields transcript_fields(const Job& self) {
  const api::Result& result = self.job.wait();
  if (result.error) throw api::Error(*result.error);
  const api::Transcript& item = result.transcript;
  Fields fields;
  COPY(text), COPY(language), COPY(language_probability), COPY(duration);
  fields["segments"] = segment_list(item.segments, self.has_words);
  fields["hypotheses"] = list_of(item.hypotheses, [&](const api::Hypothesis& item) {
    Fields fields;
    COPY(text), COPY(tokens), COPY(score);
    fields["logits"] = to_numpy(item.logits, item.logits.size() / self.vocabulary, self.vocabulary);
    return fields;
  });
  return fields;
}

#undef COPY

List segments_from(const Job& self, size_t first) {
  std::unique_lock lock(self.finished->mutex);
  const std::vector<api::Segment>& all = self.finished->segments;
  const std::vector later(all.begin() + static_cast<ptrdiff_t>(std::min(first, all.size())), all.end());
  lock.unlock();  // making Python's objects can switch threads
  return segment_list(later, self.has_words);
}

}  // namespace

void bind_results(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Job>(module, "Job")
      .def(
          "wait", [](const Job& self, std::chrono::milliseconds timeout) { return self.job.wait_for(timeout); },
          "timeout"_a, WithoutGil())
      .def("cancel", [](const Job& self) { self.job.cancel(); })
      .def("segments_from", segments_from, "first"_a)
      .def("transcript", transcript_fields, "Call it once wait() has returned True.");
}

}  // namespace ws::python
