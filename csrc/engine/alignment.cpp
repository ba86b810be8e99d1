#include "csrc/engine/alignment.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>

#include "kernels/decoding.h"

namespace ws {

std::vector<float> Alignment::scores(int64_t head) const {
  const auto of_head = [&](const std::vector<float>& all, int64_t count) {
    return at::from_blob(const_cast<float*>(all.data()), {count, heads, kHeadSize}).select(1, head);
  };
  std::vector<float> scores(tokens * frames);
  at::Tensor out = at::from_blob(scores.data(), {tokens, frames});
  at::mm_out(out, of_head(queries, tokens), of_head(keys, frames).t()).div_(std::sqrt(kHeadSize));
  return scores;
}

}  // namespace ws
