// The sums along one axis that both programs time.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "harness/harness.hpp"

namespace bench {

/// A row-major array as three axes, of which the middle one is summed.
struct sum_layout {
  std::int64_t before = 1, terms = 1, after = 1;

  std::int64_t results() const { return before * after; }
};

inline sum_layout layout_of(std::initializer_list<std::int64_t> extents, int axis) {
  sum_layout layout;
  for (int at = 0; const std::int64_t extent : extents) {
    (at < axis ? layout.before : at == axis ? layout.terms : layout.after) *= extent;
    ++at;
  }
  return layout;
}

/// Either axis of `Long` by 8 and of 8 by `Long`, and the middle of a cube, in both precisions.
/// `Row<T, axis, extents...>::run` measures one.
template <template <class, int, std::int64_t...> class Row, std::int64_t Long, std::int64_t Cube>
std::vector<row> axis_sum_rows() {
  constexpr std::int64_t few = 8;
  return {{"tall0_f32", Row<float, 0, Long, few>::run},
          {"tall1_f32", Row<float, 1, Long, few>::run},
          {"wide0_f32", Row<float, 0, few, Long>::run},
          {"wide1_f32", Row<float, 1, few, Long>::run},
          {"middle_f32", Row<float, 1, Cube, Cube, Cube>::run},
          {"tall0_f64", Row<double, 0, Long, few>::run},
          {"tall1_f64", Row<double, 1, Long, few>::run},
          {"wide0_f64", Row<double, 0, few, Long>::run},
          {"wide1_f64", Row<double, 1, few, Long>::run},
          {"middle_f64", Row<double, 1, Cube, Cube, Cube>::run}};
}

}  // namespace bench
