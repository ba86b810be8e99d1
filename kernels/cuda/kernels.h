// The launchers of our CUDA kernels. They take pointers and sizes, so this header needs neither Torch nor CUDA.
// Rows are dense, arrays start at a multiple of 16 bytes, and a null pointer leaves its step out.
#pragma once

#include <cstdint>

#include "kernels/cuda/queue.h"
#include "kernels/decoding.h"
#include "kernels/matrix.h"
#include "kernels/search/state.h"

namespace ws::cuda {

WS_HOST_DEVICE constexpr int ceil_div(int count, int step) { return (count + step - 1) / step; }

// Rows of floats on their way into a product: LayerNorm, then for 8-bit operands rotation and quantisation.
struct Input {
  Matrix x;
  int rows = 0;
  int width = 0;  // a multiple of kWidthStep, or of kRotation for 8-bit operands
  const float* gain = nullptr;
  const float* shift = nullptr;
  const int32_t* live_rows = nullptr;
};

inline constexpr int kWidthStep = 16;
inline constexpr int kMaxWidth = 10240;

// Sums on their way out of a product: scales, bias, GELU, then the residual.
struct Output {
  Matrix out;
  int rows = 0;
  int columns = 0;
  const float* column_scales = nullptr;
  const float* bias = nullptr;
  bool gelu = false;
  bool residual = false;
  const int32_t* live_rows = nullptr;
};

void prepare_operands(const Queue& queue, const Input& input, const Matrix& operands, float* row_scales);
// `sums` may be `output.out`.
void finish_product(const Queue& queue, const Matrix& sums, const float* row_scales, const Output& output);

// Both of those and the product between them in one launch, for a few rows.
bool fits_thin_product(const Input& input, Type operands);
void thin_product(const Queue& queue, const Input& input, const Matrix& weights, const Output& output);

struct EmbedArgs {
  Matrix out;  // fp32
  Matrix table;
  const int32_t* index;
  const float* positions;
  const int32_t* position;
  int rows;
  int width;
};
void embed(const Queue& queue, const EmbedArgs& args);

inline constexpr int kMelBlockFrames = 16;

struct MelArgs {
  float* features;  // [clips, frames, mels]
  const float* samples;
  int64_t samples_per_clip;
  const MelWindow* windows;
  const float* filters;  // [mels, kFftBins]
  float* peaks;          // scratch, [clips, blocks of kMelBlockFrames]
  int clips;
  int frames;
  int mels;
};
void mel(const Queue& queue, const MelArgs& args);

// The fields of Clips and CrossKv in kernels/operands.h.
struct ClipArrays {
  const int32_t* start;
  const int32_t* frames;
  const int32_t* audio;
  const float* key_bias;
  int clips;
  int max_frames;
};

// A page is [kPageFrames][kHeadSize].
struct Pool {
  void* keys;
  void* values;
  float* key_scales;
  float* value_scales;
  const int32_t* pages;
  int32_t* frames;
  float* bias;
  Type type;
  int heads;
  int pool_pages;
  int pages_per_slot;
};

struct EncoderAttentionArgs {
  Matrix out;
  Matrix qkv;
  ClipArrays clips;
  int heads;
};
void encoder_attention(const Queue& queue, const EncoderAttentionArgs& args);

struct StoreCrossArgs {
  Pool pool;
  Matrix kv;
  ClipArrays clips;
};
void store_cross(const Queue& queue, const StoreCrossArgs& args);

struct SelfAttentionArgs {
  Matrix out;
  Matrix qkv;
  void* keys;  // [slots, heads, length, kHeadSize], in the type of qkv
  void* values;
  RowArrays rows;
  int heads;
  int length;
  const int32_t* origins;  // [slots, origin_columns]
  int origin_columns;
};
void self_attention(const Queue& queue, const SelfAttentionArgs& args);

// Attention over a part of the keys: the largest score, and sums of weights and weighted values relative to it.
struct Partial {
  float peak;
  float total;
  float values[kHeadSize];
};

// With fewer (row, head) tasks than this, several blocks share the keys of each.
inline int blocks_to_fill(const Queue& queue) { return 4 * queue.multiprocessors; }

struct CrossAttentionArgs {
  Matrix out;
  Matrix q;
  Pool pool;
  RowArrays rows;
  Partial* partials;  // scratch, [2 * blocks_to_fill]
  int32_t* arrivals;  // [blocks_to_fill], zero before and after
};
void cross_attention(const Queue& queue, const CrossAttentionArgs& args);

void plan_rows(const Queue& queue, const RowArrays& rows, const SequenceArrays& sequences);
void choose_tokens(const Queue& queue, const RowArrays& rows, const SequenceArrays& sequences, const Matrix& logits);

}  // namespace ws::cuda
