// What linear algebra asks of a space: one routine for each job, on column-major matrices.
//
// A routine is called after every check, with the right GPU current, on at least one matrix with at
// least one element. Like `backend`, it has a form for the device only under nvcc.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>

#include <weft/core/element.hpp>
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

template <class Space, class T>
struct lu_routine : backend<Space> {};

template <class Space, class T>
struct triangular_routine : backend<Space> {};

template <class Space, class T>
struct cholesky_routine : backend<Space> {};

// The rest take finite m x n matrices `a`, of a size whose square neither overflows nor underflows,
// and may overwrite them. k is the smaller of m and n.

/// `void run(matrices<T> a, T* q, T* r)` writes the row-major m x k `q` and k x n `r`.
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
/// writes the values in any order and, unless that is null, right vectors of any length.
template <class Space, class T>
struct eig_routine : backend<Space> {};

}  // namespace weft::detail
