// Sorting a normal form along an axis.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/detail/eval/dense.hpp>
#include <weft/detail/plan/lines.hpp>
#include <weft/kernels/host/algorithms/sort.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/algorithms/sort.cuh>
#endif

namespace weft::detail {

/// `run(operation, job)` does a `sort_job`, whose GPU is current.
template <class Space>
struct sort_backend : backend<Space> {};

template <>
struct sort_backend<host> {
  template <class T>
  static void run(const char* operation, const sort_job<T>& job) {
    cpu::sort_rows(operation, job);
  }
};

#ifdef __CUDACC__
template <>
struct sort_backend<device> {
  template <class T>
  static void run(const char* operation, const sort_job<T>& job) {
    gpu::sort_rows(operation, job);
  }
};
#endif

/// Exchanges `axis` and the last axis of a layout or a normal form.
template <class Strided>
Strided with_axis_last(Strided strided, int axis) {
  const int last = strided.shape.rank() - 1;
  std::swap(strided.shape[axis], strided.shape[last]);
  std::swap(strided.strides[axis], strided.strides[last]);
  return strided;
}

/// Writes the sorted elements of `in`, or with `Order` their indices, to `out` of the same shape.
template <bool Order, class Space, class U, int Rank, class Form>
void sort_along(const char* operation, const layout<U, Rank>& out, const Form& in, int axis) {
  using type = typename Form::value_type;
  using result = std::conditional_t<Order, int64_t, type>;
  const auto target = detail::with_axis_last(out, axis);
  detail::fill_densely<result, Space>(operation, target, [&](result* dense) {
    const int64_t count = element_count(out.shape);
    const auto rows =
        detail::make_dense<type, Space>(operation, detail::with_axis_last(in, axis), out.gpu,
                                        {dense, sizeof(result), {0, count - 1}});
    sort_job<type> job{rows.data, nullptr, nullptr, count / out.shape[axis], out.shape[axis]};
    if constexpr (Order) {
      job.order = dense;
    } else {
      job.values = dense;
    }
    sort_backend<Space>::run(operation, job);
  });
}

}  // namespace weft::detail
