// The clips that add most to the error rate, with their texts.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace ws {

struct WorstClip {
  std::string name;
  std::string language;  // of the text
  std::string metric;    // "cer" for a script without spaces, else "wer"
  int64_t errors = 0;
  int64_t reference_length = 0;
  bool loops = false;
  std::string reference;
  std::string transcript;
  std::string normalized_reference;
  std::string normalized_transcript;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorstClip, name, language, metric, errors, reference_length, loops, reference,
                                   transcript, normalized_reference, normalized_transcript)

inline constexpr size_t kWorstClips = 20;

// Keeps `worst` in falling order of errors, earlier clips first among equals, and leaves out clips without any.
inline void rank(WorstClip clip, std::vector<WorstClip>& worst) {
  if (clip.errors == 0) return;
  const auto place = std::ranges::upper_bound(worst, clip.errors, std::greater(), &WorstClip::errors);
  worst.insert(place, std::move(clip));
  if (worst.size() > kWorstClips) worst.pop_back();
}

}  // namespace ws
