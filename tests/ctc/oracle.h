// What make_oracle_cases.py stored.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/files.h"

namespace ws::test {

inline constexpr char kWav2Vec2[] = "facebook/wav2vec2-base-960h";

inline std::vector<nlohmann::json> ctc_oracle(const std::string& name) {
  std::vector<nlohmann::json> cases;
  std::ifstream lines(source_dir() / "tests/ctc" / name);
  for (std::string line; std::getline(lines, line);) cases.push_back(nlohmann::json::parse(line));
  EXPECT_FALSE(cases.empty()) << name;
  return cases;
}

}  // namespace ws::test
