#include "volcore/garch.hpp"

#include "part.hpp"

namespace volcore::bindings {

static const Part garch_part("garch", [](py::module_& m) {
  m.attr("MAX_INPUTS") = kMaxGarchInputs;
  m.def(
      "fit",
      [](const VectorView& returns, const RowMatrixView& inputs, bool asymmetric, bool student) {
        const auto [g, loglikelihood, converged] =
            fit_garch(returns, inputs, {asymmetric, student});
        return std::tuple(
            std::tuple(g.omega, g.alpha, g.gamma, g.beta, g.weights, g.nu, g.start_variance),
            loglikelihood, converged);
      },
      "returns"_a, "inputs"_a, "asymmetric"_a, "student"_a, WithoutGil());
  m.def(
      "next_variances",
      [](const VectorView& returns, const RowMatrixView& inputs, double omega, double alpha,
         double gamma, double beta, const Vector& weights, double nu, double start_variance) {
        return next_variances({omega, alpha, gamma, beta, weights, nu, start_variance}, returns,
                              inputs);
      },
      WithoutGil());
});

}  // namespace volcore::bindings
