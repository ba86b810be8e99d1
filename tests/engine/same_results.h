#pragma once

#include <gtest/gtest.h>

#include "csrc/engine/request.h"

namespace ws::test {

inline void expect_same(const Hypothesis& actual, const Hypothesis& expected, double tolerance) {
  EXPECT_EQ(actual.tokens, expected.tokens);
  EXPECT_EQ(actual.hit_limit, expected.hit_limit);
  EXPECT_EQ(actual.looped, expected.looped);
  EXPECT_NEAR(actual.log_prob, expected.log_prob, tolerance);
}

// Neither may have failed.
inline void expect_same(const Result& actual, const Result& expected, double tolerance = 0) {
  EXPECT_FALSE(actual.failed || expected.failed);
  EXPECT_EQ(actual.prompt, expected.prompt);
  EXPECT_NEAR(actual.no_speech_prob, expected.no_speech_prob, tolerance);
  expect_same(static_cast<const Hypothesis&>(actual), expected, tolerance);
  ASSERT_EQ(actual.runners_up.size(), expected.runners_up.size());
  for (size_t i = 0; i < actual.runners_up.size(); ++i) {
    expect_same(actual.runners_up[i], expected.runners_up[i], tolerance);
  }
  ASSERT_EQ(actual.logits.size(), expected.logits.size());
  for (size_t i = 0; i < actual.logits.size(); ++i) ASSERT_NEAR(actual.logits[i], expected.logits[i], tolerance);
  ASSERT_EQ(actual.language_probs.size(), expected.language_probs.size());
  for (size_t i = 0; i < actual.language_probs.size(); ++i) {
    EXPECT_NEAR(actual.language_probs[i].second, expected.language_probs[i].second, tolerance);
  }
}

inline void expect_same(const std::vector<Result>& actual, const std::vector<Result>& expected, double tolerance = 0) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    SCOPED_TRACE(i);
    expect_same(actual[i], expected[i], tolerance);
  }
}

}  // namespace ws::test
