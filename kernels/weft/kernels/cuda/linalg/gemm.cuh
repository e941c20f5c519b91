// Floating matrix products on the GPU, by cuBLAS.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/cuda/linalg/libraries.cuh>
#include <weft/kernels/cuda/linalg/small_products.cuh>
#include <weft/kernels/cuda/linalg/vendor_types.cuh>
#include <weft/kernels/linalg/product_job.hpp>
#include <weft/runtime/buffer.hpp>

namespace weft::detail {
namespace gpu {

/// An operand as cuBLAS takes it. A conjugated one must be row-major.
struct blas_operand {
  blas_operand(const matrix_strides& matrix, bool conjugated)
      : form(conjugated                 ? CUBLAS_OP_C
             : matrix.is_column_major() ? CUBLAS_OP_N
                                        : CUBLAS_OP_T),
        stored(form == CUBLAS_OP_N ? matrix : matrix.transposed()),
        leading(stored.leading_dimension()) {}

  cublasOperation_t form;
  matrix_strides stored;
  int64_t leading;
};

/// Lists the address of each matrix: those of the result, then those of each operand.
template <class T>
struct address_step {
  product_axes batch;
  const T* starts[product_tracks];
  const T** table;
  int64_t first;
  int64_t count;

  __device__ void operator()(int64_t index) const {
    const product_offsets at = batch.offsets_at(first + index);
    for (int track = 0; track < product_tracks; ++track) {
      table[track * count + index] = starts[track] + at.of[track];
    }
  }
};

template <class T>
void call_cublas(const char* operation, const product_job<T>& job) {
  const product_plan& plan = job.plan;
  const blas_operand a(plan.matrix(left_track), job.conjugates_left);
  const blas_operand b(plan.matrix(right_track), job.conjugates_right);
  const int64_t m = plan.rows.extent;
  const int64_t n = plan.columns.extent;
  const int64_t k = plan.depth.extent;
  const int64_t out_leading = plan.matrix(out_track).leading_dimension();
  const auto alpha = __builtin_bit_cast(vendor_t<T>, job.alpha);
  const auto beta = __builtin_bit_cast(vendor_t<T>, job.beta);
  const int64_t count = plan.batch.count();
  const int64_t* const steps = plan.batch.axes[0].strides;
  libraries held(operation);
  const cublasHandle_t handle = held.blas();

  if (count == 1 && n == 1 && !job.conjugates_right) {
    const auto gemv = for_type<T>(cublasSgemv_64, cublasDgemv_64, cublasCgemv_64, cublasZgemv_64);
    check(gemv(handle, a.form, a.stored.rows, a.stored.columns, &alpha, vendor(job.left), a.leading,
               vendor(job.right), k == 1 ? 1 : plan.depth.strides[right_track], &beta,
               vendor(job.out), 1),
          operation);
  } else if (count == 1) {
    const auto gemm = for_type<T>(cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64);
    check(gemm(handle, a.form, b.form, m, n, k, &alpha, vendor(job.left), a.leading,
               vendor(job.right), b.leading, &beta, vendor(job.out), out_leading),
          operation);
  } else if (plan.batch.rank == 1 && *std::min_element(steps, steps + product_tracks) >= 0) {
    const auto gemm = for_type<T>(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64,
                                  cublasCgemmStridedBatched_64, cublasZgemmStridedBatched_64);
    check(gemm(handle, a.form, b.form, m, n, k, &alpha, vendor(job.left), a.leading,
               steps[left_track], vendor(job.right), b.leading, steps[right_track], &beta,
               vendor(job.out), out_leading, steps[out_track], count),
          operation);
  } else {
    const auto gemm = for_type<T>(cublasSgemmBatched_64, cublasDgemmBatched_64,
                                  cublasCgemmBatched_64, cublasZgemmBatched_64);
    // This keeps the table to 24 MiB.
    const int64_t listed = std::min(count, int64_t{1} << 20);
    const auto table =
        allocate<std::uintptr_t, device>(operation, shape_t<1>{product_tracks * listed}, no_gpu);
    auto* const addresses = reinterpret_cast<vendor_t<T>**>(table.elements.data);
    for (int64_t first = 0; first < count; first += listed) {
      const int64_t part = std::min(listed, count - first);
      gpu::each_position(part, address_step<T>{plan.batch,
                                               {job.out, job.left, job.right},
                                               reinterpret_cast<const T**>(table.elements.data),
                                               first,
                                               part});
      check(gemm(handle, a.form, b.form, m, n, k, &alpha, addresses + left_track * part, a.leading,
                 addresses + right_track * part, b.leading, &beta, addresses + out_track * part,
                 out_leading, part),
            operation);
    }
  }
}

template <class T>
void multiply_by_cublas(const char* operation, product_job<T>& job) {
  // In CUDA 13.0 a sum of 2^31 - 1 terms took 8 ms, and a longer one did not end in 20 s.
  constexpr int64_t longest_sum = int64_t{1} << 30;
  product_axis& depth = job.plan.depth;
  for (int64_t remaining = depth.extent;; remaining -= longest_sum) {
    depth.extent = std::min(remaining, longest_sum);
    gpu::call_cublas(operation, job);
    if (remaining <= longest_sum) return;
    job.left += longest_sum * depth.strides[left_track];
    job.right += longest_sum * depth.strides[right_track];
    job.beta = convert<plain_t<T>>(1);
  }
}

/// Copies the elements on `track` to those on `out_track`, conjugated. They may be the same.
template <class T>
struct conjugating_step {
  product_axes elements;
  int track;
  const T* from;
  T* to;

  __device__ void operator()(int64_t position) const {
    const product_offsets at = elements.offsets_at(position);
    const int64_t source = track == left_track    ? at.of[left_track]
                           : track == right_track ? at.of[right_track]
                                                  : at.of[out_track];
    detail::store_plain(to + at.of[out_track], detail::load_plain(from + source, true));
  }
};

/// Calls `visit` on each axis along which `track` moves, in column-major order.
template <class Plan, class Visit>
void each_moving_axis(Plan& plan, int track, const Visit& visit) {
  const auto offer = [&](auto& axis) {
    if (axis.extent > 1 && axis.strides[track] != 0) visit(axis);
  };
  offer(plan.rows);
  offer(plan.depth);
  offer(plan.columns);
  std::for_each_n(plan.batch.axes, plan.batch.rank, offer);
}

inline product_axes moving_axes(const product_plan& plan, int track) {
  product_axes moving;
  each_moving_axis(plan, track,
                   [&](const product_axis& axis) { moving.axes[moving.rank++] = axis; });
  return moving;
}

/// Replaces the smaller operand with a column-major copy of its conjugate, and returns the owner.
template <class T>
allocation conjugate_an_operand(const char* operation, product_job<T>& job) {
  const bool is_left =
      moving_axes(job.plan, left_track).count() <= moving_axes(job.plan, right_track).count();
  const int track = is_left ? left_track : right_track;
  const T*& data = is_left ? job.left : job.right;
  bool& conjugates = is_left ? job.conjugates_left : job.conjugates_right;
  product_axes elements;
  int64_t count = 1;
  each_moving_axis(job.plan, track, [&](product_axis& axis) {
    product_axis& copied = elements.axes[elements.rank++] = axis;
    copied.strides[out_track] = axis.strides[track] = count;
    count *= axis.extent;
  });
  auto copy = allocate<T, device>(operation, shape_t<1>{count}, no_gpu);
  gpu::each_position(count, conjugating_step<T>{elements, track, data, copy.elements.data});
  data = copy.elements.data;
  conjugates = !conjugates;
  return std::move(copy.owner);
}

/// cuBLAS conjugates only what it also transposes. Where that does not serve, it computes the
/// conjugate of the result; and where neither does, one operand is copied.
template <class T>
void multiply_conjugates(const char* operation, product_job<T>& job) {
  const bool left_can = job.plan.matrix(left_track).is_row_major();
  const bool right_can = job.plan.matrix(right_track).is_row_major();
  allocation copy;
  if (job.conjugates_left != job.conjugates_right && !left_can && !right_can) {
    copy = gpu::conjugate_an_operand(operation, job);
  }
  if ((left_can || !job.conjugates_left) && (right_can || !job.conjugates_right)) {
    return gpu::multiply_by_cublas(operation, job);
  }
  job.conjugates_left = !job.conjugates_left;
  job.conjugates_right = !job.conjugates_right;
  job.alpha.im = -job.alpha.im;
  job.beta.im = -job.beta.im;
  const conjugating_step<T> in_place{moving_axes(job.plan, out_track), out_track, job.out, job.out};
  if (!job.equals(job.beta, 0)) gpu::each_position(in_place.elements.count(), in_place);
  gpu::multiply_by_cublas(operation, job);
  gpu::each_position(in_place.elements.count(), in_place);
}

}  // namespace gpu

template <class T>
struct gemm_routine<device, T> {
  static void run(const char* operation, product_job<T>& job) {
    if (gpu::is_small<T>(job.plan)) return gpu::multiply_small(job);
    if constexpr (complex_number<T>) {
      gpu::multiply_conjugates(operation, job);
    } else {
      gpu::multiply_by_cublas(operation, job);
    }
  }
};

}  // namespace weft::detail
