#include "volcore/nprvm.hpp"

#include <numeric>

#include "volcore/kernel.hpp"

namespace volcore {
namespace {

bool survives(double weight, double cut) { return weight * weight * cut >= 1; }

Vector prior_precisions(const Vector& weights, const EmOptions& options) {
  if (options.laplace_gamma) return std::sqrt(*options.laplace_gamma) / weights.array().abs();
  return weights.array().square().inverse();
}

/// Keeps the fit's entries at `positions`, in that order.
void keep(SparseFit& fit, const std::vector<Index>& positions) {
  std::vector<Index> kept(positions.size());
  std::ranges::transform(positions, kept.begin(), [&](Index i) { return fit.kept[i]; });
  fit.kept = std::move(kept);
  fit.weights = fit.weights(positions).eval();
}

std::vector<Index> positions_by(Index count, const auto& key) {
  std::vector<Index> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, {}, key);
  return positions;
}

/// Returns whether any weight went.
bool prune(SparseFit& fit, double cut) {
  const Index before = fit.weights.size();
  Index after = 0;
  for (Index i = 0; i < before; ++i) {
    fit.kept[after] = fit.kept[i];
    fit.weights[after] = fit.weights[i];
    after += survives(fit.weights[i], cut);
  }
  fit.kept.resize(after);
  fit.weights.conservativeResize(after);
  return after < before;
}

/// Copies entries (rows[r], columns[c]) of a symmetric matrix into one panel.
[[gnu::noinline]] void gather_panel(const LowerPanels& from, const Index (&rows)[kPanel],
                                    std::span<const Index> columns, Strip* panel) {
  const double* source[kPanel];
  unrolled<kPanel>([&](int r) { source[r] = &from(rows[r], 0); });
  const Index lowest = std::ranges::min(rows);
  for (const Index column : columns) {
    const Index offset = column * kPanel;
    if (column <= lowest) {  // nearly always, since the points are nearly in order
      unrolled<kPanel>([&](int r) { (*panel)[r] = source[r][offset]; });
    } else {
      const double* mirrored = &from(column, 0);
      for (int r = 0; r < kPanel; ++r)
        (*panel)[r] = *(rows[r] < column ? mirrored + rows[r] * kPanel : source[r] + offset);
    }
    ++panel;
  }
}

/// Copies the rows and columns `points` of a symmetric matrix, and then a row of zeros.
void gather(const LowerPanels& from, std::span<const Index> points, LowerPanels& to) {
  const Index count = std::ssize(points), last = count / kPanel;
  for (Index p = 0; p <= last; ++p) {
    Index rows[kPanel];
    for (int r = 0; r < kPanel; ++r) rows[r] = points[std::min(p * kPanel + r, count - 1)];
    gather_panel(from, rows, points.first(std::min((p + 1) * kPanel, count)), to.panel(p));
  }
  Strip present;
  for (int r = 0; r < kPanel; ++r) present[r] = last * kPanel + r < count;
  for (Index c = 0; c < count; ++c) to.panel(last)[c] *= present;
  for (Index c = count; c < (last + 1) * kPanel; ++c) to.panel(last)[c].setZero();
}

}  // namespace

void EmSolver::set_problem(const NormalEquations& problem, double scale) {
  problem_ = &problem;
  scale_ = scale;
  target_squares_ = problem.target_squares() / (scale * scale);
}

/// Factors KᵀK + diag(penalties) on `points`, with Kᵀy as the row below.
void EmSolver::factor(const std::vector<Index>& points, const Vector& penalties) {
  factored_ = std::ssize(points);
  if (factored_ == 0) return;
  cholesky_.resize(factored_ + 1);
  LowerPanels& matrix = cholesky_.real();
  gather(problem_->gram(), points, matrix);
  for (Index i = 0; i < factored_; ++i) {
    matrix(i, i) += penalties[i];
    matrix(factored_, i) = problem_->moment(points[i]) / scale_;
  }
  cholesky_.eliminate(factored_);
}

/// Sets the weights and the noise of a fit whose points lead those last factored.
void EmSolver::solve(SparseFit& fit, const Vector& penalties) {
  const Index count = std::ssize(fit.kept);
  solution_.resize(count);
  cholesky_.back_substitute(count, factored_, solution_);
  fit.weights = Eigen::Map<const Vector>(solution_.data(), count);
  // The equations just solved give ‖y − Kw‖² without touching K.
  double squares = target_squares_;
  for (Index i = 0; i < count; ++i)
    squares -=
        solution_[i] * (problem_->moment(fit.kept[i]) / scale_ + penalties[i] * solution_[i]);
  fit.noise_variance = std::max(squares / problem_->count(), kSmallestNoise);
}

SparseFit EmSolver::ridge() {
  SparseFit fit;
  fit.kept.resize(problem_->count());
  std::iota(fit.kept.begin(), fit.kept.end(), problem_->first());
  const Vector penalties = Vector::Constant(problem_->count(), kRidge);
  factor(fit.kept, penalties);
  solve(fit, penalties);
  return fit;
}

std::vector<SparseFit> EmSolver::fit(const SparseFit& start, std::span<const double> cuts,
                                     const EmOptions& options) {
  // Put the points that survive more cuts first: each cut's first system is then a leading block.
  SparseFit ranked = start;
  prune(ranked, std::ranges::max(cuts));
  std::vector<Index> failed(ranked.kept.size());
  for (Index i = 0; i < std::ssize(failed); ++i)
    for (const double cut : cuts) failed[i] += !survives(ranked.weights[i], cut);
  keep(ranked, positions_by(std::ssize(failed), [&](Index i) { return failed[i]; }));
  const Vector penalties = start.noise_variance * prior_precisions(ranked.weights, options);
  factor(ranked.kept, penalties);

  std::vector<SparseFit> fits(cuts.size(), ranked);
  for (size_t c = 0; c < cuts.size(); ++c) {
    prune(fits[c], cuts[c]);
    solve(fits[c], penalties);
    keep(fits[c], positions_by(fits[c].weights.size(), [&](Index i) { return ranked.kept[i]; }));
  }
  for (size_t c = 0; c < cuts.size(); ++c) iterate(fits[c], cuts[c], options);
  return fits;
}

void EmSolver::iterate(SparseFit& fit, double cut, const EmOptions& options) {
  for (fit.iterations = 1; fit.iterations < options.max_iterations && !fit.converged;) {
    const bool pruned = prune(fit, cut);
    const Vector before = fit.weights;
    const Vector penalties = fit.noise_variance * prior_precisions(before, options);
    factor(fit.kept, penalties);
    solve(fit, penalties);
    ++fit.iterations;
    const bool still = (fit.weights - before).norm() < options.tolerance * before.norm();
    fit.converged = fit.kept.empty() || (still && !pruned);
    check_interrupt();
  }
  prune(fit, std::numeric_limits<double>::max());  // a weight of zero has no precision
  fit.precisions = prior_precisions(fit.weights, options);
}

SparseFit fit_nprvm(const RowMatrixView& inputs, const VectorView& targets, double width,
                    double cut, const EmOptions& options) {
  Panels kernel;
  gaussian_kernel(inputs, width, kernel);
  NormalEquations problem;
  problem.reset(kernel, targets.data(), targets.size());
  EmSolver solver;
  solver.set_problem(problem, 1);
  return solver.fit(solver.ridge(), {&cut, 1}, options).front();
}

}  // namespace volcore
