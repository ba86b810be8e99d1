// Token choice as tensor expressions: an independent statement of kernels/search/choice.h. Every row goes through
// every rule, and masks decide which apply.
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/stack.h>

#include "kernels/reference/reference_ops.h"
#include "kernels/reference/search_fields.h"

namespace ws {

using namespace reference;

namespace {

// The rows of logits. What is known of each is a column, [rows, 1], so that it broadcasts over tokens.
class Choices {
 public:
  Choices(const Sequences& all, const Rows& rows)
      : all_(all),
        ids_(all.ids),
        live_(iota(rows.logit_row.size(0), rows.slot) < rows.logit_count),
        sequence_(rows.slot.index_select(0, rows.logit_row).clamp_min(0).to(at::kLong)),
        slot_(sequence_.floor_divide(all.beams())),
        index_((rows.position.index_select(0, rows.logit_row) + 1).to(at::kLong).unsqueeze(1)),
        place_(sequence_.unsqueeze(1) * all.tokens.size(1) + index_),
        state_{all.state.index_select(0, sequence_).unsqueeze(1)},
        rules_{all.rules.index_select(0, slot_).unsqueeze(1)},
        generated_(index_ - state_.prompt_length),
        detects_(index_ == rules_.language_index),
        forced_((generated_ >= 0) & (index_ < rules_.forced_end)),
        generates_((generated_ >= 0) & ~forced_) {}

  void choose_greedily(const at::Tensor& logits) const {
    const at::Tensor allowed = logits.masked_fill(bans(), kMinusInfinity);
    settle(allowed, allowed.log_softmax(1), allowed.argmax(1, true), generates_);
  }

  void choose(const at::Tensor& logits) const {
    const at::Tensor token_ids = iota(ids_.vocabulary, logits);
    const at::Tensor raw_total = logits.logsumexp(1, true);
    const at::Tensor normalises_first = generates_ & rules_.uses(Method::kTransformersBeams);
    const at::Tensor history = this->history();
    const at::Tensor no_speech_prob = (logits.narrow(1, ids_.no_speech, 1) - raw_total).exp();
    const at::Tensor takes_no_speech = index_ == state_.no_speech_index;
    // Into the states themselves, for rows that settle nothing, and into the copies of them that are written back.
    write(SequenceFields{all_.state}.no_speech_prob, sequence_, no_speech_prob, takes_no_speech);
    state_.no_speech_prob.copy_(SequenceFields{all_.state}.no_speech_prob.index_select(0, sequence_).unsqueeze(1));
    const at::Tensor loops = generates_ & (rules_.stop_loops != 0) & is_looping(history);
    state_.looped.masked_fill_(loops, 1);
    state_.limit.copy_(at::where(loops, index_ + 1, state_.limit));
    write(all_.state, sequence_, state_.all, loops);

    const at::Tensor among_text = forced_ & (rules_.among_text != 0) & (all_.tokens.take(place_) < ids_.end);
    at::Tensor allowed = penalized(logits, history, at::where(normalises_first, raw_total, 0));
    allowed.masked_fill_(bans() | (among_text & (token_ids >= ids_.end)) |
                             (generates_ & (index_ < rules_.min_length) & (token_ids == ids_.end)),
                         kMinusInfinity);
    if (ids_.first_timestamp < ids_.vocabulary) apply_timestamp_rules(allowed, token_ids, history);
    const at::Tensor log_probs = at::where(normalises_first, allowed - raw_total, allowed.log_softmax(1));

    const at::Tensor samples = rules_.uses(Method::kSampling);
    const at::Tensor drawn = draw(allowed);
    const at::Tensor own_draw = drawn.gather(1, (sequence_ % all_.beams()).unsqueeze(1));
    const at::Tensor shares = generates_ & (rules_.beams > 1) & (~samples | (generated_ == 0));
    settle(allowed, log_probs, at::where(generates_ & samples, own_draw, allowed.argmax(1, true)),
           generates_ & ~shares);
    if (all_.beams() == 1) return;

    const at::Tensor best = std::get<1>(allowed.topk(all_.beams() + 1));
    const at::Tensor tokens = at::where(samples, at::constant_pad_nd(drawn, {0, 1}), best);
    write(all_.candidates, sequence_, at::stack({tokens.to(at::kInt), log_probs.gather(1, tokens).view(at::kInt)}, 2),
          shares);
    advance_beams(all_);
  }

 private:
  void write(const at::Tensor& target, const at::Tensor& index, const at::Tensor& values,
             const at::Tensor& when) const {
    put_where(target, index.flatten(), values.dim() > target.dim() ? values.squeeze(1) : values,
              live_ & when.flatten());
  }

  at::Tensor bans() const {
    const at::Tensor text_set = at::where(generated_ == 0, int{kBansAtStart}, int{kBansInText});
    const at::Tensor set = at::where(detects_, int{kBansAsLanguage}, text_set).flatten();
    const at::Tensor words = all_.bans.flatten(0, 1).index_select(0, slot_ * int{kBanSets} + set) * ~forced_;
    const at::Tensor bits = words.unsqueeze(2).bitwise_right_shift(iota(kBanWordBits, words).to(at::kInt)) & 1;
    return bits.flatten(1).narrow(1, 0, ids_.vocabulary).to(at::kBool);
  }

  // [rows, columns]: the tokens before each row's, the latest first. The first token stands in for earlier ones.
  at::Tensor history() const {
    const int64_t columns = all_.tokens.size(1);
    const at::Tensor position = (index_ - 1 - iota(columns, index_)).clamp_min(0);
    const at::Tensor origin = all_.origins.index_select(0, sequence_).gather(1, position);
    return all_.tokens.take(origin * columns + position).clamp_min(0).to(at::kLong);
  }

  at::Tensor penalized(const at::Tensor& logits, const at::Tensor& history, const at::Tensor& zero) const {
    const at::Tensor before = logits.gather(1, history);
    const at::Tensor score = before - zero;
    const at::Tensor& penalty = rules_.repetition_penalty;
    const at::Tensor after = zero + at::where(score < 0, score * penalty, score / penalty);
    return logits.scatter(1, history, at::where(generates_ & (penalty != 1), after, before));
  }

  at::Tensor is_looping(const at::Tensor& history) const {
    const int64_t columns = history.size(1);
    const at::Tensor tokens = history.clamp_max(ids_.first_timestamp);
    const at::Tensor period = iota(columns / kLoopCopies + 1, tokens).unsqueeze(1) + 1;
    const at::Tensor span = (period * kLoopCopies).clamp_min(kLoopTokens);
    const at::Tensor farther = iota(columns, tokens) + period;  // [periods, columns]
    const at::Tensor shifted = tokens.index_select(1, farther.clamp_max(columns - 1).flatten());
    const at::Tensor differs = shifted.view({-1, period.size(0), columns}) != tokens.unsqueeze(1);
    return (~(differs & (farther < span)).any(2) & (span.flatten() <= generated_)).any(1, true);
  }

  void apply_timestamp_rules(const at::Tensor& allowed, const at::Tensor& token_ids, const at::Tensor& history) const {
    const int64_t first = ids_.first_timestamp;
    const at::Tensor applies = generates_ & (rules_.timestamps != 0);
    const at::Tensor is_timestamp = token_ids >= first;
    const at::Tensor last = (generated_ >= 1) & (history.narrow(1, 0, 1) >= first);
    const at::Tensor opened = last & ((generated_ < 2) | (history.narrow(1, 1, 1) >= first));
    const at::Tensor closed = last & ~opened;
    const at::Tensor too_early = token_ids < state_.last_timestamp + (~closed).to(at::kInt);
    const at::Tensor not_initial = ~is_timestamp | (token_ids >= first + rules_.initial_timestamps);
    allowed.masked_fill_(applies & ((is_timestamp & (opened | too_early)) | (closed & (token_ids < ids_.end)) |
                                    ((generated_ == 0) & not_initial)),
                         kMinusInfinity);
    const at::Tensor text = allowed.slice(1, 0, first);
    text.masked_fill_(applies & (allowed.slice(1, first).logsumexp(1, true) > text.amax(1, true)), kMinusInfinity);
  }

  // [rows, beams]: the token at the quantile that was drawn for each sequence of the row's slot.
  at::Tensor draw(const at::Tensor& allowed) const {
    const at::Tensor sums = (allowed * rules_.inverse_temperature).softmax(1).cumsum(1, at::kDouble);
    const at::Tensor sequences = slot_.unsqueeze(1) * all_.beams() + iota(all_.beams(), slot_);
    const at::Tensor targets = all_.draws.take(sequences * all_.tokens.size(1) + index_) * sums.slice(1, -1);
    return at::searchsorted(sums, targets, false, true).clamp_max(ids_.vocabulary - 1);
  }

  // Scores the forced tokens, and accepts `chosen` as the language or where `accepts`.
  void settle(const at::Tensor& allowed, const at::Tensor& log_probs, const at::Tensor& chosen,
              const at::Tensor& accepts) const {
    const at::Tensor token = at::where(forced_, all_.tokens.take(place_).clamp_min(0), chosen);
    const at::Tensor log_prob = log_probs.gather(1, token);
    write(all_.log_probs.view(-1), place_, log_prob, forced_);
    if (all_.languages.numel() > 0)
      write(all_.language_logits, slot_, allowed.index_select(1, all_.languages), detects_);
    accept(all_, sequence_, {state_.all.squeeze(1)}, index_.flatten(), token.flatten(), log_prob.flatten(),
           live_ & (accepts | detects_).flatten());
  }

  const Sequences& all_;
  TokenIds ids_;
  at::Tensor live_, sequence_, slot_;  // [rows]
  at::Tensor index_, place_;
  SequenceFields state_;
  RuleFields rules_;
  at::Tensor generated_, detects_, forced_, generates_;
};

}  // namespace

void reference::accept(const Sequences& sequences, const at::Tensor& sequence, const SequenceFields& state,
                       const at::Tensor& index, const at::Tensor& token, const at::Tensor& log_prob,
                       const at::Tensor& live) {
  const at::Tensor place = sequence * sequences.tokens.size(1) + index;
  put_where(sequences.tokens.view(-1), place, token, live);
  put_where(sequences.log_probs.view(-1), place, log_prob, live);
  const at::Tensor ends = (token == sequences.ids.end) | log_prob.isnan();
  const at::Tensor is_language = (index < state.prompt_length) & ~log_prob.isnan();
  state.known.copy_(at::where(is_language & ~ends, state.prompt_length, index + 1));
  state.limit.copy_(at::where(ends, index + 1, state.limit));
  state.log_prob.add_(log_prob.masked_fill(is_language, 0));
  state.last_timestamp.copy_(at::where(token >= sequences.ids.first_timestamp, token, state.last_timestamp));
  put_where(sequences.state, sequence, state.all, live);
}

void ReferenceOps::choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) {
  stream_.launch_aten([=] {
    const Choices choices(sequences, rows);
    rows.plain ? choices.choose_greedily(logits) : choices.choose(logits);
  });
}

}  // namespace ws
