#include <cmath>
#include <stdexcept>

#include "volcore/garch/likelihood.hpp"

namespace volcore::garch {
namespace {

SmallVector joined(const SmallVector& mean, const SmallVector& own, const SmallVector& shape) {
  SmallVector all(mean.size() + own.size() + shape.size());
  double* next = all.data();
  for (const SmallVector* part : {&mean, &own, &shape})
    for (const double value : *part) *next++ = value;
  return all;
}

/// The days that have all their lags.
Index checked_days(const Specification& specification, const Footing& footing, const Data& data) {
  const auto [p, q] = specification.orders;
  if (p < 1 || q < 0 || std::max(p, q) > kMaxLag || specification.mean_terms < 0 ||
      specification.mean_terms > 1 + kMaxMeanLags)
    throw std::invalid_argument("an order is out of range");
  const Index days = data.returns.size() - std::max<Index>(specification.mean_terms - 1, 0);
  if (days < 1 || data.inputs.rows() != data.returns.size() || data.inputs.cols() > kMaxInputs ||
      data.inputs.cols() != footing.input_means.size())
    throw std::invalid_argument("expected returns, and a row of at most 8 inputs for each");
  return days;
}

double inverse_or_zero(double value) { return value > 0 ? 1 / value : 0; }

}  // namespace

Likelihood::Likelihood(const Specification& specification, const Footing& footing, const Data& data)
    : footing_(footing),
      starts_from_mean_(specification.starts_from_mean),
      means_(specification.mean_terms),
      slopes_{Sequence(checked_days(specification, footing, data) + 1), {}} {
  const Index days = slopes_.variance.values().size() - 1, lags = data.returns.size() - days;
  sample_.residuals = data.returns.tail(days) * inverse_or_zero(std::sqrt(footing.level));
  sample_.squares = sample_.residuals.square();
  sample_.start_variance = footing.start_variance;
  sample_.largest_shock = footing.largest_shock;
  sample_.least_variance = footing.least_variance;
  sample_.inputs.resize(days + 1, data.inputs.cols());
  for (Index j = 0; j < data.inputs.cols(); ++j) {
    const double scale = inverse_or_zero(footing.input_means[j]);
    sample_.inputs(0, j) = scale * data.inputs(std::max<Index>(lags - 1, 0), j);
    sample_.inputs.col(j).tail(days) = scale * data.inputs.col(j).tail(days);
  }
  if (means_) {
    returns_ = data.returns / std::sqrt(footing.level);
    slopes_.residuals.resize(days);
  }
  recursion_ = Recursions::make(specification.recursion, sample_, specification.orders);
  shocks_ = Distributions::make(specification.distribution);
  own_ = recursion_->steady().size();
  if (!means_) recursion_->read();
}

std::pair<Names, Names> Likelihood::names() const {
  Names names = recursion_->names();
  for (Index lag = means_ - 1; lag >= 0; --lag)
    names.insert(names.begin(), lag ? "ar[" + std::to_string(lag) + ']' : "mu");
  return {names, shocks_->names()};
}

Box Likelihood::box(bool tame) const {
  const Box own = tame ? recursion_->tame_box() : recursion_->box();
  const Box shape = tame ? shocks_->tame_box() : shocks_->box();
  const SmallVector far = SmallVector::Constant(means_, kInfinity);
  return {joined(-far, own.lower, shape.lower), joined(far, own.upper, shape.upper)};
}

std::vector<SmallVector> Likelihood::starts(const SmallVector& mean) const {
  std::vector<SmallVector> starts;
  for (const SmallVector& shape : shocks_->starts())
    for (const SmallVector& own : recursion_->starts()) starts.push_back(joined(mean, own, shape));
  return starts;
}

SmallVector Likelihood::steady() const {
  return joined(SmallVector::Zero(means_), recursion_->steady(), shocks_->steady());
}

SmallVector Likelihood::parameters(const SmallVector& point) const {
  return joined(point.head(means_), recursion_->parameters(of_recursion(point)),
                shocks_->parameters(of_shocks(point)));
}

SmallVector Likelihood::rescaled(SmallVector parameters, double level, const Array& sizes) const {
  if (means_) parameters[0] *= std::sqrt(level);
  parameters.segment(means_, own_) = recursion_->rescaled(
      of_recursion(parameters), level, (sizes > 0 && sizes < kInfinity).select(sizes, 1));
  return parameters;
}

SmallVector Likelihood::to_data_units(const SmallVector& parameters) const {
  return rescaled(parameters, footing_.level, footing_.input_means);
}

SmallVector Likelihood::from_data_units(const SmallVector& parameters) const {
  return rescaled(parameters, 1 / footing_.level, footing_.input_means.inverse());
}

void Likelihood::set_mean(const SmallVector& all) {
  if (!means_) return;
  const Index days = sample_.days();
  sample_.residuals = returns_.tail(days) - all[0];
  for (Index lag = 1; lag < means_; ++lag)
    sample_.residuals -= all[lag] * returns_.segment(means_ - 1 - lag, days);
  sample_.squares = sample_.residuals.square();
  if (starts_from_mean_) sample_.start_variance = sample_.squares.mean();
  recursion_->read();
}

ArrayView Likelihood::run(const SmallVector& parameters) {
  set_mean(parameters);
  return recursion_->run(of_recursion(parameters));
}

std::pair<Array, Array> Likelihood::by_day(const SmallVector& parameters) {
  const Array variance = run(parameters).head(sample_.days());
  const Array shocks = sample_.residuals / variance.sqrt();
  return {shocks_->log_density(of_shocks(parameters), shocks) - 0.5 * variance.log(),
          recursion_->measurement(of_recursion(parameters))};
}

/// By differences, so that no member need know of this rare option.
double Likelihood::slope_by_start(const SmallVector& own, const SmallVector& shape) {
  const double start = sample_.start_variance, nudge = 1e-3 * start;
  SmallVector unused(shape.size());
  double rise = 0;
  for (const double side : {1, -1, 0}) {
    sample_.start_variance = start + side * nudge;
    recursion_->read();
    if (side == 0) break;
    const ArrayView variance(recursion_->run(own).data(), sample_.days());
    rise += side * shocks_->cost(shape, sample_, variance, slopes_, unused);
    rise -= side * recursion_->measurement(own).sum();
  }
  return rise / (2 * nudge);
}

double Likelihood::operator()(const SmallVector& point, SmallVector& gradient) {
  const Index days = sample_.days();
  const SmallVector own_point = of_recursion(point), shape_point = of_shocks(point);
  const SmallVector own = recursion_->parameters(own_point);
  const SmallVector shape = shocks_->parameters(shape_point);
  set_mean(point);
  const double by_start = means_ && starts_from_mean_ ? slope_by_start(own, shape) : 0;

  SmallVector by_mean(means_), by_own(own_), by_shape(shape.size());
  const ArrayView variance(recursion_->run(own).data(), days);
  const double cost = shocks_->cost(shape, sample_, variance, slopes_, by_shape) -
                      recursion_->measurement(own).sum();
  recursion_->pull(own, slopes_, by_own);
  recursion_->to_point(own_point, by_own);
  shocks_->to_point(shape_point, by_shape);
  if (by_start != 0) slopes_.residuals += 2 * by_start / days * sample_.residuals;
  for (Index lag = 0; lag < means_; ++lag)
    by_mean[lag] = lag ? -(slopes_.residuals * returns_.segment(means_ - 1 - lag, days)).sum()
                       : -slopes_.residuals.sum();
  gradient = joined(by_mean, by_own, by_shape);
  return cost;
}

}  // namespace volcore::garch
