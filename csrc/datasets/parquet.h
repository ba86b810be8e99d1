// Parquet files as the Hugging Face hub serves them, with the audio inside or named by a path.
#pragma once

#include <filesystem>
#include <vector>

#include "csrc/datasets/rows.h"

namespace ws::datasets {

// The rows of `shards`, one file after another.
Dataset::Contents open_parquet(const std::vector<std::filesystem::path>& shards, const ReadOptions& options);

// What that calls. It is in a module that is loaded on first use, because Arrow would cost every start 40 ms and 20 MB.
extern "C" void ws_open_parquet(const std::vector<std::filesystem::path>& shards, const ReadOptions& options,
                                Dataset::Contents& contents);

}  // namespace ws::datasets
