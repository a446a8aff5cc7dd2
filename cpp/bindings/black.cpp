#include "volcore/black.hpp"

#include "part.hpp"

namespace volcore::bindings {

static const Part black_part("black", [](py::module_& m) {
  using In = const VectorView&;
  using Sides = const decltype(Contracts::is_call)&;
  using Out = Eigen::Ref<Vector>;
  m.def(
      "price",
      [](In volatility, In forward, In strike, In years, Sides is_call, Out out) {
        black_price({forward, strike, years, is_call}, volatility, out);
      },
      "volatility"_a, "forward"_a, "strike"_a, "years"_a, "is_call"_a, "out"_a, WithoutGil());
  m.def(
      "implied_volatility",
      [](In price, In forward, In strike, In years, Sides is_call, Out out,
         Eigen::Ref<PriceFaults> faults) {
        implied_volatility({forward, strike, years, is_call}, price, out, faults);
      },
      "price"_a, "forward"_a, "strike"_a, "years"_a, "is_call"_a, "out"_a, "faults"_a,
      WithoutGil());
});

}  // namespace volcore::bindings
