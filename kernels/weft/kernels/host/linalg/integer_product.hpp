// Products of integer and `bool` matrices on the host.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/kernels/host/linalg/small_products.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/linalg/product_job.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail {
namespace cpu {

/// Computes the result in blocks. A panel of the left operand is packed on the stack, so the inner
/// loop runs down contiguous columns of a fixed length, whatever the strides.
template <class T>
struct integer_blocks {
  /// Compilers do not vectorise `bool`, and x86 cannot multiply bytes.
  using lane = std::conditional_t<std::same_as<T, bool>, std::uint8_t,
                                  std::conditional_t<sizeof(T) == 1, std::uint16_t, T>>;
  /// The sums of one column fill half of the 16-byte registers, and a panel half of the L1 cache.
  static constexpr int64_t rows = 128 / int64_t{sizeof(lane)};
  static constexpr int64_t depth = 128;
  static constexpr int64_t columns = 128;

  static WEFT_INLINE lane add_product(lane sum, lane x, lane y) {
    if constexpr (std::same_as<T, bool>) {
      return static_cast<lane>(sum | (x & y));
    } else {
      return math::add(sum, math::multiply(x, y));
    }
  }

  /// Writes the `height` x `width` elements from `at` on.
  static WEFT_HOST_LOOP void compute(const product_job<T>& job, const product_offsets& at,
                                     int64_t height, int64_t width) {
    const product_plan& plan = job.plan;
    lane sums[std::size_t{columns}][std::size_t{rows}];
    lane panel[std::size_t{depth}][std::size_t{rows}];
    for (int64_t column = 0; column < width; ++column) std::fill_n(sums[column], rows, lane{0});
    const int64_t down = plan.rows.strides[left_track];
    const int64_t left_step = plan.depth.strides[left_track];
    const int64_t right_step = plan.depth.strides[right_track];
    for (int64_t first = 0; first < plan.depth.extent; first += depth) {
      const int64_t length = plan.depth.extent - first < depth ? plan.depth.extent - first : depth;
      const T* const left = job.left + at.of[left_track] + first * left_step;
      for (int64_t k = 0; k < length; ++k) {
        for (int64_t row = 0; row < rows; ++row) panel[k][row] = 0;
        for (int64_t row = 0; row < height; ++row) {
          panel[k][row] = convert<lane>(left[k * left_step + row * down]);
        }
      }
      for (int64_t column = 0; column < width; ++column) {
        const T* const right =
            job.right + job.offsets_of(at, 0, column).of[right_track] + first * right_step;
        lane own[std::size_t{rows}];
        for (int64_t row = 0; row < rows; ++row) own[row] = sums[column][row];
        for (int64_t k = 0; k < length; ++k) {
          const auto y = convert<lane>(right[k * right_step]);
          WEFT_UNROLL(8)
          for (int64_t row = 0; row < rows; ++row)
            own[row] = add_product(own[row], panel[k][row], y);
        }
        for (int64_t row = 0; row < rows; ++row) sums[column][row] = own[row];
      }
    }
    for (int64_t column = 0; column < width; ++column) {
      for (int64_t row = 0; row < height; ++row) {
        job.finish(job.offsets_of(at, row, column).of[out_track], convert<T>(sums[column][row]));
      }
    }
  }
};

}  // namespace cpu

template <class T>
struct integer_product_routine<host, T> {
  static void run(const char* /*operation*/, product_job<T>& job) {
    using blocks = cpu::integer_blocks<T>;
    const product_plan& plan = job.plan;
    // A block with so few elements is nearly all padding.
    constexpr int64_t fewest_results = 16;
    if (cpu::is_small(plan) || plan.rows.extent * plan.columns.extent < fewest_results) {
      return cpu::multiply_small(job);
    }
    if (plan.rows.extent < std::min(blocks::rows, plan.columns.extent)) {
      job.plan.transpose();
      std::swap(job.left, job.right);
    }
    const int64_t down = divide_up(plan.rows.extent, blocks::rows);
    const int64_t across = divide_up(plan.columns.extent, blocks::columns);
    const auto compute = [&](int64_t first, int64_t last) {
      for (; first < last; ++first) {
        const int64_t row = first % down * blocks::rows;
        const int64_t column = first / down % across * blocks::columns;
        blocks::compute(job,
                        job.offsets_of(plan.batch.offsets_at(first / down / across), row, column),
                        std::min(blocks::rows, plan.rows.extent - row),
                        std::min(blocks::columns, plan.columns.extent - column));
      }
    };
    cpu::share(plan.batch.count() * down * across, cpu::product_weight(plan), compute);
  }
};

}  // namespace weft::detail
