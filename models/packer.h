// Reads a model's tensors by their names in transformers, and packs them for a back end as a plan says.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/int8_matrix.h"
#include "models/plan.h"

namespace ws {

// A CPU tensor of any float type, or an undefined one if `optional` and absent. The model keeps no more of it than
// `held` does. Where that is int8, it may come as an Int8Matrix: its values, with its scales under scales_name(name).
using TensorSource =
    std::function<at::Tensor(const std::string& name, at::IntArrayRef shape, bool optional, Precision held)>;

inline std::string scales_name(const std::string& matrix) { return matrix + "_scale"; }

class Packer {
 public:
  // All three outlive the packer.
  Packer(const TensorSource& source, Ops& ops, const Plan& plan) : source_(source), ops_(ops), plan_(plan) {}

  Precision float_precision() const { return ops_.float_precision(plan_.precision); }
  // Of a product, by the name that plans know it by.
  Precision precision(const std::string& product) const {
    return plan_.quantizes(product) ? plan_.precision : float_precision();
  }

  // `held` is a float precision.
  at::Tensor read(const std::string& name, at::IntArrayRef shape, Precision held = Precision::kFp32) const;
  // On the device, in `held`.
  at::Tensor copy(const std::string& name, at::IntArrayRef shape, Precision held = Precision::kFp32) const;
  Int8Matrix read_int8(const std::string& name, at::IntArrayRef shape) const;

  Norm norm(const std::string& name, int64_t width) const;

  // One product of the matrices that `names` has, each of that shape, and each with outputs of its own.
  Weight product(const std::string& product, const std::vector<std::string>& names, at::IntArrayRef shape,
                 const at::Tensor& bias) const;

 private:
  Int8Matrix as_int8(const std::string& name, const at::Tensor& matrix) const;

  const TensorSource& source_;
  Ops& ops_;
  const Plan& plan_;
};

}  // namespace ws
