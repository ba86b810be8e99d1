// The text that an option was given. Each reading throws std::runtime_error with what it expected.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ws::cli {

class Value {
 public:
  static constexpr int kMaxInt = std::numeric_limits<int>::max();
  static constexpr double kMaxReal = std::numeric_limits<double>::max();

  explicit Value(std::string_view text) : text_(text) {}

  const std::string& text() const { return text_; }

  // As Python spells them, in any case.
  bool is_none() const { return is("none"); }
  bool is_boolean() const { return is("true") || is("false"); }
  bool is(std::string_view lower_case_word) const;

  bool boolean() const;
  int integer(int least, int most = kMaxInt) const;
  uint64_t natural() const;
  double real(double least = -kMaxReal) const;
  std::optional<int> integer_or_none(int least, int most = kMaxInt) const;
  std::optional<double> real_or_none(double least = -kMaxReal) const;

  // Its place among `words`.
  size_t choice(std::span<const std::string_view> words) const;
  std::string one_of(std::initializer_list<std::string_view> words) const;

  // What lies between commas. Empty text and None have no parts.
  std::vector<Value> parts() const;
  std::vector<int32_t> integers(int least) const;
  std::vector<double> reals(double least) const;

 private:
  [[noreturn]] void expected(std::string_view what) const;

  std::string text_;
};

}  // namespace ws::cli
