#include "csrc/config/config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "models/json_file.h"

namespace ws {
namespace {

constexpr int kFormat = 1;
constexpr std::string_view kTexts[] = {"model", "device", "precision", "padding", "plan"};
constexpr std::string_view kCounts[] = {"beam_size", "threads", "batch_size", "encoder_batch_size"};

}  // namespace

nlohmann::ordered_json make_config(const nlohmann::ordered_json& options, const nlohmann::ordered_json& measured) {
  nlohmann::ordered_json config = {{"format", kFormat}};
  config.update(options);
  config["measured"] = measured;
  return config;
}

std::vector<std::string> config_arguments(const std::filesystem::path& file) {
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error(fmt::format("the config {} {}", file.string(), fault));
  };
  require(!is_directory(file), "is a folder");
  constexpr int kUtf16Mark = 0xFF;  // as PowerShell's > writes
  require(is_other(file) || std::ifstream(file).peek() != kUtf16Mark, "is in UTF-16; save it as UTF-8");
  return parse_json_file(file, [&](const nlohmann::json& config) {
    require(config.is_object(), "is not a JSON object");
    const nlohmann::json format = config.value("format", nlohmann::json(kFormat));
    require(format == kFormat, fmt::format("has format {}, and this version reads format {}", format.dump(), kFormat));
    std::vector<std::string> arguments;
    for (const auto& [key, value] : config.items()) {
      if (key == "format" || key == "measured") continue;
      std::string name = key;
      std::ranges::replace(name, '-', '_');
      if (std::ranges::count(kTexts, name) > 0) {
        require(value.is_string() && !value.get<std::string>().empty(),
                fmt::format("needs text for {}, not {}", key, value.dump()));
      } else {
        require(std::ranges::count(kCounts, name) > 0, fmt::format("has an unknown key, '{}'; it may have {}, {}", key,
                                                                   fmt::join(kTexts, ", "), fmt::join(kCounts, ", ")));
        require(value.is_number_unsigned() && value > 0,
                fmt::format("needs a whole number from 1 up for {}, not {}", key, value.dump()));
      }
      std::ranges::replace(name, '_', '-');
      arguments.push_back(fmt::format("--{}={}", name, value.is_string() ? value.get<std::string>() : value.dump()));
    }
    return arguments;
  });
}

}  // namespace ws
