#include "csrc/engine/search_slots.h"

#include <algorithm>

#include "csrc/engine/ranking.h"

namespace ws {
namespace {

template <class T>
void upload(Stream& stream, const at::Tensor& to, const std::vector<T>& values) {
  if (!values.empty()) stream.upload(to.data_ptr(), values.data(), values.size() * sizeof(T));
}

std::shared_ptr<void> download(Stream& stream, const at::Tensor& from) {
  std::shared_ptr<void> memory = stream.host_memory(from.nbytes());
  stream.download(memory.get(), from.data_ptr(), from.nbytes());
  return memory;
}

// Without the token that only makes the last one be fed.
int64_t aligned_tokens(const Ticket& ticket) { return ticket.rules.forced_end - 1; }

}  // namespace

SearchSlots::SearchSlots(const Whisper& model, const EngineOptions& options)
    : config_(model.config),
      stream_(model.ops.stream()),
      beams_(options.beams),
      sequences_(make_sequences(model, options.slots, options.beams, options.max_length)),
      columns_(sequences_.tokens.size(1)),
      state_(stream_, sequences_.state.data_ptr(), 1, options.slots * beams_),
      tokens_(stream_, sequences_.tokens.data_ptr(), options.slots, beams_ * columns_),
      log_probs_(stream_, sequences_.log_probs.data_ptr(), options.slots, beams_ * columns_),
      parents_(stream_, sequences_.parents.data_ptr(), options.slots, beams_ * columns_),
      finished_(stream_, sequences_.finished.data_ptr(), options.slots, kMaxFinished),
      language_logits_(stream_, sequences_.language_logits.data_ptr(), options.slots, sequences_.languages.size(0)) {}

void SearchSlots::load(int64_t slot, const Admission& admission) {
  const Rules& rules = admission.ticket.rules;
  stream_.upload(sequences_.rules[slot].data_ptr(), &rules, sizeof(rules));
  upload(stream_, sequences_.tokens[slot * beams_], admission.tokens);
  upload(stream_, sequences_.draws[slot * beams_], admission.draws);
  upload(stream_, sequences_.bans[slot], admission.bans);
  upload(stream_, sequences_.finished[slot], std::vector<Finished>(rules.finished));
}

void SearchSlots::start(int64_t slot, const Sequence& first_state) {
  const std::span<Sequence> beams = state(slot, 1);
  std::ranges::fill(beams, Sequence{});
  beams.front() = first_state;
  stream_.upload(sequences_.state[slot * beams_].data_ptr(), beams.data(), beams.size_bytes());
}

Departure SearchSlots::depart(int64_t slot, const Ticket& ticket, const AlignmentCache& alignment) {
  const Rules& rules = ticket.rules;
  const std::span<const Sequence> beams = state(slot, 1).first(rules.beams);
  Departure departure{.slot = slot, .ticket = ticket, .last_state = {beams.begin(), beams.end()}};
  const int64_t count = (rules.beams - 1) * columns_ + ticket.first_state.limit;
  tokens_.download(slot, count);
  log_probs_.download(slot, count);
  if (rules.searches_beams()) {
    parents_.download(slot, count);
    finished_.download(slot, rules.finished);
  }
  if (rules.language_index > 0) language_logits_.download(slot, sequences_.languages.size(0));
  if (ticket.aligned_frames > 0) {
    departure.queries = download(stream_, alignment.queries(slot).narrow(0, 0, aligned_tokens(ticket)));
    departure.keys = download(stream_, alignment.keys(slot).narrow(0, 0, ticket.aligned_frames));
  }
  return departure;
}

Result SearchSlots::result(const Departure& departure) const {
  const auto& [slot, ticket, last_state, queries, keys, logits] = departure;
  Result result = make_result(ticket,
                              {.state = last_state,
                               .first_sequence = slot * beams_,
                               .columns = columns_,
                               .tokens = tokens_.row(slot).data(),
                               .log_probs = log_probs_.row(slot).data(),
                               .parents = parents_.row(slot).data(),
                               .finished = finished_.row(slot).first(ticket.rules.finished),
                               .language_logits = language_logits_.row(slot)},
                              config_.tokens);
  result.logits = logits;
  if (ticket.aligned_frames == 0 || result.failed) return result;
  const int64_t heads = std::ssize(config_.alignment_heads);
  const auto floats = [&](const std::shared_ptr<void>& memory, int64_t count) {
    const auto* first = static_cast<const float*>(memory.get());
    return std::vector<float>(first, first + count * heads * kHeadSize);
  };
  result.alignment = {.heads = heads,
                      .tokens = aligned_tokens(ticket),
                      .frames = ticket.aligned_frames,
                      .queries = floats(queries, aligned_tokens(ticket)),
                      .keys = floats(keys, ticket.aligned_frames)};
  return result;
}

}  // namespace ws
