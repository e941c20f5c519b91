// The distinct elements of an expression.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/array/create.hpp>
#include <weft/detail/eval/compact.hpp>
#include <weft/detail/eval/sort.hpp>

namespace weft {

/// What `unique_counts` returns.
template <class T, class Space>
struct unique_counts_result {
  array<T, 1, Space> values;
  array<std::int64_t, 1, Space> counts;
};

/// What `unique_inverse` returns.
template <class T, int Rank, class Space>
struct unique_inverse_result {
  array<T, 1, Space> values;
  array<std::int64_t, Rank, Space> inverse_indices;
};

namespace detail {

enum class unique_extra { nothing, counts, inverse };

template <unique_extra Extra, class T, class Space, class Form>
auto find_unique(const char* operation, const Form& form) {
  static_assert(!complex_number<T>, "weft: unique is not defined for complex numbers");
  const int gpu = working_gpu<Space>(form.gpu);
  const launch_scope<Space> scope(gpu);
  const int64_t size = element_count(form.shape);
  const scratch_elements<T, Space> sorted(operation, size, gpu);
  const scratch_elements<int64_t, Space> order(operation, Extra == unique_extra::inverse ? size : 0,
                                               gpu);
  const scratch_elements<bool, Space> marks(operation, size, gpu);
  if constexpr (!complex_number<T>) {
    if (size > 0) {
      const auto in = detail::make_dense<T, Space>(operation, form, gpu);
      sort_backend<Space>::run(operation,
                               sort_job<T>{in.data, sorted.data(), order.data(), 1, size});
    }
    each_position<Space>::run(
        size, mark_run_start<T>{sorted.data(), Extra != unique_extra::nothing, marks.data()});
  }
  const true_elements<Space> runs(operation, marks.data(), size, gpu);
  const auto starts = runs.positions();
  array<T, 1, Space> values(
      internal_t{},
      picked_rows<Space>(operation, sorted.data(), starts.elements, starts.elements.shape));
  if constexpr (Extra == unique_extra::counts) {
    auto counts = make_empty<int64_t, Space>(operation, values.shape(), gpu);
    each_position<Space>::run(runs.count(), measure_run{starts.elements.data, runs.count(), size,
                                                        detail::data_of(counts)});
    return unique_counts_result<T, Space>{std::move(values), std::move(counts)};
  } else if constexpr (Extra == unique_extra::inverse) {
    auto inverse = make_empty<int64_t, Space>(operation, form.shape, gpu);
    each_position<Space>::run(size, name_run{runs.bits(), order.data(), detail::data_of(inverse)});
    return unique_inverse_result<T, Form::static_rank, Space>{std::move(values),
                                                              std::move(inverse)};
  } else {
    return values;
  }
}

}  // namespace detail

// Each of these waits for the device.

/// The distinct elements of `e` in rising order. All NaNs count as one, which is last.
template <array_like E>
[[nodiscard]] auto unique(const E& e) {
  return detail::find_unique<detail::unique_extra::nothing, value_t<E>, space_t<E>>(
      "unique", detail::access::form_of(e));
}

/// The distinct `values`, and their `counts`. As in the array API, every NaN is distinct.
template <array_like E>
[[nodiscard]] auto unique_counts(const E& e) {
  return detail::find_unique<detail::unique_extra::counts, value_t<E>, space_t<E>>(
      "unique_counts", detail::access::form_of(e));
}

/// The distinct `values`, and in the shape of `e` the index of each element among them. As in the
/// array API, every NaN is distinct.
template <array_like E>
[[nodiscard]] auto unique_inverse(const E& e) {
  return detail::find_unique<detail::unique_extra::inverse, value_t<E>, space_t<E>>(
      "unique_inverse", detail::access::form_of(e));
}

}  // namespace weft
