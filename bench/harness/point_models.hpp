// Four of the scientific models with a step as one point function, for both spaces.
#pragma once

#include "harness/model_states.hpp"
#include "harness/point_functions.hpp"

namespace bench::models::point {

template <class Space>
void hdiff_step(hdiff_state<Space>& state) {
  weft::map(hdiff_point{}, weft::window<2, 2, 0>(state.field, weft::boundary::valid),
            state.coefficient, weft::into(state.out));
}

/// Applies `function` to the `N` periodic fields of `now`, and writes those of `next`.
template <int N, class Fields>
void periodic_step(auto function, const Fields& now, Fields& next) {
  weft::map(function, weft::window<1>(weft::bundled<N>(now), weft::boundary::wrap),
            weft::into(weft::bundled<N>(next)));
}

/// `next` may be `now`.
template <class Systems>
void lorenz_step(const Systems& now, Systems& next) {
  weft::map(lorenz_point{}, weft::bundled<3>(now), weft::into(weft::bundled<3>(next)));
}

template <class Space>
class hdiff {
 public:
  explicit hdiff(int64_t n) : state_(n) {}

  void step() { hdiff_step(state_); }
  const auto& result() const { return state_.out; }

 private:
  hdiff_state<Space> state_;
};

/// Keeps the populations after a collision, so that a step reads neighbours and writes one point.
template <class Space>
class lbm {
 public:
  explicit lbm(int64_t n) : previous_(lbm_state<Space>(n)), f_(weft::empty_like(previous_)) {
    weft::map(lattice::collide{}, weft::bundled<directions>(previous_),
              weft::into(weft::bundled<directions>(f_)));
  }

  void step() {
    swap(f_, previous_);
    periodic_step<directions>(lattice::stream_and_collide{}, previous_, f_);
  }

  /// The populations before the last step's collision, where a step that collides first ends.
  auto result() const {
    auto streamed = weft::empty_like(f_);
    periodic_step<directions>(lattice::stream{}, previous_, streamed);
    return streamed;
  }

 private:
  static constexpr int directions = lattice::directions;
  weft::array<double, 3, Space> previous_, f_;
};

template <class Space>
class euler {
 public:
  explicit euler(int64_t n) : q_(euler_state<Space>(n)), next_(weft::empty_like(q_)) {}

  void step() {
    periodic_step<4>(euler_point{}, q_, next_);
    swap(q_, next_);
  }
  const auto& result() const { return q_; }

 private:
  weft::array<double, 3, Space> q_, next_;
};

template <class Space>
class lorenz {
 public:
  explicit lorenz(int64_t n) : s_(lorenz_state<Space>(n)) {}

  void step() { lorenz_step(s_, s_); }
  const auto& result() const { return s_; }

 private:
  weft::array<double, 2, Space> s_;
};

/// The same with all the steps in one call.
template <class Space>
class iterated_lorenz {
 public:
  explicit iterated_lorenz(int64_t n) : s_(lorenz_state<Space>(n)) {}

  void advance(int steps) { weft::iterate(steps, lorenz_point{}, weft::bundled<3>(s_)); }
  const auto& result() const { return s_; }

 private:
  weft::array<double, 2, Space> s_;
};

}  // namespace bench::models::point
