// Conjugate gradients for Poisson's equation, with no matrix and no scalar on the host.
#pragma once

#include <cstdint>

#include <weft/weft.hpp>

namespace example {

/// Solves -laplacian(u) = 1 on the unit square, with u = 0 around n x n inner points.
template <class Space>
class poisson {
 public:
  /// It stops once the residual's norm has fallen by the factor `tolerance`.
  poisson(std::int64_t n, double tolerance)
      : x_(weft::zeros<double, Space>({n, n})),
        r_(weft::full<double, Space>({n, n}, source(n))),
        padded_p_(weft::zeros<double, Space>({n + 2, n + 2 * margin})),
        rr_(weft::full<double, Space>({}, first_rr(n))),
        goal_(tolerance * tolerance * first_rr(n)) {}

  /// Three passes, which move 9 words a cell, and no wait. After convergence it changes neither the
  /// solution nor the count, so the host need not look after each one.
  void step() {
    using weft::fuse, weft::store, weft::store_sum;
    // Lazy, so each use sees the latest residual.
    const auto running = rr_ > goal_;
    auto p = shifted_p(0, 0);
    p = r_ + where(running, rr_ / previous_rr_, 0) * p;

    // Computing it twice is faster than storing it.
    const auto ap = 4 * p - shifted_p(-1, 0) - shifted_p(1, 0) - shifted_p(0, -1) - shifted_p(0, 1);
    sum(p * ap, weft::into(pq_));
    fuse(store(alpha_, where(running, rr_ / pq_, 0)), store(previous_rr_, rr_),
         store(iterations_, iterations_ + running));

    const auto next_r = r_ - alpha_ * ap;
    fuse(store(x_, x_ + alpha_ * p), store(r_, next_r), store_sum(rr_, square(next_r)));
  }

  const weft::array<double, 2, Space>& solution() const { return x_; }

  // These two wait for the device.
  bool is_running() const { return item(rr_) > goal_; }
  std::int64_t iterations() const { return item(iterations_); }

 private:
  using field = weft::array<double, 2, Space>;
  using scalar = weft::array<double, 0, Space>;

  /// The columns of zeros on each side of p. The stencil needs one; these keep its rows aligned.
  static constexpr std::int64_t margin = 16;

  /// The right-hand side: the square of the spacing.
  static double source(std::int64_t n) { return 1 / static_cast<double>((n + 1) * (n + 1)); }
  static double first_rr(std::int64_t n) {
    return static_cast<double>(n * n) * source(n) * source(n);
  }

  auto shifted_p(std::int64_t down, std::int64_t right) {
    const std::int64_t n = x_.shape(0);
    return padded_p_(weft::slice(1 + down, 1 + down + n),
                     weft::slice(margin + right, margin + right + n));
  }

  field x_, r_, padded_p_;
  scalar rr_;
  scalar previous_rr_ = rr_;
  scalar pq_ = weft::zeros_like(rr_);
  scalar alpha_ = weft::zeros_like(rr_);
  weft::array<std::int64_t, 0, Space> iterations_ = weft::zeros_like<std::int64_t>(rr_);
  double goal_;
};

}  // namespace example
