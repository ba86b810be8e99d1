#include "models/wav2vec2_config.h"

#include <optional>
#include <set>

#include "kernels/decoding.h"
#include "models/fail.h"
#include "models/json_file.h"

namespace ws {
namespace {

using nlohmann::json;

constexpr int kSampleRate = 16000;
constexpr int64_t kChannelStep = 16;                // that the fused kernels need
constexpr int64_t kMostChannels = 8192;             // that they hold in one row
constexpr int64_t kLongestFrame = kSampleRate / 4;  // and hop, in samples: ten times the published models'

// One JSON file, whose faults name it.
struct Settings {
  const std::filesystem::path& file;
  const json& values;

  template <class... Parts>
  void require(bool holds, const Parts&... fault) const {
    if (!holds) fail(file.string(), ": ", fault...);
  }
  int64_t checked(const json& value, const char* key) const {
    require(value.is_number_integer() && value > 0 && value < (1 << 24), key, " is out of range");
    return value;
  }
  int64_t size(const char* key) const { return checked(values.at(key), key); }
  // As in Python, null is no.
  bool flag(const char* key, bool otherwise = false) const {
    const json value = values.value(key, json(otherwise));
    return !value.is_null() && value.get<bool>();
  }
};

void refuse_unsupported(const Settings& settings) {
  const json& values = settings.values;
  const std::string type = values.value("model_type", "");
  settings.require(type == "wav2vec2", "the model type is '", type, "', not 'wav2vec2'");
  const std::set<std::string> headless = {"Wav2Vec2Model", "Wav2Vec2ForPreTraining", "Wav2Vec2ForXVector",
                                          "Wav2Vec2ForSequenceClassification", "Wav2Vec2ForAudioFrameClassification"};
  for (const json& architecture : values.value("architectures", json())) {
    const std::string name = architecture;
    settings.require(!headless.contains(name), "a ", name,
                     " has no CTC head, so it cannot transcribe: use a checkpoint that was fine-tuned for that");
  }
  settings.require(!settings.flag("add_adapter"), "adapters (add_adapter) are not supported");
  settings.require(values.value("adapter_attn_dim", json()).is_null(),
                   "language adapters (adapter_attn_dim), as in MMS, are not supported");
  for (const char* key : {"hidden_act", "feat_extract_activation"}) {
    const std::string function = values.value(key, "gelu");
    settings.require(function == "gelu", key, " is '", function, "', but only 'gelu' is supported");
  }
  settings.require(values.value("layer_norm_eps", kNormEpsilon) == kNormEpsilon, "only a layer_norm_eps of ",
                   kNormEpsilon, " is supported");
  settings.require(settings.size("num_attention_heads") * kHeadSize == settings.size("hidden_size"),
                   "attention heads must have ", kHeadSize, " dimensions, but hidden_size / num_attention_heads is ",
                   settings.size("hidden_size") / settings.size("num_attention_heads"));
}

void read_convolutions(const Settings& settings, Wav2Vec2Config& config) {
  const json::array_t channels = settings.values.at("conv_dim");
  const json::array_t taps = settings.values.at("conv_kernel");
  const json::array_t strides = settings.values.at("conv_stride");
  settings.require(channels.size() > 1 && taps.size() == channels.size() && strides.size() == channels.size(),
                   "conv_dim, conv_kernel and conv_stride must list the same layers, two or more");
  for (size_t i = 0; i < channels.size(); ++i) {
    const auto& added = config.convolutions.emplace_back(settings.checked(channels[i], "conv_dim"),
                                                         settings.checked(taps[i], "conv_kernel"),
                                                         settings.checked(strides[i], "conv_stride"));
    settings.require(added.channels % kChannelStep == 0 && added.channels <= kMostChannels,
                     "conv_dim must hold multiples of ", kChannelStep, ", up to ", kMostChannels);
    settings.require(std::max(config.frame_samples(), config.hop_samples()) <= kLongestFrame,
                     "conv_kernel and conv_stride give frames of more than ", kLongestFrame, " samples");
  }
  const std::string norm = settings.values.value("feat_extract_norm", "group");
  settings.require(norm == "group" || norm == "layer", "feat_extract_norm is '", norm, "', not 'group' or 'layer'");
  config.group_norm = norm == "group";
  config.convolution_bias = settings.flag("conv_bias");
}

// Newer versions of transformers keep the feature extractor's settings within the processor's, and prefer those.
bool normalizes(const std::filesystem::path& folder) {
  for (const auto& [name, place] :
       {std::pair("processor_config.json", "/feature_extractor"), std::pair("preprocessor_config.json", "")}) {
    const auto file = folder / name;
    if (!exists(file)) continue;
    const auto found = parse_json_file(file, [&](const json& content) -> std::optional<bool> {
      const json::json_pointer pointer(place);
      if (!content.contains(pointer)) return std::nullopt;
      const Settings settings{file, content.at(pointer)};
      const json rate = settings.values.value("sampling_rate", json(kSampleRate));
      settings.require(rate == kSampleRate, "sampling_rate is ", rate, ", but only ", kSampleRate, " is supported");
      return settings.flag("do_normalize", true);
    });
    if (found) return *found;
  }
  return true;
}

}  // namespace

int64_t Wav2Vec2Config::hop_samples() const {
  int64_t hop = 1;
  for (const Convolution& convolution : convolutions) hop *= convolution.stride;
  return hop;
}

int64_t Wav2Vec2Config::frame_samples() const { return lengths(1).front(); }

int64_t Wav2Vec2Config::frames(int64_t samples) const {
  for (const Convolution& convolution : convolutions) samples = convolution.frames(samples);
  return samples;
}

std::vector<int64_t> Wav2Vec2Config::lengths(int64_t frames) const {
  std::vector<int64_t> all(convolutions.size() + 1, frames);
  for (size_t i = convolutions.size(); i-- > 0;) {
    all[i] = (all[i + 1] - 1) * convolutions[i].stride + convolutions[i].taps;
  }
  return all;
}

Wav2Vec2Config Wav2Vec2Config::load(const std::filesystem::path& folder) {
  const auto file = folder / "config.json";
  return parse_json_file(file, [&](const json& values) {
    const Settings settings{file, values};
    refuse_unsupported(settings);
    Wav2Vec2Config config{.pre_norm = settings.flag("do_stable_layer_norm"),
                          .normalize = normalizes(folder),
                          .position_taps = settings.size("num_conv_pos_embeddings"),
                          .position_groups = settings.size("num_conv_pos_embedding_groups"),
                          .width = settings.size("hidden_size"),
                          .hidden = settings.size("intermediate_size"),
                          .layers = settings.size("num_hidden_layers"),
                          .vocabulary = settings.size("vocab_size")};
    read_convolutions(settings, config);
    settings.require(config.width % (config.position_groups * kChannelStep) == 0,
                     "hidden_size / num_conv_pos_embedding_groups must be a multiple of ", kChannelStep);
    const json blank = values.value("pad_token_id", json(0));
    settings.require(blank.is_number_integer() && blank >= 0 && blank < config.vocabulary,
                     "pad_token_id, which is CTC's blank, is not in the vocabulary");
    config.blank = blank;
    return config;
  });
}

}  // namespace ws
