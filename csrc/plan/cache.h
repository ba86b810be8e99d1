// What is kept about a checkpoint between runs. An entry is written atomically, and one that is stale, damaged or
// missing reads as nothing. A folder that cannot be written costs a warning, and the work again next time.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "csrc/plan/checked_plan.h"
#include "models/wav2vec2.h"
#include "models/whisper.h"

namespace ws {

// Sixteen hex digits.
std::string digest(std::string_view bytes);

class ModelCache {
 public:
  ModelCache(const std::filesystem::path& model_folder, const std::filesystem::path& cache_folder);

  // Waits until no other process is filling this checkpoint's entries, and keeps them out while the result lives.
  [[nodiscard]] std::shared_ptr<void> lock() const;

  // `question` is everything besides the checkpoint that the plan depends on.
  std::optional<CheckedPlan> read_plan(const std::string& question) const;
  void write_plan(const std::string& question, const CheckedPlan& checked) const;

  std::optional<WhisperWeights> read_weights(const WhisperConfig& config, Ops& ops, const Plan& plan) const;
  void write_weights(Whisper model) const;
  std::optional<Wav2Vec2Weights> read_weights(const Wav2Vec2Config& config, Ops& ops, const Plan& plan) const;
  void write_weights(Wav2Vec2 model) const;

 private:
  struct Contents;

  bool read(const Contents& contents, Ops& ops, const Plan& plan) const;
  void write(const Contents& contents, Ops& ops, const Plan& plan) const;
  std::filesystem::path entry(const std::string& subject, const char* extension) const;

  std::filesystem::path folder_;  // empty: nothing is kept
  std::string version_;           // of the checkpoint's files
};

}  // namespace ws
