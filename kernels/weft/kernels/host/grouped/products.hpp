// A table of matrix products on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <weft/kernels/grouped/jobs.hpp>
#include <weft/kernels/host/linalg/gemm.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail {
namespace cpu {

/// Each row of the result as a sum of the rows of the right factor, which are contiguous. It takes
/// `Width` columns at a time, and gives the first that it leaves.
template <int Width, class T>
WEFT_HOST_LOOP int64_t add_rows(const grouped::products_job<T>& job, const grouped::product& given,
                                int64_t first, int64_t last) {
  const grouped::product each = given;
  const T* const left = job.left + each.left;
  const T* const right = job.right + each.right;
  T* const out = job.out + each.out;
  for (; first + Width <= last; first += Width) {
    for (int64_t row = 0; row < each.rows; ++row) {
      plain_t<T> sums[std::size_t{Width}] = {};
      for (int64_t k = 0; k < each.depth; ++k) {
        const T* const line = right + k * each.right_depth + first;
        const plain_t<T> factor =
            detail::load_plain(left + row * each.left_row + k * each.left_depth);
        WEFT_UNROLL(32)
        for (int i = 0; i < Width; ++i) {
          sums[i] = math::add(sums[i], math::multiply(factor, detail::load_plain(line + i)));
        }
      }
      WEFT_UNROLL(32)
      for (int i = 0; i < Width; ++i) {
        detail::store_plain(out + row * each.columns + first + i, sums[i]);
      }
    }
  }
  return first;
}

/// The part of a product from one fraction of it to another.
template <class T>
void multiply_part(const char* operation, const grouped::products_job<T>& job,
                   float_multiplier<T> multiply, const grouped::product& each, double from,
                   double to) {
  const bool by_sums = each.is_thin() && each.rows <= each.columns && each.right_column == 1;
  const auto place = [&](double fraction) {
    const int64_t side = by_sums ? each.columns : each.rows;
    return std::llround(std::clamp(fraction, 0.0, 1.0) * static_cast<double>(side));
  };
  if (place(from) == place(to)) return;
  if (by_sums) {
    // The sums of this many columns fill four registers of AVX2.
    constexpr int width = 128 / sizeof(T);
    const int64_t rest = cpu::add_rows<width>(job, each, place(from), place(to));
    cpu::add_rows<1>(job, each, rest, place(to));
    return;
  }
  auto part = each.as_job(job.out, job.left, job.right, place(from), place(to));
  multiply(operation, part);
}

}  // namespace cpu

template <class T>
struct grouped::product_routine<host, T> {
  /// Each thread takes an equal share of the terms, which may begin and end inside a product.
  static void run(const char* operation, const products_job<T>& job, float_multiplier<T> multiply) {
    constexpr int64_t terms_an_element = 16;
    const auto weight = [](const product& each) {
      return each.rows * each.columns * (1 + each.depth / terms_an_element);
    };
    int64_t total = 0;
    for (int64_t row = 0; row < job.size.rows; ++row) total += weight(job.rows[row]);
    cpu::share(total, total, [&](int64_t first, int64_t last) {
      int64_t start = 0;
      for (const product* each = job.rows; start < last; start += weight(*each++)) {
        const auto fraction = [&](int64_t place) {
          return static_cast<double>(place - start) / static_cast<double>(weight(*each));
        };
        cpu::multiply_part(operation, job, multiply, *each, fraction(first), fraction(last));
      }
    });
  }
};

}  // namespace weft::detail
