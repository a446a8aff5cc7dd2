#include "volcore/peers.hpp"

#include <tuple>

#include "part.hpp"

namespace volcore::bindings {

template <class Value>
using Contiguous = py::array_t<Value, py::array::c_style | py::array::forcecast>;

static const Part peers_part("peers", [](py::module_& m) {
  m.attr("COLUMNS") = peers::kColumns;
  m.attr("RETURN") = static_cast<int>(peers::kReturn);
  m.attr("MOVE") = static_cast<int>(peers::kMove);
  m.def(
      "digest",
      [](const std::vector<std::pair<Contiguous<std::int64_t>, Contiguous<double>>>& series) {
        std::vector<peers::Member> members;
        for (const auto& [dates, returns] : series)
          members.push_back(
              {std::span(dates.data(), dates.size()), std::span(returns.data(), returns.size())});
        const py::gil_scoped_release released;
        auto [first_day, days, sums, calendars, weights] = peers::digest(members);
        return std::tuple(first_day, days, std::move(sums), std::move(calendars),
                          std::move(weights));
      },
      "series"_a);
  m.def(
      "view",
      [](const features::Rows& dates, std::int64_t first_day, std::int64_t days,
         const Eigen::Ref<const peers::Signals>& sums, const peers::Parts& calendars,
         const peers::Parts& weights) {
        auto seen = peers::view(dates, first_day, days, sums, calendars, weights);
        return std::pair(std::move(seen.near), std::move(seen.far));
      },
      "dates"_a, "first_day"_a, "days"_a, "sums"_a, "calendars"_a, "weights"_a, WithoutGil());
});

}  // namespace volcore::bindings
