// From one row of logits to a token, or to a beam's candidates. Written once for every fused back end, over a Team:
// the threads that share the row, which all take the same path. A Team has
//   each(count, f)                      f(0) ... f(count - 1) in any order, between two barriers
//   any(count, f)                       whether one of those holds
//   summarize(logits, tokens, scale)    a Summary
//   top(logits, tokens, count, best)    the `count` largest in order, the first of equals first, with their logits for
//                                       log-probabilities and minus infinity for missing ones; may spoil the logits
#pragma once

#include "kernels/search/state.h"

namespace ws {

struct TokenRange {
  int32_t begin;
  int32_t end;
};

// Of a range of logits, in which minus infinity is a ban.
struct Summary {
  float peak = -INFINITY;
  float total = 0;    // of exp((logit - peak) * scale); NaN if a logit is NaN or infinite
  int32_t token = 0;  // the first at the peak

  WS_HOST_DEVICE float log_prob(float logit) const { return logit - peak - logf(total); }
  WS_HOST_DEVICE float log_total() const { return peak + logf(total); }
};

// The choice of the token at `index`. Other rows of the sequence may be at work meanwhile, but only its last one
// changes what they read. Only a row that chooses changes its logits.
template <class Team>
class Choice {
 public:
  WS_HOST_DEVICE Choice(Team team, const SequenceArrays& all, int sequence, int index, float* logits)
      : team_(team),
        all_(all),
        state_(all.state[sequence]),
        slot_(sequence / all.beams),
        rules_(all.rules[slot_]),
        sequence_(sequence),
        index_(index),
        logits_(logits) {}

  WS_HOST_DEVICE void make() {
    if (index_ == state_.no_speech_index) {
      const Summary raw = summarize({0, all_.ids.vocabulary});
      once([&] { state_.no_speech_prob = expf(raw.log_prob(logits_[all_.ids.no_speech])); });
    }
    if (index_ == rules_.language_index) return detect_language();
    if (index_ < state_.prompt_length) return;
    index_ < rules_.forced_end ? score_forced_token() : generate();
  }

 private:
  template <class F>
  WS_HOST_DEVICE void once(const F& f) {
    team_.each(1, [&](int) { f(); });
  }
  WS_HOST_DEVICE Summary summarize(TokenRange tokens) { return team_.summarize(logits_, tokens, 1); }
  WS_HOST_DEVICE int32_t history(int index) const { return all_.history(sequence_, index); }
  WS_HOST_DEVICE int32_t generated() const { return index_ - state_.prompt_length; }
  WS_HOST_DEVICE bool is_timestamp(int32_t token) const { return token >= all_.ids.first_timestamp; }

  WS_HOST_DEVICE void accept(int32_t token, const Summary& norm) {
    once([&] { all_.accept(sequence_, index_, {token, norm.log_prob(logits_[token])}); });
  }

  WS_HOST_DEVICE void ban(BanSet set) {
    const int words = ban_words(all_.ids.vocabulary);
    const uint32_t* bans = all_.bans + (int64_t{slot_} * kBanSets + set) * words;
    team_.each(words, [&](int word) {
      int token = word * kBanWordBits;
      for (uint32_t bits = bans[word]; bits != 0; bits >>= 1, ++token) {
        if ((bits & 1) != 0) logits_[token] = -INFINITY;
      }
    });
  }

  WS_HOST_DEVICE void score_forced_token() {
    const int64_t place = all_.place(sequence_, index_);
    const int32_t token = all_.tokens[place];
    const bool among_text = rules_.among_text != 0 && token < all_.ids.end;
    const Summary norm = summarize({0, among_text ? all_.ids.end : all_.ids.vocabulary});
    once([&] { all_.log_probs[place] = norm.log_prob(logits_[token]); });
  }

  WS_HOST_DEVICE void detect_language() {
    ban(kBansAsLanguage);
    float* kept = all_.language_logits + int64_t{slot_} * all_.language_count;
    team_.each(all_.language_count, [&](int i) { kept[i] = logits_[all_.languages[i]]; });
    const Summary norm = summarize({0, all_.ids.vocabulary});
    accept(norm.token, norm);
  }

  // transformers' beams apply the rules to log-probabilities, and everything else to logits.
  WS_HOST_DEVICE void generate() {
    const bool normalises_first = rules_.method == Method::kTransformersBeams;
    const Summary raw = normalises_first ? summarize({0, all_.ids.vocabulary}) : Summary{0, 1};
    if (rules_.repetition_penalty != 1) penalize_repeats(raw.log_total());
    ban(generated() == 0 ? kBansAtStart : kBansInText);
    if (index_ < rules_.min_length) once([&] { logits_[all_.ids.end] = -INFINITY; });
    if (rules_.stop_loops != 0 && is_looping()) {
      once([&] {
        state_.looped = 1;
        state_.limit = index_ + 1;
      });
    }
    TokenRange open = {0, all_.ids.vocabulary};
    const Summary norm = rules_.timestamps != 0 ? apply_timestamp_rules(open) : summarize(open);

    Candidate* candidates = all_.candidates_of(sequence_);
    if (rules_.searches_beams()) {
      // A beam ends in one way only, so that one more than all beams could take is enough.
      team_.top(logits_, open, rules_.beams + 1, candidates);
      team_.each(rules_.beams + 1, [&](int i) {
        candidates[i].log_prob = (normalises_first ? raw : norm).log_prob(candidates[i].log_prob);
      });
    } else if (rules_.beams > 1 && generated() == 0) {
      for (int beam = 0; beam < rules_.beams; ++beam) {
        const int32_t token = draw(open, sequence_ + beam);
        once([&] { candidates[beam] = {token, norm.log_prob(logits_[token])}; });
      }
    } else {
      accept(rules_.method == Method::kSampling ? draw(open, sequence_) : norm.token, norm);
    }
  }

  // Once for each token so far, however often it came.
  WS_HOST_DEVICE void penalize_repeats(float zero) {
    team_.each(index_, [&](int i) {
      const int32_t token = history(i);
      for (int earlier = 0; earlier < i; ++earlier) {
        if (history(earlier) == token) return;
      }
      const float score = logits_[token] - zero;
      logits_[token] = zero + (score < 0 ? score * rules_.repetition_penalty : score / rules_.repetition_penalty);
    });
  }

  // Timestamps rise through a loop, so they all count as one token.
  WS_HOST_DEVICE bool is_looping() {
    if (generated() < kLoopTokens) return false;
    return team_.any(generated() / kLoopCopies, [&](int i) {
      const int period = i + 1;
      const int span = kLoopCopies * period > kLoopTokens ? kLoopCopies * period : kLoopTokens;
      for (int index = index_ - 1; index >= index_ - span + period; --index) {
        const int32_t token = history(index);
        const int32_t earlier = history(index - period);
        if (token != earlier && !(is_timestamp(token) && is_timestamp(earlier))) return false;
      }
      return true;
    });
  }

  // A timestamp comes first. Text follows it, and ends in a later one, after which comes the end token or the next
  // text's timestamp. A timestamp is also due once all of them together are likelier than any other token.
  WS_HOST_DEVICE Summary apply_timestamp_rules(TokenRange& open) {
    const int32_t first = all_.ids.first_timestamp;
    TokenRange text = {0, first};
    TokenRange times = {state_.last_timestamp > 0 ? state_.last_timestamp + 1 : first, all_.ids.vocabulary};
    if (generated() == 0) {
      text.begin = first;
      times.end = first + rules_.initial_timestamps;
    } else if (is_timestamp(history(index_ - 1))) {
      if (generated() == 1 || is_timestamp(history(index_ - 2))) {
        times = {first, first};
      } else {
        text.begin = all_.ids.end;
        times.begin = state_.last_timestamp;
      }
    }
    Summary of_text = summarize(text);
    const Summary of_times = summarize(times);
    if (of_times.log_total() > of_text.peak && of_text.total >= 0) {
      open = times;
      return of_times;
    }
    team_.each(times.begin - first, [&](int i) { logits_[first + i] = -INFINITY; });
    open = {text.begin, times.end};
    of_text.total += of_times.total * expf(of_times.peak - of_text.peak);
    return of_text;
  }

  // The token at the quantile that was drawn for `sequence`, found by halving.
  WS_HOST_DEVICE int32_t draw(TokenRange tokens, int sequence) {
    const float scale = rules_.inverse_temperature;
    double quantile = all_.draws[all_.place(sequence, index_)];
    while (tokens.end - tokens.begin > 1) {
      const int32_t middle = (tokens.begin + tokens.end) / 2;
      const Summary low = team_.summarize(logits_, {tokens.begin, middle}, scale);
      const Summary high = team_.summarize(logits_, {middle, tokens.end}, scale);
      const double low_share = 1 / (1 + double{high.total / low.total * expf((high.peak - low.peak) * scale)});
      if (quantile < low_share || !(low_share < 1)) {
        tokens.end = middle;
        quantile /= low_share;
      } else {
        tokens.begin = middle;
        quantile = (quantile - low_share) / (1 - low_share);
      }
    }
    return tokens.begin;
  }

  Team team_;
  const SequenceArrays& all_;
  Sequence& state_;
  int slot_;
  const Rules& rules_;
  int sequence_;
  int index_;
  float* logits_;
};

// For the row of logits with the number `task`.
template <class Team>
WS_HOST_DEVICE void choose_token(Team team, const SequenceArrays& all, const RowArrays& rows, int task, float* logits) {
  if (task >= *rows.logit_count) return;
  const int row = rows.logit_row[task];
  Choice<Team>(team, all, rows.slot[row], rows.position[row] + 1, logits).make();
}

}  // namespace ws
