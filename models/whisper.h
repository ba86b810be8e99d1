// Whisper's weights, packed for one back end. WhisperEncoder and WhisperDecoder run them.
#pragma once

#include <vector>

#include "models/layers.h"
#include "models/packer.h"
#include "models/whisper_config.h"

namespace ws {

// The product that makes the logits. Where a plan has it in int8, the token embeddings are rounded likewise.
inline constexpr const char* kVocabulary = "proj_out";

struct WhisperWeights {
  struct EncoderLayer {
    Block attention;
    Block mlp;
  };
  struct DecoderLayer {
    Block self_attention;
    Block cross_attention;  // `in` makes the queries
    Weight cross_kv;
    Block mlp;
  };

  Weight mel_filters;
  Weight conv1;
  Weight conv2;
  at::Tensor audio_positions;  // [audio frames, width] fp32
  std::vector<EncoderLayer> encoder;
  Norm encoder_norm;

  at::Tensor token_embeddings;  // [vocabulary, width]
  at::Tensor text_positions;    // [text positions, width] fp32
  std::vector<DecoderLayer> decoder;
  Norm decoder_norm;
  Weight vocabulary;

  // The products that a plan can quantise, by the names that it knows them by, in the order of the model.
  std::vector<std::pair<std::string, Weight*>> products();
};

struct Whisper : WhisperWeights {
  Whisper(WhisperConfig config, const TensorSource& source, Ops& ops, const Plan& plan);
  // From weights that `ops` has packed for `plan`.
  Whisper(WhisperConfig config, WhisperWeights weights, Ops& ops, Plan plan);
  static Whisper load(const std::filesystem::path& folder, Ops& ops, const Plan& plan);

  WhisperConfig config;
  Ops& ops;
  Plan plan;
  at::ScalarType activation_dtype;
};

}  // namespace ws
