#pragma once

#include "volcore/types.hpp"

namespace volcore {

/// Row r is (x[r], x[r + delay], …), `dimension` values with the newest last.
/// `series` must hold more than (dimension − 1) · delay values.
RowMatrix delay_embed(const VectorView& series, Index dimension, Index delay);

}  // namespace volcore
