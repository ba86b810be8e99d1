// What the ops read and write, besides plain tensors. Indices are int32. Nothing here changes shape after set-up.
#pragma once

#include <ATen/core/Tensor.h>

#include "kernels/decoding.h"
#include "kernels/precision.h"

namespace ws {

// A matrix and its bias, in a layout that only the back end that packed them knows.
struct Weight {
  int64_t inputs = 0;
  int64_t outputs = 0;
  Precision precision = Precision::kFp32;
  at::Tensor values;
  at::Tensor bias;
  at::Tensor scales;     // quantised: one for each output
  at::Tensor sums;       // int8: each output's sum of weights, for processors that multiply unsigned by signed
  at::Tensor fp32_bias;  // CUDA: a second copy, since cuBLASLt wants the bias in the type of the result
  int64_t groups = 1;    // of a convolution, each with `inputs` of its own
};

struct Norm {
  at::Tensor gain;  // [width] fp32
  at::Tensor bias;  // [width] fp32
};

// What `linear` fuses around its product.
struct Fusion {
  Norm norm;              // LayerNorm of the input, if defined
  bool gelu = false;      // the erf one, after the bias
  bool residual = false;  // add to the output, which is then fp32
  at::Tensor live_rows;   // [1], if defined: later rows may be skipped
};

// Windows of audio on their way to features.
struct Audio {
  at::Tensor samples;  // [clips, frames * kHopSize + kFftSize] fp32, with half an FFT of context on each side
  at::Tensor windows;  // [clips, kMelWindowFields] fp32: a MelWindow each
};

// The encoder's rows: the frames of one or more clips, packed into a bucket.
struct Clips {
  at::Tensor start;     // [clips] first row
  at::Tensor frames;    // [clips] 0 for a padding clip
  at::Tensor audio;     // [clips] the audio slot that receives its cross K/V
  at::Tensor key_bias;  // [rows] fp32, added to every attention score of that frame
  int64_t max_frames = 0;
  bool whole = false;   // a promise: clip c is the `max_frames` rows from c * max_frames, or padding, without bias
  int64_t queries = 0;  // if not 0, attention need only be computed for that many first rows of a clip
};

// The search's state, in the structs of kernels/search/state.h. Slot s has the sequences from s * beams.
// A sequence's row of `tokens`, `log_probs` and of the KV cache holds what it chose or fed itself at each position.
struct Sequences {
  at::Tensor state;            // [sequences]: a Sequence each
  at::Tensor tokens;           // [sequences, columns]
  at::Tensor log_probs;        // [sequences, columns] fp32, for the tokens that were chosen or forced
  at::Tensor parents;          // [sequences, columns] for a beam's token, the sequence that holds the one before
  at::Tensor origins;          // [sequences, columns] the sequence that holds each fed position of this one's past
  at::Tensor draws;            // [sequences, columns] fp32, between 0 and 1: the quantile at which to sample
  at::Tensor candidates;       // [sequences, beams + 1]: a Candidate each, within a step
  at::Tensor rules;            // [slots]: Rules each
  at::Tensor bans;             // [slots, kBanSets, ban_words]
  at::Tensor finished;         // [slots, kMaxFinished]: a Finished each
  at::Tensor language_logits;  // [slots, languages] fp32, from detection, with bans
  at::Tensor languages;        // their tokens
  TokenIds ids;

  int64_t beams() const { return state.size(0) / rules.size(0); }
};

// The decoder's rows in one step. Rows of one sequence are adjacent, as are those of one audio slot, and the static
// mask is `position + 1`.
struct Rows {
  at::Tensor slot;         // [rows] the sequence; -1 for a padding row, whose other fields are 0
  at::Tensor audio;        // [rows]
  at::Tensor position;     // [rows]
  at::Tensor token;        // [rows]
  at::Tensor count;        // [1] all rows from here on are padding
  at::Tensor logit_row;    // [at most rows] the rows that need logits, then zeros
  at::Tensor logit_count;  // [1]
  // 0: rows are packed. Otherwise they form a rectangle like a transformers batch: sequence s has the `depth` rows from
  // s * depth, and audio slot s / beams, whose pages are that run of the pool. ATen then needs no gather.
  int64_t depth = 0;
  int64_t beams = 1;
  at::Tensor origins;  // Sequences::origins, or undefined if each sequence holds its own past
  bool plain = false;  // a promise: every sequence is greedy or forced, under no rule but its bans
};

// One layer's self-attention cache, [slots, heads, length, kHeadSize] each.
struct SelfKv {
  at::Tensor keys;
  at::Tensor values;
};

// Where each audio slot's frames are in the pool of pages.
struct PageTable {
  at::Tensor pages;   // [audio slots, pages per slot]
  at::Tensor frames;  // [audio slots]
  at::Tensor bias;    // [pool pages, kPageFrames] fp32: Clips::key_bias
};

// One layer's pool of cross-attention pages. The order within each tensor is the back end's own.
struct CrossKv {
  at::Tensor keys;          // [heads, pool pages, kPageFrames * kHeadSize]
  at::Tensor values;        // the same
  at::Tensor key_scales;    // int8: [heads, pool pages, kPageFrames] fp32
  at::Tensor value_scales;  // the same
  PageTable table;
};

}  // namespace ws
