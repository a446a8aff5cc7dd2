#include "part.hpp"
#include "volcore/rvm.hpp"
#include "volcore/sliding_fits.hpp"

namespace volcore::bindings {

static const Part sparse_part("sparse", [](py::module_& m) {
  py::class_<SparseFit>(m, "SparseFit", py::module_local())
      .def_readonly("kept", &SparseFit::kept)
      .def_readonly("weights", &SparseFit::weights)
      .def_readonly("precisions", &SparseFit::precisions)
      .def_readonly("noise_variance", &SparseFit::noise_variance)
      .def_readonly("iterations", &SparseFit::iterations)
      .def_readonly("converged", &SparseFit::converged);

  m.def(
      "fit_nprvm",
      [](const RowMatrixView& inputs, const VectorView& targets, double width, double cut,
         std::optional<double> gamma, double tolerance, int max_iterations) {
        return fit_nprvm(inputs, targets, width, cut, {gamma, tolerance, max_iterations});
      },
      "inputs"_a, "targets"_a, "width"_a, "cut"_a, "gamma"_a, "tolerance"_a, "max_iterations"_a,
      WithoutGil());

  m.def(
      "fit_rvm",
      [](const RowMatrixView& inputs, const VectorView& targets, double width, double tolerance,
         int max_iterations) {
        return fit_rvm(inputs, targets, width, {tolerance, max_iterations});
      },
      "inputs"_a, "targets"_a, "width"_a, "tolerance"_a, "max_iterations"_a, WithoutGil());

  m.def(
      "forecast_sliding",
      [](const RowMatrixView& inputs, const VectorView& targets, Index length, Index shift,
         Index days, const Vector& widths, const Vector& scales,
         const std::vector<std::optional<double>>& gammas, const std::vector<double>& cuts) {
        std::vector<EmOptions> priors;
        for (const auto& gamma : gammas) priors.push_back({.laplace_gamma = gamma});
        auto [forecasts, kept] =
            forecast_sliding(inputs, targets, {length, shift, days, widths, scales}, priors, cuts);
        return std::pair(std::move(forecasts), std::move(kept));
      },
      "inputs"_a, "targets"_a, "length"_a, "shift"_a, "days"_a, "widths"_a, "scales"_a, "gammas"_a,
      "cuts"_a, WithoutGil());
});

}  // namespace volcore::bindings
