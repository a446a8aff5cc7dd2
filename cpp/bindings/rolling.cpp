#include "volcore/rolling.hpp"

#include "part.hpp"

namespace volcore::bindings {

static const Part rolling_part("rolling", [](py::module_& m) {
  m.def("std", &rolling_std, "values"_a, "window"_a, "scale"_a, "out"_a, WithoutGil());
  m.def("mean", &rolling_mean, "values"_a, "window"_a, "out"_a, WithoutGil());
  m.def("exponential_mean", &exponential_mean, "values"_a, "decay"_a, "out"_a, WithoutGil());
});

}  // namespace volcore::bindings
