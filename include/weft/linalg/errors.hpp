// The exceptions of linear algebra.
#pragma once

#include <cstdint>

#include <weft/core/error.hpp>
#include <weft/core/shape.hpp>

namespace weft {

/// The base of the failures that depend on a matrix's elements.
struct linalg_error : error {
  using error::error;
};

/// A matrix that has no inverse.
struct singular_error : linalg_error {
  using linalg_error::linalg_error;
};

/// A matrix that is not positive definite.
struct indefinite_error : linalg_error {
  using linalg_error::linalg_error;
};

/// A NaN or an infinity in an operand.
struct non_finite_error : linalg_error {
  using linalg_error::linalg_error;
};

/// An iteration inside a factorisation that did not converge.
struct convergence_error : linalg_error {
  using linalg_error::linalg_error;
};

namespace detail {

/// Throws "`operation`: the matrix `what`", naming matrix `index` if `shape` is that of a batch.
template <class Error, class... Parts>
[[noreturn]] void fail_for_matrix(const char* operation, const shape_t<dyn>& shape, int64_t index,
                                  Parts... what) {
  if (shape.rank() <= 2) fail<Error>(operation, ": the matrix ", what...);
  shape_t<dyn> place(internal_t{}, operation, shape.rank() - 2);
  for (int axis = place.rank() - 1; axis >= 0; --axis) {
    place[axis] = index % shape[axis];
    index /= shape[axis];
  }
  fail<Error>(operation, ": matrix ", place, " of the batch ", what...);
}

/// Throws for a NaN or an infinity in a matrix, or in the right side of a system.
[[noreturn]] inline void fail_non_finite(const char* operation, const shape_t<dyn>& shape,
                                         int64_t index, bool is_side) {
  constexpr auto fault = "has a NaN or an infinity";
  if (is_side && shape.rank() <= 2) fail<non_finite_error>(operation, ": the right side ", fault);
  fail_for_matrix<non_finite_error>(operation, shape, index, is_side ? "of right sides " : "",
                                    fault);
}

}  // namespace detail
}  // namespace weft
