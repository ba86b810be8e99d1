#include "csrc/eval/gate.h"

#include <fmt/format.h>

namespace ws {
namespace {

using Json = nlohmann::ordered_json;

// Without --max-wer-increase, a stored run's rate may grow by this much before a sure increase counts as a fault.
constexpr double kUsualFraction = 0.02;
constexpr double kUsualPoints = 0.2;

constexpr double kRounding = 1e-9;

Json at_most(const std::string& figure, const Json& value, double limit) {
  return {{"figure", figure},
          {"value", value},
          {"at_most", limit},
          {"passed", value.is_number() && value.get<double>() <= limit + kRounding}};
}

Json at_least(const std::string& figure, const Json& value, double limit) {
  return {{"figure", figure},
          {"value", value},
          {"at_least", limit},
          {"passed", value.is_number() && value.get<double>() >= limit}};
}

Json error_rate_check(const Limits& limits, const Json& comparison, const std::string& metric,
                      const std::string& other) {
  const Json& rates = limits.max_extra_loops ? comparison["without_loops"] : comparison;
  const std::string figure = fmt::format("{} increase over {}{}", metric == "cer" ? "CER" : "WER", other,
                                         limits.max_extra_loops ? " without loops" : "");
  if (rates.is_null()) return at_most(figure, nullptr, limits.max_wer_increase.value_or(kUsualPoints));
  if (limits.max_wer_increase) return at_most(figure, rates[metric + "_difference"], *limits.max_wer_increase);
  return at_most(figure + ", at its interval's low end", rates[metric + "_difference_interval"][0],
                 kUsualFraction * rates["other_" + metric].get<double>() + kUsualPoints);
}

}  // namespace

Json check_limits(const Limits& limits, const Json& report) {
  Json checks = Json::array();
  if (limits.min_speedup) checks.push_back(at_least("speed-up", report["speedup"], *limits.min_speedup));

  const auto check_against = [&](const char* key, const std::string& other, bool always_check_errors) {
    if (!report.contains(key)) return;
    const Json& comparison = report[key];
    if (limits.max_wer_increase || always_check_errors) {
      checks.push_back(error_rate_check(limits, comparison, report["settings"]["lead_metric"], other));
    }
    if (limits.max_extra_loops) {
      const int64_t extra =
          comparison["looping_samples"].get<int64_t>() - comparison["other_looping_samples"].get<int64_t>();
      checks.push_back(
          at_most("more looping clips than " + other, extra, static_cast<double>(*limits.max_extra_loops)));
    }
    if (limits.max_loss_increase) {
      checks.push_back(
          at_most("loss increase % over " + other, comparison["loss_increase_percent"], *limits.max_loss_increase));
    }
  };
  check_against("comparison", "the baseline", false);
  check_against("stored_comparison", "the stored run", true);
  return checks;
}

}  // namespace ws
