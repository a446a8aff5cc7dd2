#include "volcore/rolling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace volcore {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Sums of deviations from a pivot, for `Width` series at once.
template <int Width>
struct Sums {
  using Row = Eigen::Array<double, Width, 1>;
  Row linear = Row::Zero();
  Row square = Row::Zero();

  void add(const Row& deviation) {
    linear += deviation;
    square += deviation.square();
  }
};

/// Fills the `window` rows from `pivot_row` on, for `Width` series from `column` on.
/// All these windows hold the pivot row, so each is a sum back from it plus a sum forward from it:
/// nothing is subtracted, and deviations from a member of the window cannot cancel badly.
template <int Width, bool Adjacent, class Statistic>
void fill_block(const PanelView& values, Index pivot_row, Index column, Index window,
                Sums<Width>* behind, const Statistic& statistic, PanelOutput& out) {
  using Row = typename Sums<Width>::Row;
  using Step = Eigen::InnerStride<Adjacent ? 1 : Eigen::Dynamic>;
  const double* source = values.data() + column * values.colStride();
  double* target = out.data() + column * out.colStride();
  const Index source_step = values.rowStride(), target_step = out.rowStride();
  const Step source_across(Adjacent ? 1 : values.colStride());
  const Step target_across(Adjacent ? 1 : out.colStride());
  const auto row = [&](Index t) -> Row {
    return Eigen::Map<const Row, 0, Step>(source + t * source_step, source_across);
  };

  const Row pivot = row(pivot_row);
  Sums<Width> sums;
  for (Index back = 0; back < window; ++back) {
    sums.add(row(pivot_row - back) - pivot);
    behind[window - 1 - back] = sums;
  }
  sums = {};
  const Index count = std::min(window, values.rows() - pivot_row);
  for (Index ahead = 0; ahead < count; ++ahead) {
    sums.add(row(pivot_row + ahead) - pivot);
    const Row result = statistic(pivot, Row(sums.linear + behind[ahead].linear),
                                 Row(sums.square + behind[ahead].square));
    Eigen::Map<Row, 0, Step>(target + (pivot_row + ahead) * target_step, target_across) = result;
  }
}

template <class Statistic>
void roll(const PanelView& values, Index window, const Statistic& statistic, PanelOutput& out) {
  const Index rows = values.rows(), columns = values.cols();
  out.topRows(std::min(window - 1, rows)).setConstant(kNan);
  if (window > rows) return;

  const Index grouped = columns - columns % kLanes;
  std::vector<Sums<kLanes>> wide(grouped > 0 ? window : 0);
  std::vector<Sums<1>> narrow(window);
  if (values.colStride() == 1 && out.colStride() == 1) {  // walk memory in its own order
    for (Index t = window - 1; t < rows; t += window)
      for (Index j = 0; j < grouped; j += kLanes)
        fill_block<kLanes, true>(values, t, j, window, wide.data(), statistic, out);
  } else {
    for (Index j = 0; j < grouped; j += kLanes)
      for (Index t = window - 1; t < rows; t += window)
        fill_block<kLanes, false>(values, t, j, window, wide.data(), statistic, out);
  }
  for (Index j = grouped; j < columns; ++j)
    for (Index t = window - 1; t < rows; t += window)
      fill_block<1, true>(values, t, j, window, narrow.data(), statistic, out);
}

}  // namespace

void rolling_std(const PanelView& values, Index window, double scale, PanelOutput out) {
  const double per_row = 1.0 / window, factor = scale / std::sqrt(window - 1.0);
  const auto deviation = [=](const auto&, const auto& linear, const auto& square) {
    return ((square - per_row * linear.square()).abs().sqrt() * factor).eval();
  };
  roll(values, window, deviation, out);
}

void rolling_mean(const PanelView& values, Index window, PanelOutput out) {
  const double per_row = 1.0 / window;
  const auto mean = [=](const auto& pivot, const auto& linear, const auto&) {
    return (pivot + per_row * linear).eval();
  };
  roll(values, window, mean, out);
}

void exponential_mean(const PanelView& values, double decay, PanelOutput out) {
  for (Index j = 0; j < values.cols(); ++j) {
    double total = 0, weight = 0;
    for (Index t = 0; t < values.rows(); ++t) {
      const double value = values(t, j);
      if (std::isnan(value)) {
        out(t, j) = kNan;
        continue;
      }
      total = decay * total + value;
      weight = decay * weight + 1;
      out(t, j) = total / weight;
    }
  }
}

}  // namespace volcore
