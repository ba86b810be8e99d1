// The inner CPU kernels: pointers and sizes, one task of a launch each. Compiled once for each instruction set.
// No result depends on how rows are grouped into tasks, so neither batch nor thread count can change one.
#pragma once

#include <cstdint>

#include "kernels/cpu/isa.h"
#include "kernels/decoding.h"
#include "kernels/matrix.h"

namespace ws::cpu {

// Packed matrices are made of 32-bit words, each 1 fp32, 2 bf16 or 4 int8 neighbours along the inputs, in the order
// [outputs / panel][words of input][panel]. A panel is as wide as the instruction set's register tile, which so reads
// one stream. Outputs are padded with zeros to whole strips.
inline constexpr int kWidthStep = 16;
inline constexpr int kStrip = 64;
inline constexpr int kMaxWidth = 16384;  // of a row that is prepared on the stack
inline constexpr int kSharedRows = 6;    // the most rows that share one read of an audio slot's pages
inline constexpr int kSharedHeads = 6;   // the most heads in one task of cross-attention

constexpr int64_t ceil_div(int64_t count, int64_t size) { return (count + size - 1) / size; }
constexpr int64_t round_up(int64_t count, int64_t size) { return ceil_div(count, size) * size; }

struct Range {
  int64_t begin = 0;
  int64_t end = 0;
};

// Rows of x become operands: normalised if `gain` is set, then converted, or rotated and quantised. A float
// `out` may be `x`.
struct PrepareArgs {
  Matrix x;
  Matrix out;
  int64_t width = 0;  // a multiple of kWidthStep; for int8, of kRotation
  const float* gain = nullptr;
  const float* bias = nullptr;
  float* scales = nullptr;  // int8: [rows]
  bool offset_to_unsigned = false;
  bool gelu = false;  // after the norm, where `out` has the type of `x`
};

struct ProductArgs {
  Matrix x;  // prepared, in the type of the weights
  const float* x_scales = nullptr;
  const uint32_t* weights = nullptr;
  const float* scales = nullptr;
  const int32_t* sums = nullptr;
  const float* bias = nullptr;
  int64_t words = 0;  // of input
  int64_t outputs = 0;
  Matrix out;
  bool gelu = false;
  bool residual = false;
};

// One head of one clip in the encoder.
struct HeadArgs {
  Matrix q, k, v, out;  // from the clip's first row and the head's first column
  int64_t frames = 0;
  const float* key_bias = nullptr;
  float* packed = nullptr;  // kPackedHeadFloats for each frame, rounded up to whole strips
};

inline constexpr int kPackedHeadFloats = 2 * kHeadSize + 1;  // K, V and the bias

// A pool of pages. All heads of a page are adjacent, so that the pool's unused end is never touched.
struct Pages {
  int64_t heads = 0;
  void* keys = nullptr;    // [pages][heads][kHeadSize][kPageFrames]
  void* values = nullptr;  // [pages][heads][kPageFrames][kHeadSize]
  float* key_scales = nullptr;
  float* value_scales = nullptr;
  Type type = Type::kF32;
};

struct CrossArgs {
  Matrix q, out;  // from the first row
  int rows = 0;   // at most kSharedRows
  Range heads;    // at most kSharedHeads
  Pages pool;
  const int32_t* pages = nullptr;
  const float* bias = nullptr;  // [pool pages][kPageFrames]
  int64_t frames = 0;
};

// One head of one row in the decoder's self-attention.
struct SelfArgs {
  Matrix q, out;               // from the row and the head's first column
  const void* keys = nullptr;  // the head's entries in the first sequence
  const void* values = nullptr;
  int64_t sequence_stride = 0;
  const int32_t* origins = nullptr;  // the sequence that holds each entry; null if `sequence` holds all
  int64_t sequence = 0;
  int64_t length = 0;
  int64_t ahead = 0;  // elements from these entries to those that are read next, or 0
};

using SelfKernel = void (*)(const SelfArgs& args);

struct ProductKernels {
  int panel;
  bool unsigned_activations;  // int8 weights stay signed
  void (*prepare)(const PrepareArgs& args, Range rows);
  void (*multiply)(const ProductArgs& args, Range rows, Range strips);
};

struct EncoderKernels {
  void (*pack_head)(const HeadArgs& args);
  void (*attend)(const HeadArgs& args, Range queries);
};

struct CrossKernels {
  void (*store_page)(const Pages& pool, int64_t page, int64_t head, const Matrix& k, const Matrix& v, int64_t frames);
  void (*attend_cross)(const CrossArgs& args);
};

ProductKernels product_kernels(const Isa& isa);
EncoderKernels encoder_kernels(const Isa& isa);
CrossKernels cross_kernels(const Isa& isa);
SelfKernel self_kernel(const Isa& isa);

}  // namespace ws::cpu
