#include "volcore/context.hpp"

#include <utility>

#include "part.hpp"

namespace volcore::bindings {

static const Part context_part("context", [](py::module_& m) {
  using namespace context;
  m.attr("GARCH") = kGarch;
  m.attr("SEASON") = kSeason;
  m.attr("PEERS") = kPeers;
  m.attr("GAUGE") = kGauge;
  m.attr("GAUGE_SPANS") = kGaugeSpans;
  m.def(
      "describe_garch",
      [](const VectorView& returns, const Rows& origins, const VectorView& levels,
         const Rows& horizons) {
        auto [summaries, variances] = describe_garch(returns, origins, levels, horizons);
        return std::pair(std::move(summaries), std::move(variances));
      },
      "returns"_a, "origins"_a, "levels"_a, "horizons"_a, WithoutGil());
  m.def("describe_season", &describe_season, "dates"_a, "moves"_a, "origins"_a, WithoutGil());
  m.def("describe_peers", &describe_peers, "columns"_a, "returns"_a, "origins"_a, WithoutGil());
  m.def("describe_gauge", &describe_gauge, "gauge"_a, "returns"_a, "origins"_a, "levels"_a,
        WithoutGil());
});

}  // namespace volcore::bindings
