#include "kernels/self_check/probes.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/randperm.h>

#include "graphs/cpu_stream.h"
#include "kernels/reference/reference_ops.h"
#include "kernels/self_check/search_inputs.h"

namespace ws::check {
namespace {

constexpr double kFp32Tolerance = 1e-4;  // TF32 exceeds it
constexpr double kHalfTolerance = 3e-2;
constexpr double kByteTolerance = 8e-2;
constexpr TokenIds kIds = small_vocabulary(1101);
constexpr int kColumns = 9;

struct Output {
  at::Tensor values;  // on the CPU
  double tolerance;
};

// One back end's run. The random inputs are the same in every run, and leave the process's generator alone.
struct Probe {
  Ops& ops;
  Precision precision;
  Precision float_precision;
  at::ScalarType activation = operand_dtype(float_precision);
  double float_tolerance = activation == at::kFloat ? kFp32Tolerance : kHalfTolerance;
  double product_tolerance = is_quantized(precision) ? kByteTolerance : float_tolerance;
  at::Generator generator = at::detail::createCPUGenerator(1);
  std::vector<Output> outputs{};

  at::Tensor normal(at::IntArrayRef shape) const { return at::randn(shape, generator); }
  at::Tensor below(int high, at::IntArrayRef shape, at::ScalarType dtype) const {
    return at::randint(high, shape, generator, dtype);
  }
  at::Tensor input(at::IntArrayRef shape, at::ScalarType dtype) const { return on(ops, normal(shape).to(dtype)); }
  void keep(const at::Tensor& values, double tolerance) { outputs.push_back({values.cpu().clone(), tolerance}); }
};

void mel(Probe& p) {
  constexpr int kFrames = 70;
  const at::Tensor samples = p.normal({2, kFrames * kHopSize + kFftSize}) / 10;
  samples[0].slice(0, 40 * kHopSize).zero_();
  std::array windows = {MelWindow{40, kFrames, -100, 0}, MelWindow{kFrames, 33, 9, 0.25F}};
  const Audio audio{on(p.ops, samples), on(p.ops, at::from_blob(windows.data(), {2, kMelWindowFields}, at::kFloat))};
  for (const int mels : {80, 128}) {
    const at::Tensor features = poisoned(p.ops, {2, kFrames, mels}, at::kFloat);
    p.ops.mel(features, audio, p.ops.pack_mel((p.normal({mels, kFftBins}) - 1).clamp_min(0)));
    p.keep(features, kFp32Tolerance);
  }
}

void conv_gelu(Probe& p) {
  for (const auto& [channels, stride] : {std::pair{80, 1}, {kWidth, 2}}) {
    const at::Tensor x = p.input({2, 66, channels}, stride == 1 ? at::kFloat : p.activation);
    const at::Tensor filters = p.normal({kWidth, channels, 3}) / 10;
    const at::Tensor out = poisoned(p.ops, {2, 66 / stride, kWidth}, p.activation);
    p.ops.conv_gelu(out, x, p.ops.pack_conv(filters, p.normal({kWidth}), p.float_precision), stride);
    p.keep(out, p.float_tolerance);
  }
}

void waveform_conv(Probe& p) {
  const at::Tensor out = poisoned(p.ops, {33, kWidth}, p.activation);
  p.ops.waveform_conv(out, p.input({32 * 5 + 10}, at::kFloat), p.input({10 + 1, kWidth}, at::kFloat), 5, true);
  p.keep(out, p.float_tolerance);
}

void position_conv(Probe& p) {
  const at::Tensor x = p.input({45, kWidth}, at::kFloat);
  const at::Tensor filters = p.normal({kWidth, kWidth / 4, 8}) / 16;
  p.ops.position_conv(x, p.ops.pack_position_conv(filters, p.normal({kWidth}), p.float_precision),
                      packed_clips(p.ops, {31, 1, 0, 13}, at::zeros({45})));
  p.keep(x, p.float_tolerance);
}

void layer_norm(Probe& p) {
  const Norm norm{p.input({kWidth}, at::kFloat), p.input({kWidth}, at::kFloat)};
  for (const bool gelu : {false, true}) {
    const at::Tensor x = p.input({33, kWidth}, gelu ? p.activation : at::kFloat);
    p.ops.layer_norm(x, {.norm = norm, .gelu = gelu});
    p.keep(x, p.float_tolerance);
  }
}

void embed(Probe& p) {
  const at::Tensor table = p.input({50, kWidth}, p.activation);
  const at::Tensor positions = p.input({50, kWidth}, at::kFloat);
  const at::Tensor index = on(p.ops, p.below(50, {2, 33}, at::kInt));
  const at::Tensor out = poisoned(p.ops, {2, 33, kWidth}, at::kFloat);
  p.ops.embed(out[0], table, index[0], positions, index[1]);
  p.ops.embed(out[1], positions, index[0], {}, {});
  p.keep(out, 0);
}

// The three products of a model, at row counts on both sides of where a fused kernel gives way to a library.
void linear(Probe& p) {
  constexpr int kInputs = 256;
  constexpr int kLogits = 77;  // odd, like a vocabulary
  const at::Tensor matrix = p.normal({kInputs, kInputs}) / 16;
  const Weight square = p.ops.pack_linear(matrix, p.normal({kInputs}), p.precision);
  const Weight vocabulary = p.ops.pack_linear(matrix.narrow(0, 0, kLogits), {}, p.precision);
  const Norm norm{p.input({kInputs}, at::kFloat), p.input({kInputs}, at::kFloat)};
  for (const int rows : {1, 4, 5, 33, 200}) {
    const at::Tensor x = p.input({rows, kInputs}, at::kFloat);
    const at::Tensor hidden = poisoned(p.ops, {rows, kInputs}, p.activation);
    const at::Tensor logits = poisoned(p.ops, {rows, kLogits}, at::kFloat);
    const int live = std::max(rows - 1, 1);
    p.ops.linear(hidden, x, square, {.norm = norm, .gelu = true});
    p.ops.linear(logits, x, vocabulary, {.norm = norm, .live_rows = ints(p.ops, {live})});
    p.ops.linear(x, p.input({rows, kInputs}, p.activation), square, {.residual = true});
    for (const at::Tensor& out : {hidden, logits.narrow(0, 0, live), x}) p.keep(out, p.product_tolerance);
  }
}

void encoder_attention(Probe& p) {
  constexpr int kRows = 300;
  const at::Tensor qkv = p.input({kRows, 3 * kWidth}, p.activation);
  for (const Clips& clips : {packed_clips(p.ops, {150, 150}, at::zeros({kRows}), true),
                             packed_clips(p.ops, {31, 1, 0, 65, 203}, p.below(4, {kRows}, at::kFloat))}) {
    const at::Tensor out = poisoned(p.ops, {kRows, kWidth}, p.activation);
    p.ops.encoder_attention(out, qkv, clips);
    p.keep(out, p.float_tolerance);
  }
}

void plan_rows(Probe& p) {
  for (const auto& [slots, beams, bucket, depth] : {std::tuple{1, 1, 1, 0}, {37, 2, 64, 0}, {5, 1, 20, 4}}) {
    const Sequences sequences = mixed_search(p.ops, slots, beams, kColumns, kIds, p.generator);
    const Rows rows = unplanned_rows(p.ops, bucket, depth);
    p.ops.plan_rows(rows, sequences);
    p.keep(integers_of(rows), 0);
    p.keep(integers_of(sequences), 0);
  }
}

// Sequences 1 and 2 are beams, whose earlier entries lie with either.
void self_attention(Probe& p) {
  Rows rows = make_rows(p.ops, {3, 0, 0, 0, 1, 2, -1}, {0, 30, 31, 32, 139, 64, 0});
  const at::Tensor origins = at::arange(4, at::kInt).unsqueeze(1).repeat({1, 140});
  origins.slice(0, 1, 3).slice(1, 0, 64).copy_(p.below(2, {2, 64}, at::kInt) + 1);
  rows.origins = on(p.ops, origins);
  const at::Tensor cache = p.input({2, 4, kHeads, 140, kHeadSize}, p.activation);
  const at::Tensor out = poisoned(p.ops, {7, kWidth}, p.activation);
  p.ops.self_attention(out, p.input({7, 3 * kWidth}, p.activation), {cache[0], cache[1]}, rows);
  p.keep(out.narrow(0, 0, 6), p.float_tolerance);
  p.keep(cache, 0);
}

// One row over a long clip is split along the frames; many rows are not.
void cross_attention(Probe& p) {
  const CrossKv pool = make_pool(p.ops, at::randperm(15, p.generator).view({3, 5}),
                                 is_quantized(p.precision) ? at::kChar : p.activation);
  const at::Tensor kv = p.input({366, 2 * kWidth}, p.activation);
  p.ops.store_cross(pool, kv, packed_clips(p.ops, {300, 1, 65}, p.below(4, {366}, at::kFloat)));
  for (const int count : {1, 8, 400}) {
    std::vector<int32_t> slots(count);
    for (int row = 0; row < count; ++row) slots[row] = 3 * row / count;
    const at::Tensor out = poisoned(p.ops, {count, kWidth}, p.activation);
    p.ops.cross_attention(out, p.input({count, kWidth}, p.activation), pool,
                          make_rows(p.ops, slots, std::vector<int32_t>(count)));
    p.keep(out, p.float_tolerance);
  }
}

// The twin plans the rows, so that a fault of plan_rows is not blamed on this kernel.
void choose_tokens(Probe& p) {
  constexpr int kRows = 32;
  ReferenceOps planner(p.ops.stream(), p.ops.device());
  const Sequences sequences = mixed_search(p.ops, 10, 3, kColumns, kIds, p.generator);
  const Rows rows = unplanned_rows(p.ops, kRows, 0);
  for (int step = 0; step < 4; ++step) {
    const at::Tensor logits = p.normal({kRows, kIds.vocabulary}) * 3;
    logits.slice(1, kIds.end).add_(2);
    logits.select(1, kIds.end).add_(5);
    planner.plan_rows(rows, sequences);
    p.ops.choose_tokens(sequences, on(p.ops, logits), rows);
    p.keep(integers_of(sequences), 0);
    p.keep(floats_of(sequences), kFp32Tolerance);
  }
}

// In the order of Kernel.
constexpr std::array<void (*)(Probe&), kKernelNames.size()> kProbes = {
    mel,    conv_gelu,         waveform_conv, position_conv,  layer_norm,      embed,
    linear, encoder_attention, plan_rows,     self_attention, cross_attention, choose_tokens};

}  // namespace

std::string disagreement(Kernel kernel, Ops& ops, Precision precision) {
  CpuStream twin_stream(1);
  ReferenceOps twin(twin_stream, at::kCPU, ops.float_precision(Precision::kInt8));
  Probe actual{ops, precision, ops.float_precision(precision)};
  Probe expected{twin, precision, actual.float_precision};
  for (Probe* probe : {&actual, &expected}) kProbes[static_cast<size_t>(kernel)](*probe);
  for (size_t i = 0; i < expected.outputs.size(); ++i) {
    const auto& [values, tolerance] = expected.outputs[i];
    if (const double error = row_error(actual.outputs[i].values, values); !(error <= tolerance)) {
      return c10::str("relative error ", error, " in output ", i + 1, ", where ", tolerance, " is allowed");
    }
  }
  return {};
}

}  // namespace ws::check
