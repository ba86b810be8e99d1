#include "csrc/plan/sinks.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include "csrc/plan/watcher.h"
#include "models/whisper_stem.h"

namespace ws {
namespace {

constexpr int64_t kQueryStep = 7;

// [rows, width] to [heads, rows, kHeadSize] in fp32.
at::Tensor by_head(const at::Tensor& x) {
  return x.to(at::kFloat, false, true).unflatten(1, {-1, kHeadSize}).transpose(0, 1);
}

class Attention final : public Watcher {
 public:
  using Watcher::Watcher;

  // For each frame, the largest share that it has of any layer's attention.
  at::Tensor shares(const Request& request) {
    run({request});
    for (const auto& [pool, layer] : cross_) {
      if (!layer.queries.empty()) weigh(at::cat(layer.queries, 1), layer.keys);
    }
    return largest_.cpu();
  }

  void encoder_attention(const at::Tensor& out, const at::Tensor& qkv, const Clips& clips) override {
    stream().launch_aten([=, this] {
      if (clips.queries > 0 || clips.frames[0].item<int32_t>() == 0) return;  // the first layer, or a warm-up
      const auto parts = qkv.chunk(3, 1);
      weigh(by_head(parts[0].slice(0, 0, std::nullopt, kQueryStep)), by_head(parts[1]));
    });
    Watcher::encoder_attention(out, qkv, clips);
  }

  void store_cross(const CrossKv& cache, const at::Tensor& kv, const Clips& clips) override {
    stream().launch_aten([=, this] { cross_[cache.keys.data_ptr()].keys = by_head(kv.chunk(2, 1)[0]); });
    Watcher::store_cross(cache, kv, clips);
  }

  void cross_attention(const at::Tensor& out, const at::Tensor& q, const CrossKv& cache, const Rows& rows) override {
    stream().launch_aten([=, this] {
      const auto count = rows.count.item<int32_t>();
      if (count > 0) cross_[cache.keys.data_ptr()].queries.push_back(by_head(q.narrow(0, 0, count)));
    });
    Watcher::cross_attention(out, q, cache, rows);
  }

 private:
  struct CrossLayer {
    at::Tensor keys;
    std::vector<at::Tensor> queries;
  };

  void weigh(const at::Tensor& queries, const at::Tensor& keys) {
    const at::Tensor share =
        (queries / std::sqrt(kHeadSize)).matmul(keys.transpose(1, 2)).softmax(2).flatten(0, 1).mean(0);
    largest_ = largest_.defined() ? largest_.maximum(share) : share;
  }

  std::map<void*, CrossLayer> cross_;  // by pool
  at::Tensor largest_;
};

}  // namespace

std::vector<int32_t> rank_padding(const Whisper& model, const Request& request) {
  const int64_t first = extent_of(model.config, request.window).audio_frames;
  const at::Tensor shares = Attention(model).shares(request).slice(0, first);
  const at::Tensor ranked = (shares.argsort(/*stable=*/true, 0, /*descending=*/true) + first).to(at::kInt);
  return {ranked.data_ptr<int32_t>(), ranked.data_ptr<int32_t>() + ranked.numel()};
}

}  // namespace ws
