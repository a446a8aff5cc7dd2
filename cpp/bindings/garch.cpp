#include <tuple>

#include "part.hpp"
#include "volcore/garch/fit.hpp"
#include "volcore/garch/future.hpp"

namespace volcore::bindings {
namespace {

// Python holds these as named tuples, which pickle.
using SpecificationFields = std::tuple<std::string, std::string, Index, Index, Index, bool, bool>;
using FootingFields = std::tuple<double, garch::Array, double, double, double>;

garch::Specification specification_of(const SpecificationFields& fields) {
  const auto& [recursion, distribution, p, q, mean_terms, starts_from_mean, only_tame] = fields;
  return {recursion, distribution, {p, q}, mean_terms, starts_from_mean, only_tame};
}

SmallVector checked(const garch::Likelihood& likelihood, const Vector& parameters) {
  if (parameters.size() != likelihood.steady().size())
    throw std::invalid_argument("expected a value for each parameter");
  return parameters;
}

void bind_likelihood(py::module_& m) {
  using garch::Array, garch::Likelihood;
  py::class_<Likelihood>(m, "Likelihood", py::module_local())
      .def(py::init([](const SpecificationFields& specification, const FootingFields& fields,
                       const VectorView& returns, const RowMatrixView& inputs) {
        const auto& [level, input_means, start, largest_shock, least_variance] = fields;
        const garch::Footing footing{level, input_means, start, largest_shock, least_variance};
        return std::make_unique<Likelihood>(specification_of(specification), footing,
                                            garch::Data{returns, inputs});
      }))
      .def("cornered_terms", &Likelihood::cornered_terms)
      .def("names", &Likelihood::names)
      .def("to_data_units",
           [](const Likelihood& self, const Vector& parameters) -> Vector {
             return self.to_data_units(checked(self, parameters));
           })
      .def("free_directions",
           [](const Likelihood& self, const Vector& point) {
             return free_directions(self, checked(self, point));
           })
      .def(
          "by_day",
          [](Likelihood& self, const Vector& parameters) {
            return self.by_day(checked(self, parameters));
          },
          WithoutGil())
      .def(
          "run",
          [](Likelihood& self, const Vector& parameters) {
            const Array variance = self.run(checked(self, parameters));
            return std::tuple(self.sample().residuals, variance,
                              self.recursion().input_term(self.of_recursion(parameters)));
          },
          WithoutGil());
}

void bind_future(py::module_& m) {
  using garch::Array, garch::Future;
  py::class_<Future>(m, "Future", py::module_local())
      .def(py::init([](garch::Likelihood& likelihood, const Vector& parameters, double offset,
                       double slope) {
             return std::make_unique<Future>(likelihood, checked(likelihood, parameters),
                                             garch::InputLine{offset, slope});
           }),
           py::keep_alive<1, 2>())
      .def("mean_variances", &Future::mean_variances, WithoutGil())
      .def("simulate", &Future::simulate, WithoutGil())
      .def("news_impact", &Future::news_impact)
      .def("quantiles", [](const Future& self,
                           const Array& levels) { return self.quadrature().quantiles(levels); })
      .def("states", [](const Future& self) -> Array { return self.states(); })
      .def("feedback", [](const Future& self) -> Array { return self.feedback(); })
      .def("falls", [](const Future& self) -> Array { return self.dynamics().falls; })
      .def("rises", [](const Future& self) -> Array { return self.dynamics().rises; })
      .def("power", [](const Future& self) { return self.dynamics().power; });
}

}  // namespace

static const Part garch_part("garch", [](py::module_& m) {
  m.attr("MAX_INPUTS") = garch::kMaxInputs;
  m.attr("MAX_ORDER") = kMaxLag;
  m.attr("MAX_MEAN_LAGS") = garch::kMaxMeanLags;
  m.def(
      "fit",
      [](const SpecificationFields& specification, const VectorView& returns,
         const RowMatrixView& inputs, const VectorView& fixed) {
        const auto [footing, parameters, point, loglikelihood, stop] =
            garch::fit(specification_of(specification), {returns, inputs}, fixed);
        const auto& [level, input_means, start, largest_shock, least_variance] = footing;
        return std::tuple(FootingFields(level, input_means, start, largest_shock, least_variance),
                          parameters, point, loglikelihood, static_cast<int>(stop));
      },
      WithoutGil());
  bind_likelihood(m);
  bind_future(m);
});

}  // namespace volcore::bindings
