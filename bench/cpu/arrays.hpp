// The arrays that the CPU rows are made of.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include <weft/weft.hpp>

#include "cpu/measure.hpp"

namespace bench {

constexpr int64_t length = 1 << 24, side = 4096;

/// The elements of an array, with a complex number as two reals.
template <class T, int Rank>
auto reals(weft::array<T, Rank>& a) {
  using real = decltype(std::real(T{}));
  return std::span(reinterpret_cast<real*>(a.data()),
                   static_cast<std::size_t>(a.size()) * sizeof(T) / sizeof(real));
}

template <class T, class... Extents>
auto random(Extents... extents) {
  auto result = weft::empty<T>({extents...});
  randomise(reals(result));
  return result;
}

/// The rows that reduce.
std::vector<row> sum_rows();

/// The rows of awkward shapes and stencils.
std::vector<row> awkward_rows();

/// The rows of scatters and gathers.
std::vector<row> particle_rows();

/// The rows of point functions.
std::vector<row> point_rows();

/// The rows of tridiagonal solves.
std::vector<row> line_rows();

/// The rows of `iterate`.
std::vector<row> time_step_rows();

}  // namespace bench
