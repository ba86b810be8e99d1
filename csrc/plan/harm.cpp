#include "csrc/plan/harm.h"

#include <ATen/TensorOperators.h>

#include <algorithm>

#include "csrc/plan/watcher.h"

namespace ws {
namespace {

class Twins final : public Watcher {
 public:
  struct Twin {
    std::string product;
    const Weight* quantized = nullptr;
    double errors = 0;
    int64_t rows = 0;
  };

  using Watcher::run;
  using Watcher::Watcher;

  // An error is measured where it lands: against the residual stream, if the product adds to that.
  void linear(const at::Tensor& out, const at::Tensor& x, const Weight& weight, const Fusion& fusion) override {
    at::Tensor other;
    stream().launch_aten([&] { other = out.clone(); });
    Twin& twin = twins.at(weight.values.data_ptr());
    Watcher::linear(other, x, *twin.quantized, fusion);
    Watcher::linear(out, x, weight, fusion);
    stream().launch_aten([&] {
      const int64_t live = fusion.live_rows.defined() ? fusion.live_rows.item<int64_t>() : x.size(0);
      const at::Tensor exact = out.narrow(0, 0, live).to(at::kFloat);
      const at::Tensor error = other.narrow(0, 0, live) - exact;
      twin.errors += (error.norm(2, 1) / exact.norm(2, 1).clamp_min(1e-20)).square().sum().item<double>();
      twin.rows += live;
    });
  }

  std::map<void*, Twin> twins;  // by the exact weight
};

}  // namespace

std::vector<Harm> rank_harm(Whisper exact, Whisper quantized, const Request& request) {
  Twins watcher(exact);
  const auto products = exact.products();
  const auto twins = quantized.products();
  for (size_t i = 0; i < products.size(); ++i) {
    watcher.twins[products[i].second->values.data_ptr()] = {products[i].first, twins[i].second};
  }
  watcher.run({request});
  std::vector<Harm> harms;
  for (const auto& [product, weight] : products) {
    const Twins::Twin& twin = watcher.twins.at(weight->values.data_ptr());
    harms.push_back({product, twin.errors / static_cast<double>(twin.rows)});
  }
  std::ranges::stable_sort(harms, std::greater(), &Harm::error);
  return harms;
}

}  // namespace ws
