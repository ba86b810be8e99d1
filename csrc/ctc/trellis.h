// The cheapest way through a text, frame by frame: Viterbi's algorithm on CTC's states.
//
// State 2i + 1 is the text's token i, and the even states are the blanks around them. A blank between two words is a
// gap. Unlike in plain CTC, a gap can take up speech that is not in the text, and can lead straight to the next gap,
// past a word that is not in the speech.
//
// Only a band of states around the cheapest is followed, so time is linear. The way back is not stored, but worked out
// again a block of frames at a time, from the totals at the block's start.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace ws::ctc {

struct TrellisOptions {
  // A cost is how far a token's logit lies below the frame's largest.
  float mismatch = 6;    // the most that a frame costs
  float filler = 2;      // the most that it costs in a gap
  float omission = 1.5;  // for each token of a word that is passed over
  float intrusion = 1;   // for starting a word where the model is in the middle of one
  int64_t band = 6144;   // states
  int64_t block = 1024;  // frames
};

class Trellis {
 public:
  struct Frame {
    std::vector<std::pair<int32_t, float>> costs;  // of each token that costs less than a mismatch
    float pause = 0;                               // the cost of the blank or a delimiter
    bool is_mid_word = false;                      // the model's last token before it was a letter
  };

  // No word may be empty.
  Trellis(std::span<const std::vector<int32_t>> words, int32_t blank, int64_t vocabulary, TrellisOptions options = {});

  void add(const Frame& frame);

  // The state of each frame.
  std::vector<int32_t> best_path() const;

  // What `token` costs in a frame that was added.
  float cost(int64_t frame, int32_t token) const;

 private:
  // The least cost of reaching each of the states from `first` on.
  struct Band {
    int64_t first = 0;
    std::vector<float> totals;
  };
  struct StoredFrame {
    int64_t first_cost;
    float pause;
    bool is_mid_word;
  };
  struct Step;

  std::span<const std::pair<int32_t, float>> costs_in(int64_t frame) const;
  void advance(Band& band, int64_t frame, Step* step) const;
  void pass_over_words(Band& band, Step* step) const;
  void follow_cheapest(Band& band) const;

  TrellisOptions options_;
  int32_t gap_;                     // stands for a gap among the tokens
  std::vector<int32_t> tokens_;     // by state
  std::vector<int32_t> gaps_;       // their states
  std::vector<float> follows_gap_;  // of each state: 1 or 0
  std::vector<float> leap_costs_;   // of each state: 0 if the blank before it may be left out, else infinite
  std::vector<std::pair<int32_t, float>> costs_;
  std::vector<StoredFrame> frames_;
  Band band_;
  std::vector<Band> block_starts_;
};

}  // namespace ws::ctc
