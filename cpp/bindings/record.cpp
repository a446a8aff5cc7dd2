#include "volcore/record.hpp"

#include "part.hpp"

namespace volcore::bindings {

static const Part record_part("record", [](py::module_& m) {
  using View = const VectorView&;
  m.def(
      "quantiles",
      [](View opening, View entering, View leaving, double share, double run) {
        return record_quantiles({opening, entering, leaving}, share, run);
      },
      WithoutGil());
  m.def(
      "spreads",
      [](View opening, View entering, View leaving, double cap) {
        return record_spreads({opening, entering, leaving}, cap);
      },
      WithoutGil());
  m.def(
      "tail_losses",
      [](View opening, View entering, View leaving, double own_weight, double shape_weight,
         double point_weight, View shape, double share, double furthest, View scales,
         View curvatures) {
        return tail_losses({opening, entering, leaving},
                           {own_weight, shape_weight, point_weight, shape}, share, furthest, scales,
                           curvatures);
      },
      WithoutGil());
});

}  // namespace volcore::bindings
