// Calling a user's functor for each index of a shape on the host, and adding atomically there.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/kernels/host/loop_copy.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/index_box.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

/// Visits the row-major positions from `first` up to `last`. `Outer` counts the axes but the last.
template <int Rank, class Function, std::size_t... Outer>
WEFT_HOST_LOOP void visit_indices(const shape_t<Rank>& shape, const Function& functor,
                                  int64_t first, int64_t last,
                                  std::index_sequence<Outer...> /*axes*/) {
  const loop_copy_t<std::decay_t<Function>> function = functor;

  int64_t index[std::size_t{Rank}];
  int64_t rest = first;
  for (int axis = Rank - 1; axis >= 0; --axis) {
    index[axis] = rest % shape[axis];
    rest /= shape[axis];
  }
  const int64_t columns = shape[Rank - 1];
  for (int64_t begin = index[Rank - 1]; first < last; begin = 0) {
    const int64_t end = begin + std::min(columns - begin, last - first);
    for (int64_t column = begin; column < end; ++column) {
      static_cast<void>(function(int64_t{index[Outer]}..., int64_t{column}));
    }
    first += end - begin;
    for (int axis = Rank - 2; axis >= 0 && ++index[axis] == shape[axis]; --axis) index[axis] = 0;
  }
}

/// Calls `function(i, j, ...)` for each index of `shape`, which is not empty.
template <int Rank, class Function>
void for_each_index(const shape_t<Rank>& shape, const Function& function) {
  if constexpr (!takes_indices<Function>(std::make_index_sequence<std::size_t{Rank}>{})) {
    return;
  } else if constexpr (Rank == 0) {
    cpu::for_each_index(shape_t<1>{1}, [&](int64_t) { static_cast<void>(function()); });
  } else {
    const int64_t count = element_count(shape);
    share(count, count, [&](int64_t first, int64_t last) {
      cpu::visit_indices(shape, function, first, last,
                         std::make_index_sequence<std::size_t{Rank - 1}>{});
    });
  }
}

template <class T>
void atomic_add(T& target, T value) {
  std::atomic_ref<T>(target).fetch_add(value, std::memory_order_relaxed);
}

}  // namespace weft::detail::cpu
