#include "csrc/eval/clip_score.h"

#include <zlib.h>

#include <algorithm>

#include "csrc/text/unicode.h"

namespace ws {
namespace {

constexpr size_t kFewestRepeatedTokens = 32;
constexpr size_t kLongestPeriod = 150;  // three copies of a longer run do not fit a window's tokens

}  // namespace

ErrorCounts total(std::span<const ClipScore> clips, Metric metric) {
  ErrorCounts sum;
  for (const ClipScore& clip : clips) sum += (clip.*metric)();
  return sum;
}

std::string clip_name(const Clip& clip) {
  return unicode::to_utf8(unicode::from_utf8(std::filesystem::path(clip.audio_filepath).filename().native()));
}

uint32_t crc32_of(std::string_view text) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

bool repeats_itself(std::span<const int32_t> tokens) {
  for (size_t period = 1; period <= kLongestPeriod; ++period) {
    size_t repeated = 0;
    for (size_t i = period; i < tokens.size(); ++i) {
      repeated = tokens[i] == tokens[i - period] ? repeated + 1 : 0;
      if (repeated >= std::max(kFewestRepeatedTokens, 2 * period)) return true;
    }
  }
  return false;
}

}  // namespace ws
