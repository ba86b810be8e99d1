#include "csrc/engine/engine.h"

#include <algorithm>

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
      decoder_(model, shapes_.max_rows()),
      self_cache_(model, options.cache, options.slots, options.max_length, options.graphs),
      sequences_(make_sequences(model, options.slots, options.max_length)),
      step_graphs_(stream_, options.graphs, stats_,
                   [this](const StepShape& shape) {
                     decoder_.step(shape.rows, shape.depth, sequences_, self_cache_, audio_.cache());
                   }),
      state_(stream_, sequences_.state.data_ptr(), 1, options.slots),
      tokens_(stream_, sequences_.tokens.data_ptr(), options.slots, options.max_length),
      log_probs_(stream_, sequences_.log_probs.data_ptr(), options.slots, options.max_length),
      downloaded_(stream_.make_event()),
      slots_(options.slots) {
  waiting_.reserve(options.encoder_clips);
  leaving_.reserve(options.slots);
  // Warming up harms nothing: every row of a step is padding.
  if (options.cache == CacheKind::kStatic) {
    for (const StepShape& shape : shapes_.all_static()) step_graphs_.prepare(shape);
  }
  synchronize();
}

bool Engine::has_room() const { return busy_ < options_.slots && (options_.refill || !batch_started_); }

void Engine::admit(const Request& request) {
  if (!has_room()) throw std::logic_error("no slot is free");
  const auto slot = static_cast<int32_t>(std::ranges::find(slots_, Phase::kFree, &Slot::phase) - slots_.begin());
  std::vector<int32_t> tokens = request.prompt;
  tokens.insert(tokens.end(), request.forced.begin(), request.forced.end());
  const Sequence state = first_state(request, tokens, model_.config, options_.max_length, slot);
  stream_.upload(sequences_.tokens[slot].data_ptr(), tokens.data(), tokens.size() * sizeof(int32_t));
  audio_.acquire(slot, request.window);

  waiting_.push_back({slot, state, steps_});
  slots_[slot] = {Phase::kWaiting, request.id};
  ++busy_;
  span_ = std::max<int64_t>(span_, slot + 1);
  if (std::ssize(waiting_) == options_.encoder_clips) encode_waiting_clips();
}

// A slot left free means that the caller has nothing more, so that no company is to be expected.
bool Engine::encoder_is_due() const {
  if (waiting_.empty()) return false;
  return !options_.refill || has_room() || std::ssize(waiting_) * kSlotsPerWaitingClip >= options_.slots ||
         steps_ - waiting_.front().since >= kLongestWait;
}

void Engine::encode_waiting_clips() {
  audio_.encode();
  for (const auto& [slot, state, since] : waiting_) {
    stream_.upload(sequences_.state[slot].data_ptr(), &state, sizeof(state));
    state_.row(0)[slot] = state;
    slots_[slot].phase = Phase::kRunning;
  }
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
  if (!leaving_.empty()) {
    downloaded_->record();
    downloaded_->wait();
  }
  return take_results();
}

// The state is downloaded behind every upload so far, and waited for before the next. So it never describes a slot's
// earlier request, and the host's copy is not being written while the host uses it.
void Engine::run_step() {
  const StepShape shape = shapes_.next(state_.row(0).first(span_));
  if (options_.cache == CacheKind::kDynamic) {
    self_cache_.resize(shape.depth > 0 ? shape.rows / shape.depth : options_.slots, shape.cache_length);
  }
  if (!runs_ahead_) step_graphs_.run(shape);
  state_.download(0, span_);
  downloaded_->record();
  if (runs_ahead_) step_graphs_.run(shape);
  downloaded_->wait();
  batch_started_ = true;
  ++steps_;
}

void Engine::release_finished_slots() {
  for (int64_t slot = 0; slot < span_; ++slot) {
    const Sequence& state = state_.row(0)[slot];
    if (slots_[slot].phase != Phase::kRunning || state.pending() > 0) continue;
    const int64_t length = std::max(state.known, state.prompt_length);
    tokens_.download(slot, length);
    log_probs_.download(slot, length);
    leaving_.push_back({slot, slots_[slot].id, state});
    slots_[slot] = {};
    audio_.release(static_cast<int32_t>(slot));
    --busy_;
  }
  if (busy_ == 0) batch_started_ = false;
  while ((options_.refill || busy_ == 0) && span_ > 0 && slots_[span_ - 1].phase == Phase::kFree) --span_;
}

std::vector<Result> Engine::take_results() {
  std::vector<Result> results;
  for (const auto& [slot, id, state] : leaving_) {
    results.push_back(
        make_result(id, state, tokens_.row(slot).data(), log_probs_.row(slot).data(), sequences_.end_token));
    if (!results.back().failed) continue;
    self_cache_.scrub(stream_, slot);
    audio_.scrub(static_cast<int32_t>(slot));
  }
  leaving_.clear();
  return results;
}

}  // namespace ws
