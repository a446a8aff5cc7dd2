#include "volcore/sliding_fits.hpp"

#include <bit>

#include "volcore/kernel.hpp"
#include "volcore/sliding_ridge.hpp"

namespace volcore {

SlidingForecasts forecast_sliding(const RowMatrixView& inputs, const VectorView& targets,
                                  const SlidingPlan& plan, std::span<const EmOptions> priors,
                                  std::span<const double> cuts) {
  const Index windows = plan.widths.size(), candidates = std::ssize(priors) * std::ssize(cuts);
  SlidingForecasts result{RowMatrix::Constant(windows * candidates, plan.days, NAN),
                          Eigen::VectorXi::Zero(windows * candidates)};
  // A longer batch spreads its set-up further, but its windows have fewer points in common.
  const size_t fitting = plan.length / (3 * plan.shift);
  const WindowGrid grid{plan.length, plan.shift,
                        Index(std::bit_floor(std::max<size_t>(fitting, 1)))};

  Panels kernel;
  SlidingRidge ridge;
  NormalEquations problem;
  EmSolver solver;
  std::vector<bool> done(windows);
  for (Index anchor = 0; anchor < windows; ++anchor) {
    if (done[anchor] || plan.scales[anchor] == 0) continue;
    const double width = plan.widths[anchor];
    std::vector<Index> starts;  // counted from the anchor's first point
    for (Index w = anchor; w < std::min(anchor + grid.slots, windows); ++w) {
      if (plan.widths[w] != width || plan.scales[w] == 0) continue;
      starts.push_back((w - anchor) * plan.shift);
      done[w] = true;
    }
    const Index origin = anchor * plan.shift;
    const auto points = inputs.bottomRows(inputs.rows() - origin);
    gaussian_kernel(points.topRows(starts.back() + plan.length), width, kernel);
    std::vector<SparseFit> ridges = ridge.solve(kernel, targets.data() + origin, grid, starts);
    problem.reset(kernel, targets.data() + origin, plan.length);

    for (size_t i = 0; i < starts.size(); ++i) {
      const Index window = anchor + starts[i] / plan.shift, next = starts[i] + plan.length;
      const auto later = points.middleRows(next, std::min(plan.days, points.rows() - next));
      const double scale = plan.scales[window];
      ridges[i].weights /= scale;
      ridges[i].noise_variance /= scale * scale;
      problem.slide_to(starts[i]);
      solver.set_problem(problem, scale);
      Index row = window * candidates;
      for (const EmOptions& prior : priors) {
        for (const SparseFit& fit : solver.fit(ridges[i], cuts, prior)) {
          result.kept[row] = fit.kept.size();
          if (!fit.kept.empty()) {
            const RowMatrix centres = points(fit.kept, Eigen::seqN(0, points.cols()));
            result.forecasts.row(row).head(later.rows()) =
                scale * kernel_sum(later, centres, fit.weights, width);
          }
          ++row;
        }
      }
    }
  }
  return result;
}

}  // namespace volcore
