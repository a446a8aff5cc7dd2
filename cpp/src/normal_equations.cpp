#include "volcore/normal_equations.hpp"

namespace volcore {

void NormalEquations::reset(const Panels& kernel, const double* targets, Index count) {
  kernel_ = &kernel;
  targets_ = targets;
  first_ = 0;
  count_ = count;
  gram_.resize(kernel.rows());
  moment_.resize(panels_for(kernel.rows()) * kPanel);
  compute_panels_from(0);
}

void NormalEquations::slide_to(Index first) {
  const Index step = first - first_, dropped = first_, added = first_ + count_;
  if (step == 0) return;
  first_ = first;
  for (Index i = first / kPanel; i < panels_for(added); ++i) {
    const Strip* left = kernel_->panel(i);
    for (Index j = first / kPanel; j <= i; ++j) {
      const Strip* right = kernel_->panel(j);
      gram_.tile(i, j) += panel_product(left + added, right + added, step) -
                          panel_product(left + dropped, right + dropped, step);
    }
    moment_.segment<kPanel>(i * kPanel).array() +=
        panel_moment(i, added, step) - panel_moment(i, dropped, step);
  }
  compute_panels_from(panels_for(added));
}

double NormalEquations::target_squares() const {
  double sum = 0;
  for (Index k = first_; k < first_ + count_; ++k) sum += targets_[k] * targets_[k];
  return sum;
}

Strip NormalEquations::panel_moment(Index i, Index first, Index count) const {
  Strip sum = Strip::Zero();
  for (Index k = first; k < first + count; ++k) sum += kernel_->panel(i)[k] * targets_[k];
  return sum;
}

void NormalEquations::compute_panels_from(Index fresh) {
  for_lower_tiles(first_ / kPanel, panels_for(first_ + count_), [&](Index i, Index j) {
    if (i < fresh) return;
    gram_.tile(i, j) =
        panel_product(kernel_->panel(i) + first_, kernel_->panel(j) + first_, count_);
    if (i == j) moment_.segment<kPanel>(i * kPanel) = panel_moment(i, first_, count_);
  });
}

}  // namespace volcore
