#pragma once

#include "volcore/types.hpp"

namespace volcore {

/// A model's past errors, as they stand at each of a run of origins. It starts as `opening`, which
/// is sorted and finite. At each origin it gains one value and loses one; NaN means none.
struct Record {
  VectorView opening, entering, leaving;
};

/// For each origin: the record's size, its median, and the errors at which a new one falls below
/// and above with chance `share`, where errors overlap by `run` on each side. They are the extremes
/// if the record is too short to reach that far.
RowMatrix record_quantiles(const Record& record, double share, double run);

/// For each origin: the record's size, and its root mean square with no value counted for more than
/// `cap` times the mean absolute one.
RowMatrix record_spreads(const Record& record, double cap);

/// A mixture of a record, each of whose shocks counts for `own_weight`, with a fixed shape that
/// counts for `shape_weight` in all. `shape` holds its lowest points, rising, of `point_weight`
/// each.
struct Mixture {
  double own_weight, shape_weight, point_weight;
  VectorView shape;
};

/// For each origin: the least and the mean loss over the mixture's lowest `share`, with the shape
/// times that origin's `scales`. A shock z loses (1 − exp(c·z)) / c, where c is the origin's
/// `curvatures`, and counts for no more than `furthest` times the last one.
RowMatrix tail_losses(const Record& record, const Mixture& mixture, double share, double furthest,
                      const VectorView& scales, const VectorView& curvatures);

}  // namespace volcore
