// Thomas's algorithm along the rows of a matrix, without pivoting: the peer of `solve_tridiagonal`.
#pragma once

#include <cstdint>

#include "peers/cpu_point_loops.hpp"

namespace bench::line_loops {

/// The diagonals of the system that is the same in every row.
inline constexpr double beside = -1, middle = 3;

point_loops::loops thomas(double* x, const double* lower, const double* diagonal,
                          const double* upper, const double* b, std::int64_t rows, std::int64_t n);

/// Eliminates once for all the rows.
point_loops::loops thomas_constant(double* x, const double* b, std::int64_t rows, std::int64_t n);

}  // namespace bench::line_loops
