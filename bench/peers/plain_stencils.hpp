// The stencils of the window rows without weft, for the plain kernels and loops of both spaces.
// Each takes `u`, where `u(i, j, k)` is the element at those offsets from the point.
#pragma once

#include <weft/core/config.hpp>

namespace bench::plain {

/// The six elements at distance `r` along an axis.
WEFT_HD WEFT_INLINE auto axial(const auto& u, int r) {
  return u(-r, 0, 0) + u(r, 0, 0) + u(0, -r, 0) + u(0, r, 0) + u(0, 0, -r) + u(0, 0, r);
}

struct seven {
  static constexpr int radius = 1;

  static WEFT_HD WEFT_INLINE auto at(const auto& u) {
    using real = decltype(u(0, 0, 0));
    return real(0.4) * u(0, 0, 0) + real(0.1) * axial(u, 1);
  }
};

struct box {
  static constexpr int radius = 1;

  static WEFT_HD WEFT_INLINE auto at(const auto& u) {
    using real = decltype(u(0, 0, 0));
    const real edges = u(-1, -1, 0) + u(-1, 1, 0) + u(1, -1, 0) + u(1, 1, 0) + u(-1, 0, -1) +
                       u(-1, 0, 1) + u(1, 0, -1) + u(1, 0, 1) + u(0, -1, -1) + u(0, -1, 1) +
                       u(0, 1, -1) + u(0, 1, 1);
    const real corners = u(-1, -1, -1) + u(-1, -1, 1) + u(-1, 1, -1) + u(-1, 1, 1) + u(1, -1, -1) +
                         u(1, -1, 1) + u(1, 1, -1) + u(1, 1, 1);
    return real(0.2) * u(0, 0, 0) + real(0.06) * axial(u, 1) + real(0.03) * edges +
           real(0.01) * corners;
  }
};

struct star {
  static constexpr int radius = 4;

  static WEFT_HD WEFT_INLINE auto at(const auto& u) {
    using real = decltype(u(0, 0, 0));
    return real(-205.0 / 24) * u(0, 0, 0) + real(8.0 / 5) * axial(u, 1) -
           real(1.0 / 5) * axial(u, 2) + real(8.0 / 315) * axial(u, 3) -
           real(1.0 / 560) * axial(u, 4);
  }
};

/// The side of a stencil's result on a cube of side `Side`.
template <class Stencil, bool Periodic, int Side>
inline constexpr int result_side = Periodic ? Side : Side - 2 * Stencil::radius;

/// The neighbours of the point (`i`, `j`, `k`) of a cube.
template <class T, bool Periodic, int Side>
struct neighbours {
  const T* cube;
  int i, j, k;

  static WEFT_HD WEFT_INLINE int moved(int index, int by) {
    return Periodic && by != 0 ? static_cast<int>(static_cast<unsigned>(index + by + Side) % Side)
                               : index + by;
  }

  WEFT_HD WEFT_INLINE T operator()(int di, int dj, int dk) const {
    return cube[(moved(i, di) * Side + moved(j, dj)) * Side + moved(k, dk)];
  }
};

/// The element at a flat index of a stencil's result.
template <class Stencil, class T, bool Periodic, int Side>
struct element {
  const T* cube;

  WEFT_HD T operator()(unsigned at) const {
    constexpr unsigned n = result_side<Stencil, Periodic, Side>;
    constexpr int rim = Periodic ? 0 : Stencil::radius;
    return Stencil::at(neighbours<T, Periodic, Side>{cube, static_cast<int>(at / (n * n)) + rim,
                                                     static_cast<int>(at / n % n) + rim,
                                                     static_cast<int>(at % n) + rim});
  }
};

}  // namespace bench::plain
