#pragma once

#include "volcore/garch/family.hpp"

namespace volcore::garch {

inline constexpr int kMaxInputs = 8, kMaxMeanLags = 10;

struct Specification {
  std::string recursion, distribution;
  Orders orders;
  Index mean_terms = 0;  ///< a constant, then lags. The days that lack a lag only serve as lags
  /// The start-up variance is the mean of all the squared residuals. Otherwise it is that of the
  /// first 75 of least squares, with weights that shrink by 0.94 a day.
  bool starts_from_mean = false;
  bool only_tame = false;  ///< search only each part's `tame_box`
};

/// What a training span sets beside the parameters. The first two are the model's units.
struct Footing {
  double level = 1;  ///< the mean squared residual of least squares
  Array input_means;
  double start_variance = 1, largest_shock = kInfinity, least_variance = 0;
};

/// Inputs have a row for each return, are known at its close, and are variances in any units.
struct Data {
  VectorView returns;
  RowMatrixView inputs;
};

/// One model's negative log likelihood on one series, in the footing's units. The parameters are
/// the mean's, the recursion's, a weight for each outside input, and the distribution's.
class Likelihood {
 public:
  Likelihood(const Specification& specification, const Footing& footing, const Data& data);
  Likelihood(const Likelihood&) = delete;

  /// Without the inputs' names, which belong just before the distribution's.
  std::pair<Names, Names> names() const;
  Box box(bool tame) const;
  std::vector<SmallVector> starts(const SmallVector& mean) const;
  SmallVector steady() const;
  SmallVector parameters(const SmallVector& point) const;

  /// Parameters in the data's own units, and back.
  SmallVector to_data_units(const SmallVector& parameters) const;
  SmallVector from_data_units(const SmallVector& parameters) const;

  /// The objective of the search.
  double operator()(const SmallVector& point, SmallVector& gradient);

  /// Sets the residuals, and gives the variance of each day and of the day after the last.
  ArrayView run(const SmallVector& parameters);

  bool forgets_its_start(const SmallVector& parameters) {
    run(parameters);
    return recursion_->forgets_its_start(of_recursion(parameters));
  }

  /// Each day's log likelihood: of its return, and of whatever else the model explains.
  std::pair<Array, Array> by_day(const SmallVector& parameters);

  /// The count of the mean's terms if it meets a corner wherever a residual is zero, or else 0.
  Index cornered_terms() const {
    return recursion_->has_corners() || shocks_->has_corners() ? means_ : 0;
  }

  const Sample& sample() const { return sample_; }
  const Recursion& recursion() const { return *recursion_; }
  const Shocks& shocks() const { return *shocks_; }
  SmallVector of_recursion(const SmallVector& all) const { return all.segment(means_, own_); }
  SmallVector of_shocks(const SmallVector& all) const {
    return all.tail(all.size() - means_ - own_);
  }

 private:
  void set_mean(const SmallVector& all);
  double slope_by_start(const SmallVector& own, const SmallVector& shape);
  SmallVector rescaled(SmallVector parameters, double level, const Array& sizes) const;

  Footing footing_;
  bool starts_from_mean_;
  Index means_, own_;
  Array returns_;  // with the lags before the first day; empty where no mean is fitted
  Sample sample_;
  Slopes slopes_;
  std::unique_ptr<Recursion> recursion_;
  std::unique_ptr<Shocks> shocks_;
};

}  // namespace volcore::garch
