#include "volcore/arma.hpp"

#include "part.hpp"
#include "volcore/lag_filter.hpp"

namespace volcore::bindings {

static const Part arma_part("arma", [](py::module_& m) {
  m.attr("MAX_ORDER") = kMaxLag;
  m.def(
      "fit_grid",
      [](const VectorView& series, Index max_p, Index max_q, bool with_mean) {
        std::vector<std::tuple<Vector, Vector, double, double, double, bool>> fits;
        for (const ArmaFit& f : fit_arma_grid(series, max_p, max_q, with_mean))
          fits.emplace_back(f.ar, f.ma, f.mean, f.variance, f.loglikelihood, f.converged);
        return fits;
      },
      "series"_a, "max_p"_a, "max_q"_a, "with_mean"_a, WithoutGil());
  m.def("forecasts", &arma_forecasts, "series"_a, "ar"_a, "ma"_a, WithoutGil());
});

}  // namespace volcore::bindings
