#include "volcore/dcc.hpp"

#include "part.hpp"

namespace volcore::bindings {

static const Part dcc_part("dcc", [](py::module_& m) {
  m.def(
      "fit",
      [](const RowMatrixView& shocks, const RowMatrixView& target, bool composite) {
        const auto [a, b, loglikelihood, converged] = fit_dcc(shocks, target, composite);
        return std::tuple(a, b, loglikelihood, converged);
      },
      "shocks"_a, "target"_a, "composite"_a, WithoutGil());
});

}  // namespace volcore::bindings
