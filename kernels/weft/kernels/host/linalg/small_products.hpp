// Products of tiny matrices on the host, element by element.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/linalg/product_job.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

/// The work of a batch in the unit of `share`: elements of a light expression.
inline int64_t product_weight(const product_plan& plan) {
  constexpr int64_t products_an_element = 4;
  // No batch needs more than this to be given every thread, and the product cannot overflow.
  constexpr int64_t plenty = int64_t{1} << 30;
  const int64_t results = plan.result_count();
  return std::min(results, plenty) * std::min(1 + plan.depth.extent / products_an_element, plenty);
}

/// Whether packing the operands for a blocked loop would cost more than it saves.
inline bool is_small(const product_plan& plan) {
  // Eigen's GEMM broke even on 5 x 5 doubles.
  constexpr int64_t most_products = int64_t{5} * 5 * 5;
  const int64_t depth = plan.depth.extent;
  return depth == 0 || (plan.is_within(most_products) &&
                        plan.rows.extent * plan.columns.extent * depth <= most_products);
}

/// A `Side` other than 0 is the number of rows and the depth, for the compiler to unroll.
template <int Side, class T>
WEFT_HOST_LOOP void multiply_each(const product_job<T>& given, int64_t first, int64_t last) {
  // No store can change a copy, so its members stay in registers.
  const product_job<T> job = given;
  const int64_t rows = Side > 0 ? Side : job.plan.rows.extent;
  const int64_t depth = Side > 0 ? Side : job.plan.depth.extent;
  for (; first < last; ++first) {
    const product_offsets matrices = job.plan.batch.offsets_at(first);
    for (int64_t column = 0; column < job.plan.columns.extent; ++column) {
      WEFT_UNROLL(4)
      for (int64_t row = 0; row < rows; ++row) {
        job.compute(job.offsets_of(matrices, row, column), depth);
      }
    }
  }
}

template <class T>
void multiply_small(const product_job<T>& job) {
  const product_plan& plan = job.plan;
  const int64_t side = plan.rows.extent == plan.depth.extent ? plan.rows.extent : 0;
  const auto loop = side == 2   ? multiply_each<2, T>
                    : side == 3 ? multiply_each<3, T>
                    : side == 4 ? multiply_each<4, T>
                                : multiply_each<0, T>;
  cpu::share(plan.batch.count(), product_weight(plan),
             [&](int64_t first, int64_t last) { loop(job, first, last); });
}

}  // namespace weft::detail::cpu
