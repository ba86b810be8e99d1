#include "csrc/plan/checked_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/wav2vec2.h"
#include "models/whisper.h"

namespace ws {
namespace {

constexpr int kFormat = 1;

Padding padding_named(const std::string& word) {
  for (const Padding padding : {Padding::kSilence, Padding::kZeroFeatures}) {
    if (word == name(padding)) return padding;
  }
  throw std::runtime_error("there is no padding '" + word + "', only silence and zero_features");
}

int32_t frame_count(const nlohmann::json& value) {
  if (value.is_number_integer() && value >= 0 && value < (1 << 24)) return value;
  throw std::runtime_error(value.dump() + " is not a number of frames");
}

void check_products(std::set<std::string> names, auto layers) {
  for (const auto& [product, weight] : layers.products()) names.erase(product);
  if (!names.empty()) throw std::runtime_error("the model has no layer '" + *names.begin() + "'");
}

}  // namespace

const char* name(Padding padding) { return padding == Padding::kSilence ? "silence" : "zero_features"; }

std::string describe(const CheckedPlan& checked, std::optional<Padding> padded) {
  const Padding padding = padded.value_or(Padding::kSilence);
  const Plan& plan = checked.plan;
  std::string line(name(plan.precision));
  if (const size_t count = plan.unquantized.size(); count > 0) {
    line += fmt::format(" but for {} layer{}", count, count == 1 ? "" : "s");
  }
  if (const auto found = plan.thinning.find(padding); found != plan.thinning.end()) {
    const auto& [margin, sinks, spread] = found->second;
    line += fmt::format(", thinned padding ({} frames kept)", margin + std::ssize(sinks) + spread);
  } else if (padded) {
    line += ", full padding";
  }
  if (checked.divergence.contains(padding)) line += fmt::format(", KL {:.4f}", checked.divergence.at(padding));
  return line;
}

nlohmann::json plan_to_json(const CheckedPlan& checked) {
  nlohmann::json json = {{"format", kFormat},
                         {"checkpoint", checked.checkpoint},
                         {"precision", name(checked.plan.precision)},
                         {"unquantized", checked.plan.unquantized},
                         {"thinning", nlohmann::json::object()},
                         {"divergence", nlohmann::json::object()}};
  for (const auto& [padding, kept] : checked.plan.thinning) {
    json["thinning"][name(padding)] = {{"margin", kept.margin}, {"sinks", kept.sinks}, {"spread", kept.spread}};
  }
  for (const auto& [padding, divergence] : checked.divergence) json["divergence"][name(padding)] = divergence;
  return json;
}

CheckedPlan plan_from_json(const nlohmann::json& json) {
  if (json.at("format") != kFormat) {
    throw std::runtime_error(
        fmt::format("the plan has format {}, but this version reads {}", json["format"].dump(), kFormat));
  }
  const std::set<std::string> keys = {"format", "checkpoint", "precision", "unquantized", "thinning", "divergence"};
  for (const auto& [key, value] : json.items()) {
    if (!keys.contains(key)) throw std::runtime_error("a plan has no field '" + key + "'");
  }
  const std::string word = json.at("precision");
  const auto* precision = std::ranges::find(kPrecisionNames, word);
  if (precision == kPrecisionNames.end()) throw std::runtime_error("there is no precision '" + word + "'");

  CheckedPlan checked{.plan = static_cast<Precision>(precision - kPrecisionNames.begin()),
                      .checkpoint = json.value("checkpoint", "")};
  checked.plan.unquantized = json.value("unquantized", std::set<std::string>());
  for (const auto& [padding, kept] : json.value("thinning", nlohmann::json::object_t())) {
    std::set<int32_t> sinks;
    for (const auto& sink : kept.at("sinks")) sinks.insert(frame_count(sink));
    checked.plan.thinning[padding_named(padding)] = {
        frame_count(kept.at("margin")), {sinks.begin(), sinks.end()}, frame_count(kept.at("spread"))};
  }
  for (const auto& [padding, divergence] : json.value("divergence", nlohmann::json::object_t())) {
    checked.divergence[padding_named(padding)] = divergence;
  }
  return checked;
}

void check_plan(const Plan& plan, const WhisperConfig& config) {
  WhisperWeights layers;
  layers.encoder.resize(config.encoder_layers);
  layers.decoder.resize(config.decoder_layers);
  std::set<std::string> products = plan.unquantized;
  products.erase(kCrossCache);
  check_products(products, layers);
  for (const auto& [padding, kept] : plan.thinning) {
    if (kept.spread == 0) throw std::runtime_error("'spread' must be at least 1");
    if (!kept.sinks.empty() && kept.sinks.back() >= config.audio_frames) {
      throw std::runtime_error(fmt::format("the model's window has no frame {}", kept.sinks.back()));
    }
  }
}

void check_plan(const Plan& plan, const Wav2Vec2Config& config) {
  check_products(plan.unquantized, Wav2Vec2Weights(config));
  if (!plan.thinning.empty()) throw std::runtime_error("wav2vec2 has no padding to thin");
}

}  // namespace ws
