// The SVD on the GPU, from the eigenpairs of a Hermitian matrix of twice the order.
//
// For a square C = U S V^H, the matrix [0 C^H; C 0] has the eigenvalues S and -S, and those of S
// have the vectors [V; U]. Nothing is squared, so every value is right to rounding of the largest.
// Vectors i and j of either half are orthogonal only to eps s_max / (s_i + s_j). QR in the order of
// falling values repairs that, at any rank, and moves U S V^H by no more than rounding.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <vector>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/cuda/linalg/eigh.cuh>
#include <weft/kernels/cuda/linalg/qr.cuh>

namespace weft::detail {
namespace gpu {

/// Writes the lower triangles of the doubled matrices.
template <class T>
struct double_matrices {
  matrices<T> c;
  T* doubled;

  __device__ void operator()(int64_t at) const {
    const int64_t k = c.rows, i = at % (2 * k), j = at / (2 * k) % (2 * k);
    doubled[at] = i >= k && j < k ? c[at / (4 * k * k)][j * k + i - k] : T{0};
  }
};

/// Takes S, and U and conj(V) unless they are null, from the upper half of the eigenpairs.
template <class T>
struct halve_eigenpairs {
  matrices<T> vectors;
  const real_t<T>* values;
  real_t<T>* s;
  T* left;
  T* right;

  __device__ void operator()(int64_t at) const {
    const int64_t k = vectors.rows / 2, length = left == nullptr ? 1 : k;
    const int64_t i = at % length, pair = at / length;
    const int64_t source = 2 * k * (pair / k + 1) - 1 - pair % k;
    if (i == 0) s[pair] = values[source] > 0 ? values[source] : 0;
    if (left == nullptr) return;
    right[at] = conjugate_of(vectors.data[source * 2 * k + i]);
    left[at] = vectors.data[source * 2 * k + k + i];
  }
};

/// Square matrices `c` as `left diag(s) right^T`. Both factors are null if only `s` is wanted.
template <class T>
struct square_svd {
  static constexpr auto operation = "svd";
  matrices<T> c;
  real_t<T>* s;
  T* left;
  T* right;

  /// Keeps `c`, and leaves the factors to be made orthonormal. Lists the matrices that failed.
  std::vector<int64_t> by_doubling(libraries& with, T* room) const {
    using element = to_cuda_t<T>;
    const int64_t k = c.rows;
    const matrices<T> doubled{room, c.count, 2 * k, 2 * k};
    const spare<real_t<T>> values(operation, c.count * 2 * k);
    each_position(c.count * 4 * k * k, double_matrices<element>{in_kernel(c), in_kernel(room)});
    auto failed = diagonalise(operation, with, doubled, values.data(), left != nullptr);
    each_position(c.count * k * (left == nullptr ? 1 : k),
                  halve_eigenpairs<element>{in_kernel(doubled), values.data(), s, in_kernel(left),
                                            in_kernel(right)});
    return failed;
  }

  /// One matrix by QR iteration, which is slow and sturdy. Returns whether it converged.
  bool by_iteration(libraries& with, T* room, int64_t index) const {
    constexpr cudaDataType type = data_type<T>;
    const int64_t k = c.rows;
    const signed char job = left == nullptr ? 'N' : 'S';
    T* const own_left = left == nullptr ? left : left + index * k * k;
    const verdicts outcome(operation, 1);
    call_solver(operation, with, cusolverDnXgesvd_bufferSize, cusolverDnXgesvd,
                std::tuple(job, job, k, k, type, c[index], k, data_type<real_t<T>>, s + index * k,
                           type, own_left, k, type, room, k, type),
                outcome.of(0));
    if (left != nullptr) copy_matrices<T>({room, 1, k, k}, right + index * k * k, true);
    return outcome.failures().empty();
  }
};

/// Doubling takes the memory of 22 matrices, most of it cuSOLVER's workspace: here 25 GB of
/// doubles.
inline constexpr int64_t largest_doubled_order = 12'000;

}  // namespace gpu

template <class T>
struct svd_routine<device, T> {
  static unconverged run(matrices<T> a, real_t<T>* s, T* u, T* vh,
                         int64_t largest_doubled = gpu::largest_doubled_order) {
    constexpr auto operation = "svd";
    const int64_t k = std::min(a.rows, a.columns), length = std::max(a.rows, a.columns);
    const int64_t squares = a.count * k * k;
    const bool is_wide = a.rows < a.columns, is_square = k == length;
    gpu::libraries with(operation);

    // A or its transpose, whichever is tall, is Q R. Q replaces A, and R is decomposed.
    const gpu::spare<T> r(operation, is_square ? 0 : squares);
    if (!is_square) reduce_to_square(with, a, is_wide ? vh : u, r.data());

    const bool doubles = k <= largest_doubled;
    const gpu::spare<T> room(operation, (doubles || u != nullptr ? 4 : 0) * squares);
    const gpu::spare<T> halves(operation, u == nullptr ? 0 : 2 * squares);
    const gpu::square_svd<T> square{{is_square ? a.data : r.data(), a.count, k, k},
                                    s,
                                    halves.data(),
                                    u == nullptr ? u : halves.data() + squares};
    std::vector<int64_t> remaining;
    if (doubles) {
      remaining = square.by_doubling(with, room.data());
    } else {
      remaining.resize(static_cast<std::size_t>(a.count));
      std::iota(remaining.begin(), remaining.end(), 0);
    }
    for (const int64_t index : remaining) {
      if (!square.by_iteration(with, room.data(), index)) return index;
    }
    if (u == nullptr) return {};

    // QR's results are row-major, so these three are transposes.
    const matrices<T> left{room.data(), a.count, k, k}, right{left[a.count], a.count, k, k};
    const matrices<T> q{a.data, a.count, k, length};
    gpu::factor_qr<T>(operation, with, {halves.data(), 2 * a.count, k, k}, left.data,
                      right[a.count]);
    if (a.rows > a.columns) {
      gpu::multiply_dense(operation, with, {u, a.count, length, k}, CUBLAS_OP_T, q, CUBLAS_OP_T,
                          right);
      gpu::copy_matrices(left, vh, false);
      return {};
    }
    gpu::copy_matrices(left, u, true);
    if (is_square) {
      gpu::copy_matrices(right, vh, false);
    } else {
      gpu::multiply_dense(operation, with, {vh, a.count, k, length}, CUBLAS_OP_N, right,
                          CUBLAS_OP_N, q);
    }
    return {};
  }

 private:
  /// `long_factor` has the size of `a` and is still free, or is null if Q is not wanted.
  static void reduce_to_square(gpu::libraries& with, matrices<T> a, T* long_factor, T* r) {
    const bool is_wide = a.rows < a.columns, wants_q = long_factor != nullptr;
    const gpu::spare<T> own("svd", is_wide && !wants_q ? a.count * a.rows * a.columns : 0);
    const matrices<T> tall{wants_q   ? long_factor
                           : is_wide ? own.data()
                                     : a.data,
                           a.count, std::max(a.rows, a.columns), std::min(a.rows, a.columns)};
    if (tall.data != a.data) gpu::copy_matrices(a, tall.data, is_wide);
    gpu::factor_qr("svd", with, tall, wants_q ? a.data : nullptr, r);
  }
};

}  // namespace weft::detail
