// What linear algebra asks of a space: one routine for each job, on column-major matrices.
//
// A routine is called after every check, with the right GPU current, on at least one matrix with at
// least one element. Like `backend`, it has a form for the device only under nvcc.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>

#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/kernels/backend.hpp>

namespace weft::detail {

/// Dense column-major matrices, one after another. Row-major ones are their transposes.
template <class T>
struct matrices {
  T* data;
  int64_t count;
  int64_t rows;
  int64_t columns;

  WEFT_HD T* operator[](int64_t index) const { return data + index * rows * columns; }
};

/// The first matrix on which an iteration did not converge.
using unconverged = std::optional<int64_t>;

template <class Space, class T>
struct gemm_routine : backend<Space> {};

/// Which of an operand's matrices goes with each matrix of a batch to which it is broadcast.
struct batch_map {
  shape_t<dyn> extents;
  shape_t<dyn> strides;

  WEFT_HD int64_t operator()(int64_t index) const {
    int64_t own = 0;
    for (int axis = extents.rank() - 1; axis >= 0; --axis) {
      own += index % extents[axis] * strides[axis];
      index /= extents[axis];
    }
    return own;
  }
};

/// One triangle of each of some square matrices.
template <class T>
struct triangles {
  matrices<const T> stored;
  bool is_lower;
  bool has_unit_diagonal;
  /// The triangle is then that of the transposes of `stored`.
  bool is_row_major;
};

// The next three neither wait nor check: they take any elements, and `operation` is for messages.

/// `void run(const char* operation, matrices<T> a, int64_t* swaps, bool may_stop)` is LAPACK's
/// `getrf` on each m x n matrix, with min(m, n) swaps each, counted from 1. If `may_stop`, what
/// follows a zero pivot may be anything.
template <class Space, class T>
struct lu_routine : backend<Space> {};

/// `void run(const char* operation, const triangles<T>& t, const batch_map& which, matrices<T> x)`
/// divides each row-major matrix `i` of `x` from the left by triangle `which(i)`.
template <class Space, class T>
struct triangular_routine : backend<Space> {};

/// `void run(const char* operation, matrices<T> a)` turns each row-major lower triangle into its
/// factor, and may spoil the other. Where it fails it leaves a zero or a NaN on the diagonal.
template <class Space, class T>
struct cholesky_routine : backend<Space> {};

// The rest take finite m x n matrices `a`, of a size whose square neither overflows nor underflows,
// and may overwrite them. k is the smaller of m and n.

/// `void run(matrices<T> a, T* q, T* r)` writes the row-major m x k `q` and k x n `r`.
/// The diagonal of `r` is real, with signs of the routine's choice: on the device none is negative.
template <class Space, class T>
struct qr_routine : backend<Space> {};

/// `unconverged run(matrices<T> a, real_t<T>* s, T* u, T* vh)` writes k falling singular values
/// and, unless both are null, the m x k `u` and k x n `vh`. They are orthonormal at any rank.
template <class Space, class T>
struct svd_routine : backend<Space> {};

/// `unconverged run(matrices<T> a, real_t<T>* values, bool with_vectors)` reads the lower triangle
/// of Hermitian matrices, writes rising values, and leaves the vectors in `a`.
template <class Space, class T>
struct eigh_routine : backend<Space> {};

/// `unconverged run(matrices<T> a, C* values, C* vectors)`, where `C` is `std::complex<real_t<T>>`,
/// writes the values in any order and, unless that is null, right vectors of any length but 0.
/// All are finite. For a real `T`, complex values and their vectors come in exact conjugate pairs.
template <class Space, class T>
struct eig_routine : backend<Space> {};

}  // namespace weft::detail
