// Conjugate gradients for Poisson's equation, with no matrix and no scalar on the host.
#pragma once

#include <cstdint>

#include <weft/weft.hpp>

namespace example {

/// One point's step along the direction `p`, whose image is `ap`: the next solution, residual and
/// direction.
struct descent {
  WEFT_HD auto operator()(double x, double r, double p, double ap, double alpha,
                          double beta) const {
    const double next_r = r - alpha * ap;
    return weft::outputs{x + alpha * p, next_r, next_r + beta * p};
  }
};

/// Solves -laplacian(u) = 1 on the unit square, with u = 0 around n x n inner points.
///
/// The textbook's iteration sums twice, since it needs the next residual's square for `beta`. That
/// square is also `alpha^2 <Ap, Ap> - <r, r>`, so one pass can take all the sums (Meurant's form).
template <class Space>
class poisson {
 public:
  /// It stops once the residual's norm has fallen by the factor `tolerance`.
  poisson(std::int64_t n, double tolerance)
      : x_(weft::zeros<double, Space>({n, n})),
        r_(weft::full<double, Space>({n, n}, source(n))),
        padded_p_(weft::zeros<double, Space>({n + 2, n + 2 * margin})),
        rr_(weft::full<double, Space>({}, first_rr(n))),
        goal_(tolerance * tolerance * first_rr(n)) {
    shifted(padded_p_, 0, 0) = r_;
  }

  /// Two passes, which move 8 words a cell, and no wait. After convergence it changes neither the
  /// solution nor the count, so a loop need not look after each one.
  void step() {
    using weft::fuse, weft::store, weft::store_sum;
    const auto p = shifted(padded_p_, 0, 0);
    // Computing it in both passes is faster than storing it.
    const auto ap = 4 * p - shifted(padded_p_, -1, 0) - shifted(padded_p_, 1, 0) -
                    shifted(padded_p_, 0, -1) - shifted(padded_p_, 0, 1);
    fuse(store_sum(rr_, square(r_)), store_sum(pq_, p * ap), store_sum(qq_, square(ap)));

    const auto running = rr_ > goal_;
    const auto alpha = rr_ / pq_;
    fuse(store(alpha_, where(running, alpha, 0)),
         store(beta_, where(running, alpha * qq_ / pq_ - 1, 0)),
         store(iterations_, iterations_ + running));

    map(descent{}, x_, r_, p, ap, alpha_, beta_, into(x_, r_, shifted(next_p_, 0, 0)));
    swap(padded_p_, next_p_);
  }

  const weft::array<double, 2, Space>& solution() const { return x_; }

  /// Whether the last step found nothing left to do. It is lazy, so each use sees the latest step.
  auto has_converged() const { return rr_ <= goal_; }

  /// It waits for the device.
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

  auto shifted(field& padded, std::int64_t down, std::int64_t right) const {
    const std::int64_t n = x_.shape(0);
    return padded(weft::slice(1 + down, 1 + down + n),
                  weft::slice(margin + right, margin + right + n));
  }

  field x_, r_, padded_p_;
  field next_p_ = padded_p_;
  scalar rr_;
  scalar pq_, qq_, alpha_, beta_;
  weft::array<std::int64_t, 0, Space> iterations_ = weft::zeros_like<std::int64_t>(rr_);
  double goal_;
};

}  // namespace example
