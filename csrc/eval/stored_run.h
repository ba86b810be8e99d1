// The accuracy of an earlier run, read from its --json report.
#pragma once

#include <filesystem>
#include <vector>

#include "csrc/eval/comparison.h"

namespace ws {

// Raised when a key changes its meaning, or a key that StoredRun reads is added.
inline constexpr int kReportVersion = 1;

// What two runs must share for their clips' errors to be comparable. Precision, padding, batch size and hardware may
// differ, since their effect is what a comparison is for.
struct Conditions {
  std::string model;
  std::string model_folder;  // canonical; it is enough that either this or the name is the same
  std::string task;
  std::string requested_language;
  std::string requested_normalizer;
  int64_t max_length = 0;
  int64_t beam_size = 1;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Conditions, model, model_folder, task, requested_language, requested_normalizer,
                                   max_length, beam_size)

// Every refusal names the file and the cause.
class StoredRun {
 public:
  // Refuses a file that is unreadable, damaged or of another version, and a run in which clips failed.
  explicit StoredRun(std::filesystem::path file);

  void check_conditions(const Conditions& ours) const;
  // Clips are the same if their names and references are, in order.
  void check_clips(const Dataset& dataset) const;
  void check_has_loss() const;

  const std::filesystem::path& file() const { return file_; }
  const std::string& precision() const { return precision_; }
  Accuracy accuracy() const { return {clips_, loss_}; }

 private:
  void read(const nlohmann::json& report);
  [[noreturn]] void refuse(const std::string& cause) const;

  std::filesystem::path file_;
  Conditions conditions_;
  std::string precision_;
  std::vector<ClipScore> clips_;
  std::optional<double> loss_;
};

}  // namespace ws
