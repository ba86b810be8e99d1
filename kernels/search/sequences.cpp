#include "kernels/search/sequences.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>

#include "kernels/memory.h"
#include "kernels/search/state.h"

namespace ws {

Sequences make_sequences(at::Device device, int64_t slots, int64_t beams, int64_t columns, const TokenIds& ids,
                         const std::vector<int32_t>& languages) {
  const auto ints = [&](at::IntArrayRef shape) { return allocate(shape, at::kInt, device); };
  const auto floats = [&](at::IntArrayRef shape) { return allocate(shape, at::kFloat, device); };
  const int64_t count = slots * beams;
  // Origins never leave their slot, so that even a masked entry cannot bring in another request's NaN.
  const at::Tensor themselves = at::arange(count, at::kInt).unsqueeze(1).expand({count, columns});
  return {.state = ints({count, kFields<Sequence>}),
          .tokens = ints({count, columns}),
          .log_probs = floats({count, columns}),
          .parents = ints({count, columns}),
          .origins = themselves.contiguous().to(device),
          .draws = floats({count, columns}),
          .candidates = ints({count, beams + 1, kFields<Candidate>}),
          .rules = ints({slots, kFields<Rules>}),
          .bans = ints({slots, kBanSets, ban_words(ids.vocabulary)}),
          .finished = ints({slots, kMaxFinished, kFields<Finished>}),
          .language_logits = floats({slots, std::ssize(languages)}),
          .languages = at::tensor(languages, at::kInt).to(device),
          .ids = ids};
}

}  // namespace ws
