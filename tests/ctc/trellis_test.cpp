// Against a search through every labelling of a few frames, which knows nothing of states.
#include "csrc/ctc/trellis.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <random>

namespace ws::test {
namespace {

using ctc::Trellis;
using ctc::TrellisOptions;
using Tokens = std::vector<int32_t>;

constexpr int32_t kBlank = 0;
constexpr int32_t kVocabulary = 3;
constexpr int32_t kGap = kVocabulary;
constexpr float kNever = std::numeric_limits<float>::infinity();

struct Case {
  std::vector<Tokens> words;
  std::vector<Trellis::Frame> frames;

  Case(unsigned seed, int word_count, int frame_count) : words(word_count), frames(frame_count) {
    std::minstd_rand random(seed);
    const auto cost = [&] { return static_cast<float>(random() % 320) / 64; };  // whose sums are exact
    for (Tokens& word : words) {
      for (size_t left = 1 + random() % 2; left > 0; --left) word.push_back(1 + random() % 2);
    }
    for (Trellis::Frame& frame : frames) {
      for (int32_t token = 0; token < kVocabulary; ++token) frame.costs.emplace_back(token, cost());
      frame.pause = frame.costs[kBlank].second;
    }
  }

  std::vector<int32_t> best_path(const TrellisOptions& options) const {
    Trellis trellis(words, kBlank, kVocabulary, options);
    for (const Trellis::Frame& frame : frames) trellis.add(frame);
    return trellis.best_path();
  }

  Tokens labels_of(const std::vector<int32_t>& path) const {
    Tokens by_state = {kGap};
    for (const Tokens& word : words) {
      for (const int32_t token : word) by_state.insert(by_state.end(), {token, kBlank});
      by_state.back() = kGap;
    }
    Tokens labels;
    for (const int32_t state : path) labels.push_back(by_state.at(state));
    return labels;
  }

  // The cheapest reading of `labels` as the text with some words left out. A word is passed over from a gap, so one
  // must come between the word before it and the word after it.
  float cost_of(const Tokens& labels, const TrellisOptions& options) const {
    float total = 0;
    Tokens written;  // without repeats
    for (size_t i = 0; i < labels.size(); ++i) {
      total += labels[i] == kGap ? std::min(frames[i].pause, options.filler) : frames[i].costs[labels[i]].second;
      if (i == 0 || labels[i] != labels[i - 1]) written.push_back(labels[i]);
    }
    const auto omitted = [&](size_t word) { return options.omission * static_cast<float>(words[word].size()); };
    const std::function<float(size_t, size_t)> read = [&](size_t at, size_t word) {
      const bool in_gap = at < written.size() && written[at] == kGap;
      const size_t first = at + (in_gap ? 1 : 0);
      if (word == words.size()) return first == written.size() ? 0 : kNever;
      float least = in_gap || at == 0 || at == written.size() ? omitted(word) + read(at, word + 1) : kNever;
      size_t next = first;
      for (const int32_t token : words[word]) {
        if (next > first && next < written.size() && written[next] == kBlank) ++next;
        if (next == written.size() || written[next] != token) return least;
        ++next;
      }
      return std::min(least, read(next, word + 1));
    };
    return total + read(0, 0);
  }

  float least_cost(const TrellisOptions& options) const {
    float least = kNever;
    Tokens labels(frames.size());
    for (int code = 0; code < 1 << 2 * frames.size(); ++code) {
      for (size_t i = 0; i < labels.size(); ++i) labels[i] = code >> 2 * i & 3;
      least = std::min(least, cost_of(labels, options));
    }
    return least;
  }
};

TEST(Trellis, FindsTheCheapestLabelling) {
  constexpr TrellisOptions kPlainCtc{.filler = 100, .omission = 100, .block = 4};
  for (unsigned seed = 1; seed <= 60; ++seed) {
    const Case one(seed, 1 + seed % 3, 3 + seed % 4);
    for (const TrellisOptions& options : {kPlainCtc, TrellisOptions{.block = 2}}) {
      const std::vector<int32_t> path = one.best_path(options);
      EXPECT_TRUE(std::ranges::is_sorted(path));
      EXPECT_EQ(one.cost_of(one.labels_of(path), options), one.least_cost(options)) << seed;
    }
  }
}

TEST(Trellis, FindsTheSamePathWithAMovingBandAndInAnyBlocks) {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    Case one(seed, 400, 0);
    std::minstd_rand random(seed);
    for (const Tokens& word : one.words) {
      for (const int32_t token : word) {
        for (const int32_t heard : {random() % 10 == 0 ? 3 - token : token, kBlank}) {
          one.frames.push_back({{{heard, static_cast<float>(random() % 64) / 64}}, heard == kBlank ? 0.0F : 6.0F});
        }
      }
    }
    const std::vector<int32_t> whole = one.best_path({.band = 10'000, .block = 10'000});
    EXPECT_EQ(one.best_path({.band = 200, .block = 37}), whole);
  }
}

TEST(Trellis, CopesWithAWordWiderThanItsBand) {
  Case one(1, 0, 50);
  one.words = {Tokens(100, 1)};
  const std::vector<int32_t> path = one.best_path({.band = 16, .block = 8});
  EXPECT_EQ(path.size(), 50);
  EXPECT_TRUE(std::ranges::is_sorted(path));
}

}  // namespace
}  // namespace ws::test
