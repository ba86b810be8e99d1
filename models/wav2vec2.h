// wav2vec2's weights, packed for one back end. Wav2Vec2Stem and Wav2Vec2Encoder run them.
#pragma once

#include <vector>

#include "models/layers.h"
#include "models/packer.h"
#include "models/wav2vec2_config.h"

namespace ws {

struct Wav2Vec2Weights {
  // `input` is what Fusion::norm takes for it, if anything: the model's norm, or a balanced one (csrc/plan/balance.h).
  struct Product : Weight {
    Norm input;
  };

  // Of the right lengths, and empty.
  explicit Wav2Vec2Weights(const Wav2Vec2Config& config);

  at::Tensor waveform_filters;          // of the first convolution, as Ops::waveform_conv takes them
  std::vector<Product> convolutions;    // the others, as products over overlapping rows
  std::vector<Norm> convolution_norms;  // after each of them all; with group norm, only the first is defined

  Product projection;
  Weight positions;

  // x += out(f(in(norm(x)))). A post-norm block has the norm that ends the one before it, and also keeps norm(x) as x.
  struct Block {
    Norm norm;
    Product in;
    Product out;
  };
  struct Layer {
    Block attention;
    Block mlp;
  };
  std::vector<Layer> layers;
  Norm final_norm;
  Weight head;

  // The products that a plan can quantise, by the names that it knows them by, in the order of the model.
  std::vector<std::pair<std::string, Product*>> products();
};

struct Wav2Vec2 : Wav2Vec2Weights {
  Wav2Vec2(const Wav2Vec2Config& config, const TensorSource& source, Ops& ops, const Plan& plan);
  // From weights that `ops` has packed for `plan`.
  Wav2Vec2(Wav2Vec2Config config, Wav2Vec2Weights weights, Ops& ops, Plan plan);
  static Wav2Vec2 load(const std::filesystem::path& folder, Ops& ops, const Plan& plan);

  Wav2Vec2Config config;
  Ops& ops;
  Plan plan;
  at::ScalarType activation_dtype;
};

}  // namespace ws
