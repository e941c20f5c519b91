// Products of tiny matrices on the host, element by element.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/host/loop_hints.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/product_job.hpp>

namespace weft::detail::cpu {

/// The work of a batch in the unit of `share`: elements of a light expression.
inline int64_t product_weight(const product_plan& plan) {
  constexpr int64_t products_an_element = 4;
  // No batch needs more than this to be given every thread, and the product cannot overflow.
  constexpr int64_t plenty = int64_t{1} << 30;
  const int64_t results = plan.batch.count() * plan.rows.extent * plan.columns.extent;
  return std::min(results, plenty) * std::min(1 + plan.depth.extent / products_an_element, plenty);
}

/// Whether packing the operands for a blocked loop would cost more than it saves.
inline bool is_small(const product_plan& plan) {
  constexpr int64_t most = 5;
  return plan.depth.extent == 0 || plan.is_within(most);
}

template <class T>
WEFT_HOST_LOOP void multiply_small(const product_job<T>& __restrict job, int64_t first,
                                   int64_t last) {
  const product_plan& plan = job.plan;
  const auto all = [&](int64_t depth) {
    for (int64_t index = first; index < last; ++index) {
      const product_offsets matrices = plan.batch.offsets_at(index);
      for (int64_t column = 0; column < plan.columns.extent; ++column) {
        for (int64_t row = 0; row < plan.rows.extent; ++row) {
          job.compute(job.offsets_of(matrices, row, column), depth);
        }
      }
    }
  };
  // With a constant depth the sum is unrolled.
  switch (plan.depth.extent) {
    case 2: return all(2);
    case 3: return all(3);
    case 4: return all(4);
    default: return all(plan.depth.extent);
  }
}

template <class T>
void multiply_small(const product_job<T>& job) {
  cpu::share(job.plan.batch.count(), product_weight(job.plan),
             [&](int64_t first, int64_t last) { cpu::multiply_small(job, first, last); });
}

}  // namespace weft::detail::cpu
