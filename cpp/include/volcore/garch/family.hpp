#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "volcore/lag_filter.hpp"
#include "volcore/minimise.hpp"

/// A GARCH model is a linear mean, a `Recursion` for the variance and a distribution of `Shocks`.
/// A new recursion or distribution is one file under src/garch/, which ends by enrolling it.
namespace volcore::garch {

using Array = Eigen::ArrayXd;
using ArrayView = Eigen::Map<const Array>;
using Names = std::vector<std::string>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The data as the members see it: residuals have a mean square near 1, and inputs a mean near 1.
struct Sample {
  Array residuals, squares;
  Matrix inputs;  ///< row t enters the variance of day t, so there is one row more than days
  double start_variance = 1;  ///< stands for every square and variance before the first day
  /// For a recursion that could run away on later data than it was fitted to.
  double largest_shock = kInfinity, least_variance = 0;

  Index days() const { return residuals.size(); }

  /// The most that a shock counts for in a recursion in logs. No day of the fit comes near it.
  double shock_limit() const { return std::max(1.25 * largest_shock, 10.0); }
};

/// The slopes of the negative log likelihood by each day's values.
struct Slopes {
  Sequence variance;  ///< through the day after the last, whose slope is zero
  Array residuals;    ///< empty where no mean is fitted
};

/// A part of a model with parameters of its own. The search moves a point within a box, and the
/// part turns that point into parameters that obey its constraints.
class Parametrised {
 public:
  virtual ~Parametrised() = default;

  virtual Names names() const = 0;
  virtual Box box() const = 0;
  /// The part of `box` in which forecasts from later data are safe.
  virtual Box tame_box() const { return box(); }
  virtual std::vector<SmallVector> starts() const = 0;
  virtual SmallVector parameters(const SmallVector& point) const { return point; }

  /// Turns a gradient by parameter into one by coordinate. By default it takes differences, which
  /// are exact if `parameters` is linear in each coordinate alone.
  virtual void to_point(const SmallVector& point, SmallVector& gradient) const;

  /// Whether it takes the size of a residual, which has no slope at zero.
  virtual bool has_corners() const { return false; }

  /// The parameters for a series whose moves are all of size 1.
  virtual SmallVector steady() const = 0;
};

/// How a model goes on once its data has ended. Its state y is σ^`power`, or ln σ² if that is 0:
///   y[t] = intercept + Σₖ carry[k] y[t−k] + rises[k] x⁺[t−k] + falls[k] x⁻[t−k],
/// for k from 1. x⁺ and x⁻ are the sizes of a rise and of a fall: of the residual to that power, or
/// of the shock z if it is 0. In logs y[t] also gains square·z[t−1]² and a normal `noise`.
struct Dynamics {
  double power = 2, intercept = 0;
  Array carry, rises, falls;
  double square = 0, noise = 0;

  Dynamics(double power, double intercept, Index lags)
      : power(power), intercept(intercept), carry(Array::Zero(lags)), rises(carry), falls(carry) {}
};

struct Orders {
  Index p = 1, q = 1;  ///< lags of the shock and of the variance
};

/// How hard the starts are tried before the best of them is finished.
struct Effort {
  int iterations = 60;
  double reach = kInfinity;  ///< a start is skipped if its log likelihood trails another's by more
  bool has_cusps = false;    ///< so that a mean on a corner has other optima close by
};

class Recursion : public Parametrised {
 public:
  Recursion(const Sample& sample, Orders orders)
      : sample_(sample),
        days_(sample.days()),
        inputs_(sample.inputs.cols()),
        p_(orders.p),
        q_(orders.q) {}

  /// Jumps leave more rival optima under `thin_tails`, which cannot pass them off as shocks.
  virtual Effort effort(bool /*thin_tails*/) const { return {}; }

  /// Called before the first `run`, and whenever the residuals have changed.
  virtual void read() {}

  /// The variance of each day, and of the day after the last. Given a fit's limits in the
  /// sample, no day's value depends on later rows or on earlier runs.
  virtual ArrayView run(const SmallVector& parameters) = 0;

  /// After `run`: takes the slopes by variance back through the recursion, which uses them up. It
  /// fills `gradient` and adds to the slopes by residual.
  virtual void pull(const SmallVector& parameters, Slopes& slopes, SmallVector& gradient) = 0;

  /// After `run`: each day's log density of whatever the model explains beside the returns. `pull`
  /// allows for it. Most models have none.
  virtual Array measurement(const SmallVector& /*parameters*/) const { return {}; }

  /// After `run`: whether an error in the first day's variance has shrunk by the last. If not, the
  /// model cannot be inverted, and its likelihood has spikes that mean nothing.
  virtual bool forgets_its_start(const SmallVector& /*parameters*/) { return true; }

  /// The same model, for variances that are `level` times as large, and inputs `sizes` times.
  virtual SmallVector rescaled(SmallVector parameters, double level, const Array& sizes) const = 0;

  /// Without the inputs' term.
  virtual Dynamics dynamics(const SmallVector& parameters) const = 0;

  /// After `run`: what outside inputs added to each day's state.
  virtual Array input_term(const SmallVector& /*parameters*/) const { return {}; }

 protected:
  bool is_first_order() const { return p_ == 1 && q_ <= 1; }

  const Sample& sample_;
  const Index days_, inputs_, p_, q_;
};

/// A distribution with mean 0 and variance 1.
class Shocks : public Parametrised {
 public:
  virtual Array log_density(const SmallVector& parameters, const Array& shocks) const = 0;

  /// The sample's negative log likelihood. It fills `slopes` and `gradient`.
  virtual double cost(const SmallVector& parameters, const Sample& sample,
                      const ArrayView& variance, Slopes& slopes, SmallVector& gradient) = 0;

  virtual bool is_symmetric() const { return true; }
  virtual bool has_all_moments() const { return true; }
};

/// The members of one kind, by name.
template <class Kind, class... Arguments>
class Roll {
 public:
  template <class Member>
  static bool enrol(const char* name) {
    const auto make = [](Arguments... arguments) -> std::unique_ptr<Kind> {
      return std::make_unique<Member>(arguments...);
    };
    return makers().emplace(name, make).second;
  }

  static std::unique_ptr<Kind> make(const std::string& name, Arguments... arguments) {
    return makers().at(name)(arguments...);
  }

 private:
  static auto& makers() {
    static std::map<std::string, std::unique_ptr<Kind> (*)(Arguments...)> makers;
    return makers;
  }
};

using Recursions = Roll<Recursion, const Sample&, Orders>;
using Distributions = Roll<Shocks>;

}  // namespace volcore::garch
