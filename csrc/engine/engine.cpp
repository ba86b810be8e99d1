#include "csrc/engine/engine.h"

#include <algorithm>
#include <utility>

namespace ws {
namespace {

// Refills wait to share a pass of the encoder until they hold one slot in this many, or for this many steps.
constexpr int64_t kSlotsPerWaitingClip = 8;
constexpr int64_t kLongestWait = 8;

EngineOptions checked(const Whisper& model, const EngineOptions& options) {
  check_options(model.config, options);
  return options;
}

}  // namespace

Engine::Engine(const Whisper& model, const EngineOptions& options)
    : model_(model),
      stream_(model.ops.stream()),
      options_(checked(model, options)),
      runs_ahead_(stream_.is_asynchronous() && options.cache == CacheKind::kStatic),
      shapes_(options, model.ops.prefers_packed_rows()),
      audio_(model, options, stats_),
      search_(model, options),
      decoder_(model, shapes_.max_rows()),
      self_cache_(model, options.cache, options.slots * options.beams, options.max_length, options.graphs),
      step_graphs_(stream_, options.graphs, stats_,
                   [this](const StepShape& shape) {
                     decoder_.step(shape, search_.sequences(), self_cache_, audio_.cache(), audio_.alignment());
                   }),
      downloaded_(stream_.make_event()),
      slots_(options.slots) {
  // Warming up harms nothing: every row of a step is padding.
  if (options.cache == CacheKind::kStatic) {
    for (const StepShape& shape : shapes_.all_static()) step_graphs_.prepare(shape);
  }
  synchronize();
}

bool Engine::has_room() const { return held_ < options_.slots && (options_.refill || !batch_started_); }

void Engine::admit(const Request& request) {
  if (!request.kept && !has_room()) throw std::logic_error("no slot is free");
  const auto slot = request.kept
                        ? kept_slot(*request.kept)
                        : static_cast<int32_t>(std::ranges::find(slots_, Phase::kFree, &Slot::phase) - slots_.begin());
  const Admission admission = prepare_admission(request, model_.config, options_, slot);
  const bool aligns = request.kept ? slots_[slot].aligns : request.aligns_later || request.aligned_frames > 0;
  if (request.aligned_frames > 0 && !aligns) throw std::invalid_argument("the window was not encoded for an alignment");
  if (!request.kept) audio_.acquire(slot, request.window, aligns);
  search_.load(slot, admission);
  slots_[slot] = {Phase::kWaiting, admission.ticket, aligns};
  ++busy_;
  span_ = std::max<int64_t>(span_, slot + 1);
  if (request.kept) return start(slot);

  ++held_;
  if (waiting_.empty()) waiting_since_ = steps_;
  waiting_.push_back(slot);
  if (std::ssize(waiting_) == options_.encoder_clips) encode_waiting_clips();
}

bool Engine::cancel(int64_t id) {
  bool found = std::erase_if(departures_, [&](const Departure& departure) {
                 if (departure.ticket.id != id) return false;
                 scrub(departure.slot);
                 if (departure.ticket.keep) free(departure.slot);
                 return true;
               }) > 0;
  for (int64_t slot = 0; slot < span_; ++slot) {
    if (!slots_[slot].is_busy() || slots_[slot].ticket.id != id) continue;
    if (slots_[slot].phase == Phase::kWaiting) encode_waiting_clips();  // its frames are part of the pass already
    search_.start(slot, {});
    scrub(slot);
    free(slot);
    --busy_;
    found = true;
  }
  shrink_batch();
  return found;
}

void Engine::release(KeptWindow window) { free(kept_slot(window)); }

int32_t Engine::kept_slot(KeptWindow window) const {
  const auto slot = static_cast<int32_t>(window);
  if (slot < 0 || slot >= options_.slots || slots_[slot].phase != Phase::kKept) {
    throw std::logic_error("the window is not kept, or is in use");
  }
  return slot;
}

void Engine::start(int32_t slot) {
  search_.start(slot, slots_[slot].ticket.first_state);
  slots_[slot].phase = Phase::kRunning;
}

void Engine::free(int64_t slot) {
  slots_[slot].phase = Phase::kFree;
  audio_.release(static_cast<int32_t>(slot));
  --held_;
}

// The fused kernels read nothing that they mask, so only the reference ops can meet an earlier request's NaN.
void Engine::scrub(int64_t slot) {
  if (model_.ops.prefers_packed_rows()) return;
  for (int64_t beam = 0; beam < options_.beams; ++beam) self_cache_.scrub(stream_, slot * options_.beams + beam);
  audio_.scrub(static_cast<int32_t>(slot));
}

// A slot left free means that the caller has nothing more, so that no company is to be expected.
bool Engine::encoder_is_due() const {
  if (waiting_.empty()) return false;
  return !options_.refill || has_room() || std::ssize(waiting_) * kSlotsPerWaitingClip >= busy_ ||
         steps_ - waiting_since_ >= kLongestWait;
}

void Engine::encode_waiting_clips() {
  audio_.encode();
  for (const int32_t slot : waiting_) start(slot);
  waiting_.clear();
}

std::vector<Result> Engine::step() {
  if (encoder_is_due()) encode_waiting_clips();
  if (busy_ > 0) {
    run_step();
    // The tokens of the slots that the last call released were ahead of the state in the stream, so they are here.
    std::vector<Result> earlier = take_results();
    release_finished_slots();
    if (runs_ahead_) return earlier;
  }
  if (!departures_.empty()) {
    downloaded_->record();
    downloaded_->wait();
  }
  return take_results();
}

// The state is downloaded behind every upload so far, and waited for before the next. So it never describes a slot's
// earlier request, and the host's copy is not being written while the host uses it.
void Engine::run_step() {
  StepNeeds needs;
  bool wants_logits = false;
  for (int64_t slot = 0; slot < span_; ++slot) {
    const Ticket& ticket = slots_[slot].ticket;
    if (slots_[slot].phase != Phase::kRunning) continue;
    wants_logits |= ticket.logits;
    needs = {needs.rows + ticket.rules.beams, needs.forced || ticket.is_forced(), needs.plain && ticket.is_plain()};
  }
  const StepShape shape = shapes_.next(search_.state(0, span_), needs);
  if (options_.cache == CacheKind::kDynamic) {
    self_cache_.resize(shape.depth > 0 ? shape.rows / shape.depth : options_.slots * options_.beams,
                       shape.cache_length);
  }
  if (!runs_ahead_) step_graphs_.run(shape);
  search_.download_state(span_);
  downloaded_->record();
  if (runs_ahead_) step_graphs_.run(shape);
  downloaded_->wait();
  if (wants_logits) keep_logits(shape);
  batch_started_ = true;
  ++steps_;
}

void Engine::keep_logits(const StepShape& shape) {
  synchronize();
  decoder_.read_logits(shape, [&](int32_t slot, int32_t position, std::span<const float> row) {
    auto& [phase, ticket, aligns, logits] = slots_[slot];
    const int32_t prompt = ticket.first_state.prompt_length;
    if (!ticket.logits || position + 1 < prompt) return;  // the no-speech probability has a row in the prompt
    logits.resize((ticket.rules.forced_end - prompt) * row.size());
    std::ranges::copy(row, &logits.at((position + 1 - prompt) * row.size()));
  });
}

void Engine::release_finished_slots() {
  for (int64_t slot = 0; slot < span_; ++slot) {
    auto& [phase, ticket, aligns, logits] = slots_[slot];
    if (phase != Phase::kRunning || std::ranges::any_of(search_.state(slot, 1), &Sequence::pending)) continue;
    departures_.push_back(search_.depart(slot, ticket, audio_.alignment()));
    departures_.back().logits = std::move(logits);
    phase = Phase::kLeaving;
    if (!ticket.keep) free(slot);
    --busy_;
  }
  shrink_batch();
}

void Engine::shrink_batch() {
  if (busy_ == 0) batch_started_ = false;
  while ((options_.refill || busy_ == 0) && span_ > 0 && !slots_[span_ - 1].is_busy()) --span_;
}

std::vector<Result> Engine::take_results() {
  std::vector<Result> results;
  for (const Departure& departure : departures_) {
    Result& result = results.emplace_back(search_.result(departure));
    if (result.failed) scrub(departure.slot);
    if (!departure.ticket.keep) continue;
    slots_[departure.slot].phase = Phase::kKept;
    result.kept = static_cast<KeptWindow>(departure.slot);
    if (result.failed) release(*std::exchange(result.kept, std::nullopt));
  }
  departures_.clear();
  return results;
}

}  // namespace ws
