// Householder QR of small matrices, each by one block of threads.
//
// cuSOLVER has no batched QR, and cuBLAS's does not form Q.
#pragma once

#include <algorithm>
#include <cstdint>

#include <cuda/std/complex>
#include <cuda/std/limits>

#include <weft/detail/plan/narrow.hpp>
#include <weft/kernels/cuda/driver.cuh>
#include <weft/kernels/cuda/linalg/solver_calls.cuh>
#include <weft/kernels/cuda/tuning.cuh>

namespace weft::detail::gpu::block_qr {

/// The threads of the team that works on a column. More waste time on shuffles in a batch of
/// small matrices, and fewer are slow on long columns.
inline constexpr int lanes = 16;
inline constexpr int most_threads = 1024;
inline constexpr int most_reflectors = 512;
/// A matrix that fits in this much shared memory is a fifth faster there.
inline constexpr int staging_bytes = 32 << 10;

/// The product of finite numbers: `operator*` also mends infinite ones, at twice the cost.
template <class T>
__device__ T times(T a, T b) {
  if constexpr (complex_number<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

__device__ inline unsigned team_mask() {
  return ~0U >> (warp_size - lanes) << (threadIdx.x % warp_size / lanes * lanes);
}

template <class T>
__device__ T team_sum(T x) {
  if constexpr (complex_number<T>) {
    return {team_sum(x.real()), team_sum(x.imag())};
  } else {
    for (int step = lanes / 2; step > 0; step /= 2) x += __shfl_xor_sync(team_mask(), x, step);
    return x;
  }
}

/// A column from its diagonal element down. One team works on it.
template <class T>
struct column {
  using real = real_t<T>;
  T* x;
  int length;

  template <class Visit>
  __device__ void below_head(const Visit& visit) const {
    for (int i = 1 + static_cast<int>(threadIdx.x) % lanes; i < length; i += lanes) visit(i);
  }

  __device__ void set_head(T value) const {
    __syncwarp(team_mask());
    if (threadIdx.x % lanes == 0) x[0] = value;
    __syncwarp(team_mask());
  }

  __device__ real tail_squares(real scale) const {
    real sum = 0;
    below_head([&](int i) { sum += ::cuda::std::norm(scale * x[i]); });
    return team_sum(sum);
  }

  /// Becomes R's diagonal element above the tail of `v`, as in LAPACK's `larfg`. Returns `tau`.
  __device__ T make_reflector() const {
    using limits = ::cuda::std::numeric_limits<real>;
    // Below this, squares have lost digits. What is left of a matrix of low rank gets there.
    constexpr real tiny = limits::min() / limits::epsilon();
    real scale = 1, tail = tail_squares(scale);
    if (tail + ::cuda::std::norm(x[0]) < tiny) tail = tail_squares(scale = 1 / tiny);
    const T head = scale * x[0];
    if (tail == 0 && ::cuda::std::imag(head) == 0) return T{0};
    const real beta = -::copysign(::sqrt(tail + ::cuda::std::norm(head)), ::cuda::std::real(head));
    const T pivot = head - beta;
    const T inverse = conjugate_of(pivot) * (1 / ::cuda::std::norm(pivot));
    below_head([&](int i) { x[i] = times(scale * x[i], inverse); });
    set_head(T{beta * (scale == 1 ? 1 : tiny)});
    return -pivot / beta;
  }

  /// Multiplies by `1 - tau v v^H`, where the head of `v` stands for 1.
  __device__ void reflect(const T* v, T tau) const {
    T dot{0};
    below_head([&](int i) { dot += times(conjugate_of(v[i]), x[i]); });
    const T head = x[0], weight = times(tau, head + team_sum(dot));
    below_head([&](int i) { x[i] -= times(weight, v[i]); });
    set_head(head - weight);
  }

  /// From a reflector to its own first column, times `sign`.
  __device__ void expand(T tau, real sign) const {
    below_head([&](int i) { x[i] = -sign * times(tau, x[i]); });
    set_head(sign * (T{1} - tau));
  }
};

/// Team `t` owns the columns `t`, `t + teams` and so on, so that a step needs one barrier.
template <class T>
__global__ void __launch_bounds__(most_threads) kernel(matrices<T> all, T* q, T* r) {
  constexpr int staged_elements = staging_bytes / sizeof(T);
  // Bytes, since a shared variable may not have a constructor.
  alignas(T) __shared__ unsigned char shared[(most_reflectors + staged_elements) * sizeof(T)];
  T* const tau = reinterpret_cast<T*>(shared);
  T* const staged = tau + most_reflectors;
  const int m = static_cast<int>(all.rows), n = static_cast<int>(all.columns), k = m < n ? m : n;
  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
  const int team = thread / lanes, teams = threads / lanes;
  for (int64_t index = blockIdx.x; index < all.count; index += gridDim.x) {
    T* const a = m * n <= staged_elements ? staged : all[index];
    __syncthreads();
    for (int at = thread; a == staged && at < m * n; at += threads) a[at] = all[index][at];
    __syncthreads();
    const auto from = [&](int row, int c) { return column<T>{a + c * m + row, m - row}; };
    for (int j = -1; j < k; ++j) {
      for (int c = team; c < n; c += teams) {
        if (c <= j) continue;
        if (j >= 0) from(j, c).reflect(from(j, j).x, conjugate_of(tau[j]));
        if (c != j + 1 || c >= k) continue;
        const T factor = from(c, c).make_reflector();
        if (thread % lanes == 0) tau[c] = factor;
      }
      __syncthreads();
    }

    for (int at = thread; at < k * n; at += threads) {
      const int i = at / n, c = at % n;
      r[index * k * n + at] = i > c ? T{0} : sign_of_real(a[i * m + i]) * a[c * m + i];
    }
    __syncthreads();
    if (q == nullptr) continue;

    for (int j = k - 1; j >= -1; --j) {
      for (int c = team; c < k; c += teams) {
        if (c <= j) continue;
        if (c == j + 1) {
          for (int i = thread % lanes; i < c; i += lanes) a[c * m + i] = T{0};
          from(c, c).expand(tau[c], sign_of_real(a[c * m + c]));
        }
        if (j >= 0) from(j, c).reflect(from(j, j).x, tau[j]);
      }
      __syncthreads();
    }
    for (int at = thread; at < m * k; at += threads) {
      q[index * m * k + at] = a[at % k * m + at / k];
    }
  }
}

template <class T>
void run(matrices<T> a, T* q, T* r) {
  constexpr int64_t most_blocks = 1 << 16;
  const auto teams = static_cast<int>(std::min<int64_t>(a.columns, most_threads / lanes));
  launch_kernel<kernel<T>>(std::min(a.count, most_blocks), teams * lanes, a, q, r);
}

}  // namespace weft::detail::gpu::block_qr
