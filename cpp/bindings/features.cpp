#include "volcore/features.hpp"

#include <tuple>

#include "part.hpp"

namespace volcore::bindings {

static const Part features_part("features", [](py::module_& m) {
  using namespace features;
  m.attr("MEMORY") = kMemory;
  m.attr("RECENT") = py::make_tuple(kRecentDays, kSignals);
  m.attr("SUMMARIES") = kSummaries;
  m.attr("ECHOES") = py::make_tuple(kAnchors, kBins, kEvents);
  m.def(
      "describe",
      [](const Rows& dates, const VectorView& returns, const VectorView& open,
         const VectorView& high, const VectorView& low, const VectorView& volume,
         const Rows& origins, double quarter_days) {
        auto [recent, summaries, echoes, levels] =
            describe({dates, returns, open, high, low, volume}, origins, quarter_days);
        return std::tuple(std::move(recent), std::move(summaries), std::move(echoes),
                          std::move(levels));
      },
      "dates"_a, "returns"_a, "open"_a, "high"_a, "low"_a, "volume"_a, "origins"_a,
      "quarter_days"_a, WithoutGil());
});

}  // namespace volcore::bindings
