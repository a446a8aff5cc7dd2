#include "volcore/rvm.hpp"

#include <numeric>

#include "volcore/kernel.hpp"

namespace volcore {
namespace {

using Array = Eigen::ArrayXd;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Relative to a basis function's squared norm, the least precision, and the least part of it that
/// must lie outside the model for it to be added. It bounds the error that updates can build up.
constexpr double kResolution = 1e-7;

/// The first steps assume less noise than they find. Wide kernels often explain the targets only
/// together, and from an empty model no single one would be worth adding.
constexpr int kWarmSteps = 8;
constexpr double kWarmNoise = 0.01;

/// Columns of KᵀK, computed a panel at a time when first asked for: a sparse fit needs few.
class GramColumns {
 public:
  explicit GramColumns(const Panels& kernel)
      : kernel_(kernel), blocks_(panels_for(kernel.rows())) {}

  auto operator[](Index column) {
    const Index j = column / kPanel, panels = std::ssize(blocks_);
    if (blocks_[j].size() == 0) {
      Matrix block(panels * kPanel, kPanel);
      for (Index i = 0; i < panels; ++i) {
        auto tile = block.block<kPanel, kPanel>(i * kPanel, 0);
        if (blocks_[i].size() > 0)
          tile = blocks_[i].block<kPanel, kPanel>(j * kPanel, 0).transpose();
        else
          tile = panel_product(kernel_.panel(i), kernel_.panel(j), kernel_.rows());
      }
      blocks_[j] = std::move(block);
    }
    return blocks_[j].col(column % kPanel).head(kernel_.rows());
  }

 private:
  const Panels& kernel_;
  std::vector<Matrix> blocks_;
};

/// Giving `point` the precision `alpha` (infinite to delete it) gains `gain` in log likelihood.
struct Step {
  Index point;
  double alpha, gain;
};

/// The posterior of the current model, with Tipping and Faul's S and Q for every basis function.
/// Precisions are held relative to the noise's, so that all of it is free of the noise level,
/// which then has a closed form at every step.
class Posterior {
 public:
  Posterior(const Panels& kernel, const VectorView& targets)
      : gram_(kernel), size_(targets.size()), unexplained_(targets.squaredNorm()) {
    norms_.resize(size_);
    moment_.resize(size_);
    for (Index i = 0; i < panels_for(size_); ++i) {
      Strip norms = Strip::Zero(), moment = Strip::Zero();
      for (Index k = 0; k < size_; ++k) {
        norms += kernel.panel(i)[k].square();
        moment += kernel.panel(i)[k] * targets[k];
      }
      const Index rows = std::min<Index>(kPanel, size_ - i * kPanel);
      norms_.segment(i * kPanel, rows) = norms.head(rows);
      moment_.segment(i * kPanel, rows) = moment.head(rows);
    }
    sparsity_ = norms_;
    quality_ = moment_;
  }

  double noise() const { return std::max(unexplained_ / size_, kSmallestNoise); }

  Step best_step(double noise) const {
    const double beta = 1 / noise;
    // For a basis function outside the model the gain rises with Q²/S, so only the best is priced.
    Array ratios = quality_.square() / sparsity_;
    for (Index i = 0; i < size_; ++i)
      ratios[i] = sparsity_[i] > kResolution * norms_[i] ? ratios[i] : 0;
    ratios(kept_) = 0;
    Step best{0, kInfinity, 0};
    if (const double top = ratios.maxCoeff(), ratio = beta * top; ratio > 1) {
      const Index point = std::ranges::find(ratios, top) - ratios.begin();
      const double s = sparsity_[point], alpha = std::max(s / (ratio - 1), least_alpha(point));
      best = {point, alpha, (ratio * s / (alpha + s) - std::log1p(s / alpha)) / 2};
    }
    for (Index m = 0; m < count(); ++m) {
      // s and q leave the function itself out. From Σ and μ they suffer no cancellation.
      const double variance = covariance_(m, m), alpha = alphas_[m];
      const double s = 1 / variance - alpha, qq = beta * std::pow(mean_[m] / variance, 2);
      const double wanted =
          qq > s && s > 0 ? std::max(s * s / (qq - s), least_alpha(kept_[m])) : kInfinity;
      const double shrink = (1 + s / wanted) * alpha * variance;
      const double fit = qq * (1 / (wanted + s) - variance);
      if (wanted == kInfinity) return {kept_[m], wanted, kInfinity};  // deletions go first
      if ((fit + 1 / shrink - 1) / 2 <= best.gain) continue;          // a bound that spares the log
      const double gain = (fit - std::log(shrink)) / 2;
      if (gain > best.gain) best = {kept_[m], wanted, gain};
    }
    return best;
  }

  void take(const Step& step) {
    const Index m = std::ranges::find(kept_, step.point) - kept_.begin();
    if (m == count()) return add(step);
    const Vector column = covariance_.col(m).head(count());
    const double kappa = 1 / (column[m] + 1 / (step.alpha - alphas_[m]));
    shift(column, columns_.leftCols(count()) * column, -kappa, mean_[m]);
    alphas_[m] = step.alpha;
    if (step.alpha == kInfinity) remove(m);
  }

  SparseFit result() const {
    std::vector<Index> order(count());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index m) { return kept_[m]; });
    SparseFit fit;
    for (const Index m : order) fit.kept.push_back(kept_[m]);
    fit.weights = mean_(order);
    fit.noise_variance = noise();
    fit.precisions = alphas_(order) / noise();
    return fit;
  }

 private:
  Index count() const { return std::ssize(kept_); }
  double least_alpha(Index point) const { return kResolution * norms_[point]; }

  /// Every step is Σ += κ·v·vᵀ and μ += κ·amount·v. `image` is KᵀK·v.
  void shift(const Vector& v, const Vector& image, double kappa, double amount) {
    covariance_.topLeftCorner(count(), count()).noalias() += (kappa * v) * v.transpose();
    mean_.head(count()) += kappa * amount * v;
    sparsity_ -= kappa * image.array().square();
    quality_ -= kappa * amount * image.array();
    unexplained_ -= kappa * amount * amount;
  }

  void add(const Step& step) {
    const Index m = count();
    if (m == columns_.cols()) {
      const Index room = std::min(std::max<Index>(2 * m, 32), size_);
      columns_.conservativeResize(size_, room);
      covariance_.conservativeResize(room, room);
      mean_.conservativeResize(room);
      alphas_.conservativeResize(room);
    }
    columns_.col(m) = gram_[step.point];
    const Vector overlap = columns_.col(m)(kept_);
    Vector v(m + 1);
    v << -(covariance_.topLeftCorner(m, m) * overlap), 1;
    kept_.push_back(step.point);
    covariance_.row(m).head(m + 1).setZero();
    covariance_.col(m).head(m + 1).setZero();
    mean_[m] = 0;
    alphas_[m] = step.alpha;
    shift(v, columns_.leftCols(m + 1) * v, 1 / (step.alpha + sparsity_[step.point]),
          quality_[step.point]);
  }

  void remove(Index m) {
    const Index last = count() - 1;
    kept_[m] = kept_[last];
    kept_.pop_back();
    columns_.col(m) = columns_.col(last);
    covariance_.col(m).head(last + 1) = covariance_.col(last).head(last + 1);
    covariance_.row(m).head(last) = covariance_.row(last).head(last);
    mean_[m] = mean_[last];
    alphas_[m] = alphas_[last];
  }

  GramColumns gram_;
  Index size_;
  double unexplained_;  // yᵀC⁻¹y
  Array norms_, moment_, sparsity_, quality_;
  std::vector<Index> kept_;
  Matrix columns_, covariance_;  // with spare room beyond count()
  Vector mean_, alphas_;
};

}  // namespace

SparseFit fit_rvm(const RowMatrixView& inputs, const VectorView& targets, double width,
                  const RvmOptions& options) {
  Panels kernel;
  gaussian_kernel(inputs, width, kernel);
  Posterior posterior(kernel, targets);
  for (int warm = 0; warm < kWarmSteps; ++warm) {
    const Step step = posterior.best_step(kWarmNoise * posterior.noise());
    if (step.gain >= options.tolerance) posterior.take(step);
  }
  int iterations = 0;
  bool converged = false;
  while (iterations < options.max_iterations && !converged) {
    const Step step = posterior.best_step(posterior.noise());
    converged = step.gain < options.tolerance;
    if (!converged) posterior.take(step);
    ++iterations;
    check_interrupt();
  }
  SparseFit fit = posterior.result();
  fit.iterations = iterations;
  fit.converged = converged;
  return fit;
}

}  // namespace volcore
