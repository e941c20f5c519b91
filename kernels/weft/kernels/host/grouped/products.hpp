// A table of matrix products on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <weft/kernels/grouped/jobs.hpp>
#include <weft/kernels/host/linalg/gemm.hpp>
#include <weft/kernels/host/loop_hints.hpp>
#include <weft/kernels/host/threads.hpp>

namespace weft::detail {
namespace cpu {

/// Each row of the result as a sum of the rows of the right factor, which are contiguous.
template <class T>
WEFT_HOST_LOOP void add_rows(const grouped::products_job<T>& job, const grouped::product& given,
                             int64_t first, int64_t last) {
  // The right factor's share of a stretch stays in the first cache.
  constexpr int64_t stretch = 2048 / sizeof(T);
  const grouped::product each = given;
  for (; first < last; first += stretch) {
    const int64_t length = std::min(stretch, last - first);
    for (int64_t row = 0; row < each.rows; ++row) {
      T* __restrict const out = job.out + each.out + row * each.columns + first;
      for (int64_t k = 0; k < each.depth; ++k) {
        const T* __restrict const line = job.right + each.right + k * each.right_depth + first;
        const plain_t<T> factor =
            detail::load_plain(job.left + each.left + row * each.left_row + k * each.left_depth);
        for (int64_t i = 0; i < length; ++i) {
          const plain_t<T> term = math::multiply(factor, detail::load_plain(line + i));
          detail::store_plain(out + i, k == 0 ? term : math::add(detail::load_plain(out + i), term));
        }
      }
    }
  }
}

/// The part of a product from one fraction of it to another.
template <class T>
void multiply_part(const char* operation, const grouped::products_job<T>& job,
                   const grouped::product& each, double from, double to) {
  const bool by_sums = each.is_thin() && each.rows <= each.columns && each.right_column == 1;
  const auto place = [&](double fraction) {
    const int64_t side = by_sums ? each.columns : each.rows;
    return std::llround(std::clamp(fraction, 0.0, 1.0) * static_cast<double>(side));
  };
  if (place(from) == place(to)) return;
  if (by_sums) return cpu::add_rows(job, each, place(from), place(to));
  auto part = each.as_job(job.out, job.left, job.right, place(from), place(to));
  gemm_routine<host, T>::run(operation, part);
}

}  // namespace cpu

template <class T>
struct grouped::product_routine<host, T> {
  /// Each thread takes an equal share of the terms, which may begin and end inside a product.
  static void run(const char* operation, const products_job<T>& job) {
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
        cpu::multiply_part(operation, job, *each, fraction(first), fraction(last));
      }
    });
  }
};

}  // namespace weft::detail
