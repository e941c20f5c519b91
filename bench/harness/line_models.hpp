// The scientific model whose step is a tridiagonal solve, for both spaces.
#pragma once

#include <weft/linalg/tridiagonal.hpp>

#include "harness/model_states.hpp"

namespace bench::models::line {

/// The vertical advection of a weather model: a system in each column, along the fastest axis.
template <class Space>
class vadv {
 public:
  explicit vadv(int64_t n)
      : tendency_(noisy<Space>({n, n, 5 * n / 8}, 1)),
        stage_(noisy<Space>({n, n, 5 * n / 8}, 2)),
        wind_(noisy<Space>({n + 1, n, 5 * n / 8}, 3, 0, 0.05)),
        u_(noisy<Space>({n, n, 5 * n / 8}, 4)),
        forcing_(noisy<Space>({n, n, 5 * n / 8}, 5)) {}

  void step() {
    using weft::_;
    using weft::slice;
    constexpr double rate = 0.15;
    const int64_t levels = u_.shape(2);
    const auto level = weft::arange(levels);
    const auto wind = 0.125 * (wind_(slice(1, _)) + wind_(slice(_, -1)));
    // The end levels each lack a neighbour.
    const auto below = where(level > 0, -wind, 0);
    const auto above = where(level < levels - 1, roll(wind, -1, 2), 0);
    const auto right = rate * u_ + forcing_ + tendency_ - below * (roll(stage_, 1, 2) - stage_) -
                       above * (roll(stage_, -1, 2) - stage_);
    solve_tridiagonal(below, rate - below - above, above, right, weft::into(tendency_));
    tendency_ = rate * (tendency_ - u_);
  }
  const auto& result() const { return tendency_; }

 private:
  weft::array<double, 3, Space> tendency_, stage_, wind_, u_, forcing_;
};

}  // namespace bench::models::line
