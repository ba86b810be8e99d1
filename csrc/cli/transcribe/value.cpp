#include "csrc/cli/transcribe/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <stdexcept>

#include "csrc/datasets/cells.h"

namespace ws::cli {
namespace {

using datasets::trim;

template <class Number>
std::optional<Number> parse(std::string_view text, Number least, Number most) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_valid = error == std::errc() && end == text.end() && number >= least && number <= most;
  return is_valid ? std::optional(number) : std::nullopt;
}

}  // namespace

bool Value::is(std::string_view lower_case_word) const { return datasets::to_lower(trim(text_)) == lower_case_word; }

bool Value::boolean() const {
  if (!is_boolean()) expected("True or False");
  return is("true");
}

int Value::integer(int least, int most) const {
  // Tables with gaps turn whole numbers into "5.0".
  const auto number = parse<double>(text_, least, most);
  if (number && *number == static_cast<int>(*number)) return static_cast<int>(*number);
  expected(fmt::format("a whole number from {} {}", least, most == kMaxInt ? "up" : fmt::format("to {}", most)));
}

uint64_t Value::natural() const {
  if (const auto number = parse<uint64_t>(text_, 0, std::numeric_limits<uint64_t>::max())) return *number;
  expected("a whole number from 0 up");
}

double Value::real(double least) const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (const auto number = parse<double>(text_, least == -kMaxReal ? -kInfinity : least, kInfinity)) return *number;
  expected(least == -kMaxReal ? "a number" : fmt::format("a number from {} up", least));
}

std::optional<int> Value::integer_or_none(int least, int most) const {
  return is_none() ? std::nullopt : std::optional(integer(least, most));
}

std::optional<double> Value::real_or_none(double least) const {
  return is_none() ? std::nullopt : std::optional(real(least));
}

size_t Value::choice(std::span<const std::string_view> words) const {
  const auto word = std::ranges::find_if(words, [&](std::string_view candidate) { return is(candidate); });
  if (word == words.end()) expected(fmt::format("one of {}", fmt::join(words, ", ")));
  return word - words.begin();
}

std::string Value::one_of(std::initializer_list<std::string_view> words) const {
  return std::string(words.begin()[choice(words)]);
}

std::vector<Value> Value::parts() const {
  std::vector<Value> parts;
  if (is_none()) return parts;
  for (const auto part : std::views::split(trim(text_), ',')) parts.emplace_back(trim({part.begin(), part.end()}));
  return parts;
}

std::vector<int32_t> Value::integers(int least) const {
  std::vector<int32_t> numbers;
  for (const Value& part : parts()) numbers.push_back(part.integer(least));
  return numbers;
}

std::vector<double> Value::reals(double least) const {
  std::vector<double> numbers;
  for (const Value& part : parts()) numbers.push_back(part.real(least));
  return numbers;
}

void Value::expected(std::string_view what) const {
  throw std::runtime_error(fmt::format("expected {}, not '{:.60}'", what, text_));
}

}  // namespace ws::cli
