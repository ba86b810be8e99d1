#include "csrc/transcribe/token_frames.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace ws {
namespace {

constexpr int kMedianWidth = 7;
constexpr int kMedianReach = kMedianWidth / 2;

void softmax(std::span<float> row) {
  const float most = std::ranges::max(row);
  for (float& score : row) score = std::exp(score - most);
  const float scale = 1 / std::reduce(row.begin(), row.end());
  for (float& weight : row) weight *= scale;
}

// Each column gets a mean of 0 and a variance of 1. Weights can be too small to square in single precision.
void standardize_columns(std::span<float> matrix, int64_t frames) {
  const int64_t rows = std::ssize(matrix) / frames;
  std::vector<double> mean(frames);
  std::vector<double> spread(frames);
  const auto each = [&](const auto& action) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t frame = 0; frame < frames; ++frame) action(matrix[row * frames + frame], mean[frame], spread[frame]);
    }
  };
  each([](float value, double& sum, double&) { sum += value; });
  for (double& sum : mean) sum /= static_cast<double>(rows);
  each([](float value, double centre, double& sum) { sum += (value - centre) * (value - centre); });
  for (double& sum : spread) sum = sum > 0 ? std::sqrt(static_cast<double>(rows) / sum) : 0;
  each([](float& value, double centre, double scale) { value = static_cast<float>((value - centre) * scale); });
}

// A sorting network has no branches, so the loop over frames is vectorised.
void add_medians(float* sums, const float* mirrored, int64_t frames) {
  for (int64_t frame = 0; frame < frames; ++frame) {
    std::array<float, kMedianWidth> near{};
    for (int i = 0; i < kMedianWidth; ++i) near[i] = mirrored[frame + i];
#pragma GCC unroll 7
    for (int round = 0; round < kMedianWidth; ++round) {
      for (int i = round % 2; i + 1 < kMedianWidth; i += 2) {
        const float left = near[i];
        const float right = near[i + 1];
        near[i] = left < right ? left : right;
        near[i + 1] = right < left ? left : right;
      }
    }
    sums[frame] += near[kMedianReach];
  }
}

}  // namespace

void Affinity::add_head(std::vector<float> scores) {
  for (size_t at = 0; at < scores.size(); at += frames_) softmax(std::span(scores).subspan(at, frames_));
  standardize_columns(scores, frames_);
  if (frames_ <= kMedianReach) {
    std::ranges::transform(sums_, scores, sums_.begin(), std::plus());
    return;
  }
  std::vector<float> mirrored(frames_ + 2 * kMedianReach);
  for (size_t at = 0; at < scores.size(); at += frames_) {
    const float* row = &scores[at];
    std::copy_n(row, frames_, &mirrored[kMedianReach]);
    for (int i = 1; i <= kMedianReach; ++i) {
      mirrored[kMedianReach - i] = row[i];
      mirrored[kMedianReach + frames_ - 1 + i] = row[frames_ - 1 - i];
    }
    add_medians(&sums_[at], mirrored.data(), frames_);
  }
}

std::vector<int64_t> Affinity::first_frames(int64_t first, int64_t count) const {
  return warp(sums().subspan(first * frames_, count * frames_), frames_);
}

// Ties go to the step to the right, as in openai-whisper.
std::vector<int64_t> warp(std::span<const float> gain, int64_t frames) {
  enum class Step : uint8_t { kBoth, kDown, kRight };
  constexpr float kUnreachable = std::numeric_limits<float>::lowest();
  const int64_t rows = std::ssize(gain) / frames;
  std::vector<Step> steps(gain.size());
  std::vector<float> best(frames, kUnreachable);  // this row's before the frame at hand, the last row's from it on
  for (int64_t row = 0; row < rows; ++row) {
    float both = row == 0 ? 0 : kUnreachable;
    float right = kUnreachable;
    for (int64_t frame = 0; frame < frames; ++frame) {
      const float down = best[frame];
      Step step = Step::kRight;
      if (both > down && both > right) step = Step::kBoth;
      if (down > both && down > right) step = Step::kDown;
      steps[row * frames + frame] = step;
      right = best[frame] = std::max({both, down, right}) + gain[row * frames + frame];
      both = down;
    }
  }

  std::vector<int64_t> entries(rows);
  for (int64_t row = rows - 1, frame = frames - 1; row > 0 && frame > 0;) {
    const Step step = steps[row * frames + frame];
    if (step != Step::kRight) entries[row--] = frame;
    if (step != Step::kDown) --frame;
  }
  return entries;
}

}  // namespace ws
