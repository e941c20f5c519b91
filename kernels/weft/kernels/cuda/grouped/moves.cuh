// A table of strided copies on the GPU, in one launch: a warp for each piece.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/grouped/jobs.hpp>

namespace weft::detail {
namespace gpu {

template <class T>
struct move_step {
  /// The loads that a thread has under way at once.
  static constexpr int items = 4;

  grouped::move_job<T> job;

  /// `Index` holds the count of `row`: 32-bit division is several times as fast.
  template <class Index>
  __device__ void copy(const grouped::move& row, int64_t first, int64_t last) const {
    for (; first < last; first += items * warp_size) {
      Index rest[items];
      int64_t from[items], to[items], factor[items];
#pragma unroll
      for (int item = 0; item < items; ++item) {
        rest[item] = static_cast<Index>(::min(first + item * warp_size, last - 1));
        from[item] = row.from, to[item] = row.to, factor[item] = row.factor;
      }
      for (int axis = 0; axis < row.rank; ++axis) {
        const grouped::move_axis along = job.axes[row.first_axis + axis];
        const auto extent = static_cast<Index>(along.extent);
#pragma unroll
        for (int item = 0; item < items; ++item) {
          const Index outer = axis + 1 < row.rank ? rest[item] / extent : 0;
          const auto index = static_cast<int64_t>(rest[item] - outer * extent);
          from[item] += index * along.from;
          to[item] += index * along.to;
          factor[item] += index * along.factor;
          rest[item] = outer;
        }
      }
      plain_t<T> values[items];
#pragma unroll
      for (int item = 0; item < items; ++item) {
        values[item] = job.value(from[item], factor[item], row.negates);
      }
#pragma unroll
      for (int item = 0; item < items; ++item) {
        if (first + item * warp_size < last) detail::store_plain(job.to + to[item], values[item]);
      }
    }
  }

  __device__ void operator()(int64_t position) const {
    const int64_t piece = position / warp_size;
    const grouped::move row = grouped::row_of(job.rows, job.size.rows, piece);
    const int64_t start = (piece - row.first_piece) * grouped::move::piece;
    const int64_t first = start + position % warp_size;
    const int64_t last = ::min(start + grouped::move::piece, row.count);
    if (row.count <= UINT32_MAX) {
      copy<std::uint32_t>(row, first, last);
    } else {
      copy<std::uint64_t>(row, first, last);
    }
  }
};

}  // namespace gpu

template <class T>
struct grouped::move_routine<device, T> {
  static void run(const move_job<T>& job) {
    gpu::each_position(job.size.pieces * warp_size, gpu::move_step<T>{job});
  }
};

}  // namespace weft::detail
