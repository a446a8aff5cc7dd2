#include <array>
#include <cmath>

#include "volcore/context.hpp"

namespace volcore::context {
namespace {

using Bank = Eigen::Array<float, 16, 1>;
using Half = Eigen::Array<float, 8, 1>;

constexpr double kDecay = 0.999;     // of the long-run variance and of the likelihoods
constexpr float kTemper = 0.3f;      // days are not independent evidence
constexpr float kLargestShock = 50;  // in variances, so that one misprint is soon forgotten
constexpr Index kWarmUp = 20, kBatch = 8;
constexpr float kBatchDecay = 1 - kBatch * (1 - kDecay);

Bank twice(const Half& half) { return half.replicate<2, 1>(); }

/// The record of one filter's errors, in logs, over consecutive spans of `days`.
class Errors {
 public:
  explicit Errors(Index days) : days_(days), decay_(1 - days / 400.0f) {}

  /// Both are variances: of today, and as it was forecast yesterday.
  void read(double outcome, double forecast) {
    if (filled_ == 0) forecast_ = forecast;
    total_ += outcome;
    if (++filled_ < days_) return;
    const float error = std::log(static_cast<float>(0.02 + total_ / (days_ * forecast_)));
    sums_ = decay_ * sums_ + Eigen::Array3f(1, error, error * error);
    total_ = filled_ = 0;
  }

  /// A short record is shrunk toward the usual spread.
  float* write(float* out) const {
    const float count = sums_[0] + 3, mean = sums_[1] / count;
    *out++ = 3 * mean + 1;
    *out++ = 1.5f * std::log((sums_[2] + 1.5f) / count - mean * mean) + 1;
    return out;
  }

 private:
  Index days_, filled_ = 0;
  float decay_;
  double forecast_ = 0, total_ = 0;
  Eigen::Array3f sums_ = Eigen::Array3f::Zero();
};

/// Variances are held as multiples of the long-run variance, so that floats serve any units.
class Filters {
 public:
  void read(double change) {
    double square = change * change;
    if (++rows_ > kWarmUp && long_run_ > 1e-100) {
      if (square > kLargestShock * long_run_) [[unlikely]]
        square = std::min<double>(square, kLargestShock * (1 + next_[4]) * long_run_);
      for (Errors& errors : errors_) errors.read(square, next_[3] * long_run_);
      const float shock = square / long_run_;
      score(shock);
      next_ = (1 - persistence_) + (persistence_ - reaction_) * next_ +
              shock * (reaction_ - std::copysign(1.0f, float(change)) * reaction_ * asymmetry_);
    }
    count_ = kDecay * count_ + 1;
    long_run_ += (square - long_run_) * (1 / count_);
  }

  void write(double level, const Rows& horizons, float* summaries, float* variances) const {
    Bank weights = (kTemper * (losses_.minCoeff() - losses_)).exp();
    weights /= weights.sum();
    const float unit = level > 0 ? std::min(long_run_ / (level * level), 1e3) : 1;
    const auto log_of = [&](float variance) { return 0.75f * std::log(0.01f + unit * variance); };

    const Bank excess = weights * (next_ - 1) / (1 - persistence_);
    Bank before = Bank::Ones();
    for (Index run = 0, start = 0; run < horizons.size(); start = horizons[run++]) {
      const Bank after = (log_persistence_ * static_cast<float>(horizons[run])).exp();
      variances[run] = unit * (1 + (excess * (before - after)).sum() / (horizons[run] - start));
      before = after;
    }
    *summaries++ = log_of(1);
    *summaries++ = log_of((weights * next_).sum());
    *summaries++ = log_of(next_[0]);
    *summaries++ = log_of(next_[12]);
    *summaries++ = 20 * (weights * reaction_).sum() - 1.5f;
    *summaries++ = 2 * (weights * asymmetry_).sum() - 1;
    *summaries++ = (weights * (1 - persistence_).log()).sum() + 4;
    for (const Errors& errors : errors_) summaries = errors.write(summaries);
  }

 private:
  /// The loss of a Student-t with five degrees of freedom. Its logs are taken a batch at a time.
  void score(float shock) {
    variances_ *= next_.min(1e4f);
    tails_ *= (1 + shock / (3 * next_)).min(1e3f);
    if (rows_ % kBatch) return;
    losses_ = kBatchDecay * losses_ + 0.5f * variances_.log() + 3 * tails_.log();
    variances_ = tails_ = Bank::Ones();
  }

  const Bank reaction_ = twice({0.02f, 0.04f, 0.06f, 0.07f, 0.10f, 0.11f, 0.16f, 0.15f});
  const Bank persistence_ = twice({0.995f, 0.99f, 0.995f, 0.98f, 0.99f, 0.96f, 0.98f, 0.88f});
  const Bank log_persistence_ = persistence_.log();
  const Bank asymmetry_ = (Bank() << Half::Zero(), Half::Constant(0.85f)).finished();
  Bank next_ = Bank::Ones(), losses_ = Bank::Zero();
  Bank variances_ = Bank::Ones(), tails_ = Bank::Ones();  // products since the last batch
  std::array<Errors, 2> errors_{Errors(5), Errors(21)};
  double long_run_ = 0, count_ = 0;
  Index rows_ = 0;
};

}  // namespace

GarchOutlook describe_garch(const VectorView& returns, const Rows& origins,
                            const VectorView& levels, const Rows& horizons) {
  if (levels.size() != origins.size()) throw std::invalid_argument("each origin needs a level");
  GarchOutlook result{Table(origins.size(), kGarch), Table(origins.size(), horizons.size())};
  Filters filters;
  sweep(
      returns.size(), origins, [&](Index row) { filters.read(returns[row]); },
      [&](Index i) {
        filters.write(levels[i], horizons, result.summaries.row(i).data(),
                      result.variances.row(i).data());
      });
  return result;
}

}  // namespace volcore::context
