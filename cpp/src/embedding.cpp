#include "volcore/embedding.hpp"

namespace volcore {

RowMatrix delay_embed(const VectorView& series, Index dimension, Index delay) {
  const Index rows = series.size() - (dimension - 1) * delay;
  return Eigen::Map<const RowMatrix, 0, Eigen::Stride<1, Eigen::Dynamic>>(series.data(), rows,
                                                                          dimension, {1, delay});
}

}  // namespace volcore
