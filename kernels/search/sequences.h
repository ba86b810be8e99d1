#pragma once

#include <vector>

#include "kernels/operands.h"

namespace ws {

// Idle slots of `beams` sequences each, with room for `columns` tokens. `languages` are tokens.
Sequences make_sequences(at::Device device, int64_t slots, int64_t beams, int64_t columns, const TokenIds& ids,
                         const std::vector<int32_t>& languages);

}  // namespace ws
