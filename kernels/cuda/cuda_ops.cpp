// The ops that are only our own kernels. Those around library products are in linear_ops.cpp.
#include "kernels/cuda/cuda_ops.h"

#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include "kernels/cuda/views.h"
#include "kernels/memory.h"

namespace ws {

using namespace cuda;

CudaOps::CudaOps(Stream& stream, at::Device device, std::function<Queue()> queue, Libraries& libraries)
    : stream_(stream),
      device_(device),
      queue_(std::move(queue)),
      libraries_(libraries),
      packer_(stream, device, queue_().multiplies_bf16() ? Precision::kBf16 : Precision::kFp16),
      partials_(allocate({2 * blocks_to_fill(queue_()), sizeof(Partial) / sizeof(float)}, at::kFloat, device)),
      arrivals_(allocate({blocks_to_fill(queue_())}, at::kInt, device)) {}

at::Tensor CudaOps::Scratch::take(at::IntArrayRef shape, at::ScalarType dtype, at::Device device) {
  const auto bytes = static_cast<int64_t>(c10::multiply_integers(shape) * c10::elementSize(dtype));
  const int64_t capacity = buffers_.empty() ? 0 : buffers_.back().numel();
  if (capacity < bytes) {
    // At least doubling, so that the outgrown buffers together are smaller than the last.
    buffers_.push_back(at::empty({std::max(bytes, 2 * capacity)}, at::TensorOptions(device).dtype(at::kByte)));
  }
  return buffers_.back().narrow(0, 0, bytes).view(dtype).view(shape);
}

Weight CudaOps::pack_mel(const at::Tensor& filters) { return packer_.pack_mel(filters.contiguous()); }

void CudaOps::mel(const at::Tensor& features, const Audio& audio, const Weight& filters) {
  stream_.launch_aten([=, this] {
    const int clips = size(features, 0);
    const int frames = size(features, 1);
    const at::Tensor peaks = scales_.take({clips, ceil_div(frames, kMelBlockFrames)}, at::kFloat, device_);
    cuda::mel(queue_(), {.features = pointer<float>(features),
                         .samples = pointer<float>(audio.samples),
                         .samples_per_clip = audio.samples.size(1),
                         .windows = reinterpret_cast<const MelWindow*>(pointer<float>(audio.windows)),
                         .filters = pointer<float>(filters.values),
                         .peaks = pointer<float>(peaks),
                         .clips = clips,
                         .frames = frames,
                         .mels = size(features, 2)});
  });
}

void CudaOps::embed(const at::Tensor& out, const at::Tensor& table, const at::Tensor& index,
                    const at::Tensor& positions, const at::Tensor& position) {
  stream_.launch_aten([=, this] {
    cuda::embed(queue_(), {matrix(out), matrix(table), pointer<int32_t>(index), aligned<float>(positions),
                           pointer<int32_t>(position), size(out, 0), size(out, 1)});
  });
}

void CudaOps::encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) {
  stream_.launch_aten([=, this] {
    const EncoderAttentionArgs args{matrix(out), matrix(qkv), arrays(clips), size(out, 1) / kHeadSize};
    const auto ours = [&] { cuda::encoder_attention(queue_(), args); };
    if (!clips.whole) return ours();
    libraries_.attend({args.out.data, args.qkv.data, args.clips.clips, clips.max_frames, args.heads, qkv.scalar_type()},
                      ours);
  });
}

void CudaOps::store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) {
  stream_.launch_aten([=, this] { cuda::store_cross(queue_(), {arrays(cache), matrix(kv), arrays(clips)}); });
}

void CudaOps::plan_rows(const Rows& rows, const Sequences& sequences) {
  stream_.launch_aten([=, this] { cuda::plan_rows(queue_(), arrays(rows), arrays(sequences)); });
}

void CudaOps::self_attention(const at::Tensor& out, const at::Tensor& qkv, const SelfKv& cache, const Rows& rows) {
  stream_.launch_aten([=, this] {
    cuda::self_attention(queue_(), {matrix(out), matrix(qkv), aligned(cache.keys), aligned(cache.values), arrays(rows),
                                    size(cache.keys, 1), size(cache.keys, 2), pointer<int32_t>(rows.origins),
                                    rows.origins.defined() ? size(rows.origins, 1) : 0});
  });
}

void CudaOps::cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) {
  stream_.launch_aten([=, this] {
    cuda::cross_attention(queue_(), {matrix(out), matrix(q), arrays(cache), arrays(rows),
                                     static_cast<Partial*>(aligned(partials_)), pointer<int32_t>(arrivals_)});
  });
}

void CudaOps::choose_tokens(const Sequences& sequences, const at::Tensor& logits, const Rows& rows) {
  stream_.launch_aten([=, this] { cuda::choose_tokens(queue_(), arrays(rows), arrays(sequences), matrix(logits)); });
}

}  // namespace ws
