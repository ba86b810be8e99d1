// The normaliser for each spoken language of an evaluation.
#pragma once

#include <map>
#include <mutex>

#include "csrc/text/normalizer.h"

namespace ws {

// Threads may share it.
class Normalizers {
 public:
  Normalizers(NormalizerKind kind, bool translates, const std::filesystem::path& checkpoint)
      : kind_(kind), translates_(translates) {
    if (exists(checkpoint / "normalizer.json")) spelling_file_ = checkpoint / "normalizer.json";
  }

  // Whether the checkpoint has the map from British to American spelling.
  bool has_spellings() const { return !spelling_file_.empty(); }

  // The language of the text that speech in `spoken` becomes.
  std::string written_language(const std::string& spoken) const { return translates_ ? "en" : spoken; }

  const Normalizer& of(const std::string& spoken) const {
    const std::string language = written_language(spoken);
    const std::scoped_lock lock(mutex_);
    return made_.try_emplace(language, kind_, language, spelling_file_).first->second;
  }

 private:
  NormalizerKind kind_;
  bool translates_;
  std::filesystem::path spelling_file_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Normalizer> made_;
};

}  // namespace ws
