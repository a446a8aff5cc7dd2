#include "volcore/arma_likelihood.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace volcore {
namespace {

/// One step of Durbin and Levinson's recursion, on the coefficients below `order`.
void add_reflection(SmallVector& c, Index order, double partial) {
  for (Index i = 1, j = order - 1; i <= j; ++i, --j) {
    const double low = c[i], high = c[j];
    c[i] = low - partial * high;
    c[j] = high - partial * low;
  }
}

/// Turns a gradient by coefficient (c₁ onwards) into one by partial autocorrelation.
SmallVector gradient_by_partial(const SmallVector& partials, const SmallVector& by_coefficient) {
  SmallVector gradient(partials.size()), adjoint(partials.size() + 1);
  adjoint << 0, by_coefficient;
  for (Index k = partials.size(); k >= 1; --k) {
    const SmallVector earlier = polynomial_from_partials(partials.head(k - 1));
    gradient[k - 1] = 0;
    for (Index i = 1; i <= k; ++i) gradient[k - 1] -= adjoint[i] * earlier[k - i];
    add_reflection(adjoint, k, partials[k - 1]);
  }
  return gradient;
}

/// Solves polynomial(B) x = column, for each of a few short columns.
SmallMatrix divided(SmallMatrix columns, const SmallVector& polynomial) {
  for (Index t = 1; t < columns.rows(); ++t)
    for (Index k = 1; k <= t && k < polynomial.size(); ++k)
      columns.row(t) -= polynomial[k] * columns.row(t - k);
  return columns;
}

/// The sum over columns of aᵀ Bˡᵃᵍ b.
double lagged_trace(const SmallMatrix& a, const SmallMatrix& b, Index lag) {
  double sum = 0;
  for (Index t = lag; t < a.rows(); ++t) sum += a.row(t).dot(b.row(t - lag));
  return sum;
}

}  // namespace

SmallVector polynomial_from_partials(const SmallVector& partials) {
  SmallVector polynomial(partials.size() + 1);
  polynomial[0] = 1;
  for (Index k = 1; k <= partials.size(); ++k) {
    add_reflection(polynomial, k, partials[k - 1]);
    polynomial[k] = -partials[k - 1];
  }
  return polynomial;
}

SmallVector partials_from_polynomial(SmallVector polynomial) {
  SmallVector partials(polynomial.size() - 1);
  for (Index k = partials.size(); k >= 1; --k) {
    const double partial = partials[k - 1] = -polynomial[k];
    add_reflection(polynomial, k, -partial);
    polynomial.segment(1, k - 1) /= 1 - partial * partial;
  }
  return partials;
}

// The regression's columns are an impulse at each of the q unknown values, ones for the mean if
// there is one, and last the series.
ArmaLikelihood::ArmaLikelihood(const VectorView& series, Index p, Index q, bool with_mean)
    : p_(p),
      q_(q),
      with_mean_(with_mean),
      size_(series.size() + q),
      series_(size_),
      ones_(with_mean ? size_ : 0),
      impulse_(size_),
      residuals_(size_),
      level_(with_mean ? size_ : 0),
      response_(size_),
      work_(size_),
      adjoint_(size_),
      heads_(SmallMatrix::Identity(p, q + with_mean + 1)) {
  series_.values().tail(series.size()) = series;
  ones_.values().setOnes();
  if (with_mean) heads_.col(q).setOnes();
  heads_.rightCols(1) = series_.values().head(p);
}

double ArmaLikelihood::operator()(const SmallVector& partials, SmallVector& gradient) {
  const Index count = size_ - q_, unknowns = q_ + with_mean_;
  const SmallVector ar = polynomial_from_partials(partials.head(p_));
  const SmallVector ma = polynomial_from_partials(partials.tail(q_));
  const InverseFilter inverse_ma(ma);
  const auto filter = [&](const Sequence& in, Sequence& out) {
    convolve(ar, in.data(), work_, size_);
    inverse_ma.forward(work_, out, 0, size_);
  };
  filter(series_, residuals_);
  if (with_mean_) filter(ones_, level_);
  if (q_ > 0) filter_impulse(ar, inverse_ma);

  const SmallMatrix starts = divided(heads_, ma);
  SmallMatrix edge = SmallMatrix::Zero(p_, unknowns + 1);  // C's part of each column
  for (Index t = 0; t < p_; ++t)
    for (Index k = 0; k <= t; ++k) edge.row(t) += ar[p_ - k] * starts.row(t - k);

  const SmallMatrix gram =
      normal_equations() - edge.leftCols(unknowns).transpose().lazyProduct(edge);
  const Eigen::LLT<SmallMatrix> factor(gram.leftCols(unknowns));
  if (factor.info() != Eigen::Success) return std::numeric_limits<double>::infinity();
  SmallVector solution = SmallVector::Ones(unknowns + 1);
  solution.head(unknowns) = -factor.solve(SmallVector(gram.col(unknowns)));

  if (q_ > 0) {
    convolve(solution.head(q_), response_.data(), work_, live_);
    residuals_.values().head(live_) += work_.values().head(live_);
  }
  mean_ = with_mean_ ? -solution[q_] : 0;
  if (with_mean_) residuals_.values() -= mean_ * level_.values();
  variance_ =
      (residuals_.values().squaredNorm() - edge.lazyProduct(solution).squaredNorm()) / count;

  SmallMatrix root = SmallMatrix::Identity(q_, q_);  // of the inverse of the impulses' Gram matrix
  const SmallMatrix& lower = factor.matrixLLT();
  for (Index i = 0; i < q_; ++i) {
    for (Index k = 0; k < i; ++k) root.row(i) -= lower(i, k) * root.row(k);
    root.row(i) /= lower(i, i);
  }
  const SmallMatrix inverse = root.transpose().lazyProduct(root);

  SmallVector by_coefficient = SmallVector::Zero(p_ + q_);
  add_residual_gradient(inverse_ma, solution, by_coefficient);
  if (q_ > 0) add_determinant_gradient(inverse_ma, inverse, by_coefficient);
  SmallMatrix by_gram = (solution / variance_).lazyProduct(solution.transpose());
  by_gram.topLeftCorner(q_, q_) += inverse;
  const SmallMatrix by_edge = edge.lazyProduct(by_gram), edge_over_ma = divided(edge, ma);
  for (Index i = 1; i <= p_; ++i) by_coefficient[i - 1] -= lagged_trace(by_edge, starts, p_ - i);
  for (Index j = 1; j <= q_; ++j)
    by_coefficient[p_ + j - 1] += lagged_trace(by_edge, edge_over_ma, j);
  gradient.head(p_) = gradient_by_partial(partials.head(p_), by_coefficient.head(p_));
  gradient.tail(q_) = gradient_by_partial(partials.tail(q_), by_coefficient.tail(q_));

  double determinant = lower.diagonal().head(q_).cwiseAbs2().prod();
  for (Index k = 0; k < p_; ++k) {
    const double unexplained = 1 - partials[k] * partials[k];
    for (Index power = 0; power <= k; ++power) determinant /= unexplained;
    gradient[k] += (k + 1) * partials[k] / unexplained;
  }
  return 0.5 * (count * (std::log(2 * std::numbers::pi * variance_) + 1) + std::log(determinant));
}

void ArmaLikelihood::filter_impulse(const SmallVector& ar, const InverseFilter& inverse_ma) {
  constexpr Index kChunk = 128;
  constexpr double kNegligible = 1e-10;
  impulse_.values().head(p_ + 1) = ar;
  live_ = 0;
  do {
    const Index begin = live_;
    live_ = std::min(begin + kChunk, size_);
    inverse_ma.forward(impulse_, response_, begin, live_);
  } while (live_ < size_ &&
           response_.values().segment(live_ - q_, q_).cwiseAbs().maxCoeff() > kNegligible);
}

/// A's part of the Gram matrix, with a row for each unknown.
SmallMatrix ArmaLikelihood::normal_equations() const {
  const Index unknowns = q_ + with_mean_;
  SmallMatrix gram(unknowns, unknowns + 1);
  const double* response = response_.data();
  const SmallVector own = lagged_products(response, response, live_, q_);
  for (Index k = 0; k < q_; ++k)
    for (Index l = k; l < q_; ++l)
      gram(k, l) = gram(l, k) =
          k == 0 ? own[l] : gram(k - 1, l - 1) - response[live_ - k] * response[live_ - l];
  gram.col(unknowns).head(q_) = lagged_products(residuals_.data(), response, live_, q_);
  if (with_mean_) {
    const SmallVector with_level = lagged_products(level_.data(), response, live_, q_);
    gram.col(q_).head(q_) = with_level;
    gram.row(q_).head(q_) = with_level;
    gram(q_, q_) = level_.values().squaredNorm();
    gram(q_, unknowns) = level_.values().dot(residuals_.values());
  }
  return gram;
}

void ArmaLikelihood::add_residual_gradient(const InverseFilter& inverse_ma,
                                           const SmallVector& solution,
                                           SmallVector& by_coefficient) {
  inverse_ma.backward(residuals_, adjoint_, size_);
  SmallVector by_ar = lagged_products(adjoint_.data(), series_.data() - 1, size_, p_);
  if (with_mean_) by_ar -= mean_ * lagged_products(adjoint_.data(), ones_.data() - 1, size_, p_);
  for (Index i = 0; i < p_; ++i)
    for (Index k = 0; k < q_; ++k) by_ar[i] += solution[k] * adjoint_[i + 1 + k];
  by_coefficient.head(p_) += by_ar / variance_;
  by_coefficient.tail(q_) -=
      lagged_products(adjoint_.data(), residuals_.data() - 1, size_, q_) / variance_;
}

void ArmaLikelihood::add_determinant_gradient(const InverseFilter& inverse_ma,
                                              const SmallMatrix& inverse,
                                              SmallVector& by_coefficient) {
  SmallVector taps = SmallVector::Zero(2 * q_ - 1);
  for (Index k = 0; k < q_; ++k)
    for (Index l = 0; l < q_; ++l) taps[k - l + q_ - 1] += inverse(k, l);
  convolve(taps, response_.data() + q_ - 1, work_, live_);
  for (Index l = 1; l < q_; ++l)  // a column that starts l rows late loses its last l values
    for (Index t = live_ - l; t < live_; ++t)
      for (Index k = 0; k < q_; ++k) work_[t] -= inverse(k, l) * response_[t + l - k];
  inverse_ma.backward(work_, adjoint_, live_);
  by_coefficient.head(p_) += adjoint_.values().segment(1, p_);
  by_coefficient.tail(q_) -= lagged_products(adjoint_.data(), response_.data() - 1, live_, q_);
}

}  // namespace volcore
