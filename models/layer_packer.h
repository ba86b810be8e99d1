// Packs the modules that transformers' models have in common, by their names there.
#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "models/packer.h"

namespace ws {

class LayerPacker {
 public:
  // Names leave out the `prefix` that all of them start with. `width` is that of the residual stream.
  LayerPacker(const Packer& pack, std::string prefix, int64_t width)
      : pack_(pack), prefix_(std::move(prefix)), width_(width) {}

  Norm norm(const std::string& name, int64_t width) const { return pack_.norm(prefix_ + name, width); }
  Norm norm(const std::string& name) const { return norm(name, width_); }

  Weight linear(const std::string& name, int64_t outputs, int64_t inputs) const {
    return pack_.product(name, {prefix_ + name + ".weight"}, {outputs, inputs}, bias(name, outputs));
  }

  // Projections of the same input, such as "qkv", as one product. Keys get no bias, since softmax would cancel it.
  Weight projections(const std::string& attention, std::string_view letters) const {
    std::vector<std::string> matrices;
    std::vector<at::Tensor> biases;
    for (const char letter : letters) {
      const std::string name = attention + "." + letter + "_proj";
      matrices.push_back(prefix_ + name + ".weight");
      biases.push_back(letter == 'k' ? at::zeros({width_}) : bias(name, width_));
    }
    return pack_.product(c10::str(attention, ".", letters, "_proj"), matrices, {width_, width_}, at::cat(biases));
  }

 protected:
  at::Tensor bias(const std::string& name, int64_t outputs) const {
    return pack_.read(prefix_ + name + ".bias", {outputs});
  }

  const Packer& pack_;
  std::string prefix_;
  int64_t width_;
};

}  // namespace ws
