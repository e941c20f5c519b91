// Reading an array's values from nested braces.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <weft/core/shape.hpp>

namespace weft::detail {

template <class T, int Depth>
struct nested {
  using type = std::initializer_list<typename nested<T, Depth - 1>::type>;
};
template <class T>
struct nested<T, 0> {
  using type = T;
};

/// The rank that braces give an array: they nest only at a static rank.
template <int Rank>
inline constexpr int brace_depth = Rank < 1 ? 1 : Rank;

template <class T, int Depth>
using nested_t = typename nested<T, Depth>::type;

/// Sets the extents from `Axis` on to the lengths of the first lists.
template <int Axis, int Rank, class List>
void measure_list(const List& list, shape_t<Rank>& shape) {
  shape[Axis] = static_cast<int64_t>(list.size());
  if constexpr (Axis + 1 < Rank) {
    if (shape[Axis] > 0) measure_list<Axis + 1>(*list.begin(), shape);
  }
}

template <int Axis, int Rank, class List, class T>
void flatten_list(const List& list, const shape_t<Rank>& shape, T*& out) {
  if (static_cast<int64_t>(list.size()) != shape[Axis]) {
    fail<shape_error>("array: the braces are ragged, with ", shape[Axis], " and ", list.size(),
                      " items on axis ", Axis);
  }
  for (const auto& entry : list) {
    if constexpr (Axis + 1 < Rank) {
      flatten_list<Axis + 1>(entry, shape, out);
    } else {
      *out++ = entry;
    }
  }
}

}  // namespace weft::detail
