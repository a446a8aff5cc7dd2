#pragma once

#include <Eigen/Core>

namespace volcore {

using Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using VectorView = Eigen::Ref<const Vector>;
using RowMatrixView = Eigen::Ref<const RowMatrix>;

/// Doubles in one vector register at this build's instruction level.
inline constexpr int kLanes =
    EIGEN_MAX_STATIC_ALIGN_BYTES >= 16 ? EIGEN_MAX_STATIC_ALIGN_BYTES / 8 : 2;
using Lanes = Eigen::Array<double, kLanes, 1>;

}  // namespace volcore
