// The ops that models are written in. Each launches on its stream and writes into the outputs that it is given, so
// any of them can be captured. "Activations" are fp32 or the back end's 16-bit float; rows are contiguous.
#pragma once

#include <string>

#include "graphs/stream.h"
#include "kernels/operands.h"

namespace ws {

class Ops {
 public:
  virtual ~Ops() = default;

  virtual std::string name() const = 0;
  virtual at::Device device() const = 0;
  virtual Stream& stream() = 0;
  // Whether packed rows cost no more than a rectangle (Rows::depth).
  virtual bool prefers_packed_rows() const = 0;
  // The precision of activations and convolutions that goes with products in `precision`.
  virtual Precision float_precision(Precision precision) const {
    return is_quantized(precision) ? Precision::kBf16 : precision;
  }

  // Set-up, from CPU tensors of any float type. `bias` may be undefined.
  // int8 and fp8 rotate by Hadamard blocks along the inputs, then quantise symmetrically for each output.
  // An int8 `matrix` has been through both, and the caller fills in Weight::scales.
  virtual Weight pack_linear(const at::Tensor& matrix /* [outputs, inputs] */, const at::Tensor& bias,
                             Precision precision) = 0;
  virtual Weight pack_conv(const at::Tensor& filters /* [outputs, channels, 3] */, const at::Tensor& bias,
                           Precision precision) = 0;
  virtual Weight pack_position_conv(const at::Tensor& filters /* [width, width / groups, taps] */,
                                    const at::Tensor& bias, Precision precision) = 0;
  virtual Weight pack_mel(const at::Tensor& filters /* [mels, kFftBins] */) = 0;

  // Whisper's log-mel features, [clips, frames, mels] fp32.
  virtual void mel(const at::Tensor& features, const Audio& audio, const Weight& filters) = 0;

  // out [clips, frames / stride, outputs] = GELU(convolution of x [clips, frames, channels]), zero-padded by one.
  virtual void conv_gelu(const at::Tensor& out, const at::Tensor& x, const Weight& filters, int64_t stride) = 0;

  // out [frames, outputs] = the convolution of fp32 samples, without padding, and then GELU if asked. `filters` is
  // [taps + 1, outputs] fp32, with the bias last. It is data and not a Weight, because each clip has its own.
  virtual void waveform_conv(const at::Tensor& out, const at::Tensor& samples, const at::Tensor& filters,
                             int64_t stride, bool gelu) = 0;

  // x [rows, width] fp32 += GELU(its grouped convolution within each clip), with taps / 2 zeros before a clip.
  virtual void position_conv(const at::Tensor& x, const Weight& filters, const Clips& clips) = 0;

  // x [rows, width] = fusion.norm(x), and then GELU if asked.
  virtual void layer_norm(const at::Tensor& x, const Fusion& fusion) = 0;

  // out[r] = table[index[r]] + positions[position[r]], with `out` and `positions` in fp32. Without `positions`, a
  // gather.
  virtual void embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index,
                     const at::Tensor& positions, const at::Tensor& position) = 0;

  // out [rows, outputs] = x [rows, inputs] times the weight, plus its bias. Each row of x is quantised on its own.
  // The rows of x may overlap, which makes it a convolution over frames that are `inputs / taps` wide.
  virtual void linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) = 0;

  // Attention within each clip. qkv is [rows, 3 * width], out is [rows, width]; rows of no clip are unspecified.
  virtual void encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) = 0;

  // Writes kv [rows, 2 * width] to the pages of each clip's audio slot, with its frame count and bias.
  virtual void store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) = 0;

  // Fills `rows` with pending tokens, and moves each sequence's position past them. The bucket must have a row for
  // every live sequence, and `rows.logit_row` a place for every row that needs logits.
  virtual void plan_rows(const Rows& rows, const Sequences& sequences) = 0;

  // Writes each row's K and V to the cache, then attends over the `position + 1` entries of its past.
  // Padding rows write nothing to the cache; their output is unspecified, here and in cross_attention.
  virtual void self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) = 0;

  virtual void cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) = 0;

  // For logits [logit rows, vocabulary] fp32, in the order of `rows.logit_row`: scores forced tokens, and chooses the
  // others by their slots' Rules, the first of equals. Moves beams on, and ends finished sequences. May change the
  // logits of rows that choose.
  virtual void choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) = 0;
};

}  // namespace ws
