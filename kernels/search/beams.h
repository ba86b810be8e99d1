// From the candidates of a slot's beams to its next beams. Tokens, like K and V, stay where they were written: only
// the table of origins is reordered. The Team is that of choice.h.
#pragma once

#include "kernels/search/state.h"

namespace ws {
namespace beams {

// The slot's sequences are `first` and those after it, and all await the token at `index`.
struct Turn {
  const SequenceArrays& all;
  const Rules& rules;
  int first;
  int index;

  WS_HOST_DEVICE void extend(int beam, int parent, const Sequence& state, Candidate chosen) const {
    all.state[first + beam] = state;
    all.parents[all.place(first + beam, index)] = first + parent;
    all.accept(first + beam, index, chosen);
  }

  WS_HOST_DEVICE void fork_samples() const {
    const Sequence trunk = all.state[first];
    for (int beam = 0; beam < rules.beams; ++beam) extend(beam, 0, trunk, all.candidates_of(first)[beam]);
  }

  // The list is in order of merit, the earlier of equals first.
  WS_HOST_DEVICE void enter(Finished* list, const Finished& hypothesis) const {
    int place = rules.finished - 1;
    if (!(hypothesis.merit > list[place].merit)) return;
    for (; place > 0 && hypothesis.merit > list[place - 1].merit; --place) list[place] = list[place - 1];
    list[place] = hypothesis;
  }

  // Takes candidates, likeliest first, until the beams are full. Those that end go to the list instead; in
  // transformers only if they rank among the beams, and at the limit every one ends.
  WS_HOST_DEVICE void select(Finished* list) const {
    Sequence state = all.state[first];  // the best beam's limit holds for all
    float sums[kMaxBeams];
    int32_t last_timestamps[kMaxBeams];
    int taken[kMaxBeams];
    int live = 0;
    bool failed = false;
    for (; live < rules.beams && all.state[first + live].awaits_token(); ++live) {
      sums[live] = all.state[first + live].log_prob;
      last_timestamps[live] = all.state[first + live].last_timestamp;
      taken[live] = 0;
      failed = failed || !(all.candidates_of(first + live)->log_prob < INFINITY);
    }
    const bool transformers = rules.method == Method::kTransformersBeams;
    const bool all_end = transformers && index + 1 == state.limit;
    const int length = index + 1 - state.prompt_length;

    int kept = 0;
    for (int rank = 0; !failed && (all_end ? rank : kept) < rules.beams; ++rank) {
      int parent = -1;
      float best = -INFINITY;
      for (int beam = 0; beam < live; ++beam) {
        if (taken[beam] > rules.beams) continue;
        const float sum = sums[beam] + all.candidates_of(first + beam)[taken[beam]].log_prob;
        if (!(sum > best)) continue;
        best = sum;
        parent = beam;
      }
      if (parent < 0) break;
      const Candidate chosen = all.candidates_of(first + parent)[taken[parent]++];
      if (chosen.token != all.ids.end && !all_end) {
        state.log_prob = sums[parent];
        state.last_timestamp = last_timestamps[parent];
        extend(kept++, parent, state, chosen);
      } else if (!transformers || rank < rules.beams) {
        enter(list, {rules.merit(best, length), first + parent, index, chosen});
      }
    }

    // The search is over when the best beam, if it ended now, would not make the list.
    const bool over = kept == 0 || rules.merit(all.state[first].log_prob, length) <= list[rules.finished - 1].merit;
    for (int beam = 0; over && beam < kept; ++beam) all.state[first + beam].end_with(index);
    state.log_prob = 0;
    state.last_timestamp = 0;
    for (int beam = kept; beam < rules.beams; ++beam) extend(beam, 0, state, {all.ids.end, failed ? NAN : -INFINITY});
  }

  WS_HOST_DEVICE void inherit_origins(int position) const {
    int32_t origins[kMaxBeams];
    for (int beam = 0; beam < rules.beams; ++beam) {
      origins[beam] = all.origins[all.place(all.parents[all.place(first + beam, index)], position)];
    }
    for (int beam = 0; beam < rules.beams; ++beam) all.origins[all.place(first + beam, position)] = origins[beam];
  }
};

}  // namespace beams

template <class Team>
WS_HOST_DEVICE void advance_beams(Team team, const SequenceArrays& all, int slot) {
  const Sequence trunk = all.state[slot * all.beams];
  if (!trunk.awaits_token()) return;
  const beams::Turn turn{all, all.rules[slot], slot * all.beams, trunk.known};
  team.each(1, [&](int) {
    turn.rules.searches_beams() ? turn.select(all.finished + int64_t{slot} * kMaxFinished) : turn.fork_samples();
  });
  const int shared = turn.index > trunk.prompt_length ? trunk.prompt_length : 0;
  team.each(turn.index - shared, [&](int i) { turn.inherit_origins(shared + i); });
}

}  // namespace ws
