#include "volcore/garch/pieces.hpp"

#include <algorithm>
#include <cmath>

namespace volcore::garch {

void Parametrised::to_point(const SmallVector& point, SmallVector& gradient) const {
  const SmallVector here = parameters(point), by_parameter = gradient;
  SmallVector beside = point;
  for (Index i = 0; i < point.size(); ++i) {
    beside[i] += 1;
    gradient[i] = by_parameter.dot(parameters(beside) - here);
    beside[i] = point[i];
  }
}

double sum_of_logs(const VectorView& values) {
  using Eight = Eigen::Array<double, 8, 1>;
  const Index whole = values.size() - values.size() % 8;
  Eight sums = Eight::Zero();
  for (Index t = 0; t < whole;) {
    Eight product = Eight::Ones();
    for (const Index end = std::min(t + 8 * 16, whole); t < end; t += 8)
      product *= Eight::Map(values.data() + t);
    sums += product.log();
  }
  return sums.sum() + std::log(values.tail(values.size() - whole).prod());
}

double dot(const Eigen::Ref<const Array>& a, const Eigen::Ref<const Array>& b) {
  using Four = Eigen::Array<double, 4 * kLanes, 1>;
  const Index rest = a.size() % Four::SizeAtCompileTime;
  Four sums = Four::Zero();
  for (Index t = 0; t < a.size() - rest; t += Four::SizeAtCompileTime)
    sums += Four::Map(a.data() + t) * Four::Map(b.data() + t);
  return sums.sum() + (a.tail(rest) * b.tail(rest)).sum();
}

Matrix log_inputs(const Sample& sample) { return sample.inputs.array().max(1e-3).log(); }

Names lag_names(std::initializer_list<std::pair<const char*, Index>> counts) {
  Names names{"omega"};
  for (const auto& [name, count] : counts)
    for (Index lag = 1; lag <= count; ++lag)
      names.push_back(count == 1 ? name : name + ('[' + std::to_string(lag) + ']'));
  return names;
}

void shares_to_coefficients(double* values, Index count) {
  double left = 1;
  for (Index i = 0; i < count; ++i) left -= values[i] *= left;
}

void coefficients_to_shares(double* values, Index count) {
  double left = 1;
  for (Index i = 0; i < count; ++i) {
    const double coefficient = values[i];
    values[i] /= left;
    left -= coefficient;
  }
}

void gradient_by_shares(const double* shares, double* gradient, Index count) {
  double by_left = 0;
  for (Index i = count - 1; i >= 0; --i) {
    const double by_taken = gradient[i] - by_left;
    gradient[i] = by_taken;
    for (Index j = 0; j < i; ++j) gradient[i] *= 1 - shares[j];
    by_left += shares[i] * by_taken;
  }
}

std::vector<LagWeights> at_each_lag(const std::vector<Memory>& memories, Index p, Index q) {
  const auto spread = [](double first, double later, Index lag, Index order) {
    SmallVector weights = SmallVector::Zero(order);
    if (order == 0) return weights;
    weights[0] = first;
    weights[std::min(lag, order) - 1] += later;
    return weights;
  };
  std::vector<LagWeights> all;
  for (Index lag = 2; lag <= std::max<Index>({p, q, 2}); ++lag)
    for (const auto& [alpha, later_alpha, beta, later_beta] : memories)
      if (lag == 2 || later_alpha != 0 || later_beta != 0)
        all.push_back({spread(alpha, later_alpha, lag, p), spread(beta, later_beta, lag, q)});
  return all;
}

void Carry::run(const SmallVector& beta, double start) {
  order_ = beta.size();
  start_ = start;
  SmallVector polynomial(order_ + 1);
  polynomial[0] = 1;
  for (Index k = 1; k <= order_; ++k) {
    polynomial[k] = -beta[k - 1];
    for (Index t = 0; t < k; ++t) drive[t] += beta[k - 1] * start;
  }
  filter_ = InverseFilter(polynomial);
  filter_.forward(drive, state, 0, size_);
}

SmallVector Carry::pull(const Sequence& slopes) {
  filter_.backward(slopes, adjoint, size_);
  SmallVector by_beta(order_);
  for (Index k = 1; k <= order_; ++k)
    by_beta[k - 1] = dot(adjoint.lagged(0), state.lagged(k)) +
                     start_ * adjoint.values().head(std::min(k, size_)).sum();
  return by_beta;
}

}  // namespace volcore::garch
