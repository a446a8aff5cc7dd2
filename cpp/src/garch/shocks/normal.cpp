#include <cmath>
#include <numbers>

#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

class Normal : public Shocks {
 public:
  Names names() const override { return {}; }
  Box box() const override { return {}; }
  std::vector<SmallVector> starts() const override { return {SmallVector()}; }
  SmallVector steady() const override { return {}; }

  Array log_density(const SmallVector&, const Array& shocks) const override {
    return -0.5 * (std::log(2 * std::numbers::pi) + shocks.square());
  }

  double cost(const SmallVector&, const Sample& sample, const ArrayView& variance, Slopes& slopes,
              SmallVector&) override {
    const Index days = sample.days();
    precision_ = variance.inverse();
    slopes.variance.array().head(days) = 0.5 * precision_ * (1 - sample.squares * precision_);
    if (slopes.residuals.size()) slopes.residuals = sample.residuals * precision_;
    return 0.5 * (days * std::log(2 * std::numbers::pi) + sum_of_logs(variance.matrix()) +
                  dot(sample.squares, precision_));
  }

 private:
  Array precision_;
};

const bool has_normal = Distributions::enrol<Normal>("normal");

}  // namespace
}  // namespace volcore::garch
