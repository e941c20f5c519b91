// The indices that `for_each_index` visits, and how they are cut into launches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>

namespace weft::detail {

// Not an alias: nvcc would expand one early, and lose the pack.
template <std::size_t Axis>
struct index_on : std::type_identity<int64_t> {};

/// Whether a const `Function` takes one index for each of `Axes`. The back ends ask, because only
/// device code can ask it of a `__device__` lambda.
template <class Function, std::size_t... Axes>
WEFT_HD constexpr bool takes_indices(std::index_sequence<Axes...> /*axes*/) {
  constexpr bool callable = std::is_invocable_v<const Function&, typename index_on<Axes>::type...>;
  static_assert(callable,
                "weft: for_each_index's functor must be callable, as a const object, with one "
                "int64 index for each axis of the shape");
  return callable;
}

/// The indices from `first` on, `extents` of them along each axis.
template <int Rank>
struct index_box {
  shape_t<Rank> first;
  shape_t<Rank> extents;
};

/// Calls `visit(part)` on boxes of at most `limit` indices that cover `box`, which is not empty.
/// A box of (3, 5, 4) with a limit of 10 is cut into three of (1, 5, 4), and each of those into
/// (1, 2, 4), (1, 2, 4) and (1, 1, 4).
template <int Rank, class Visit>
void cut_into_boxes(const index_box<Rank>& box, int64_t limit, const Visit& visit, int axis = 0) {
  const int64_t count = element_count(box.extents);
  if (count <= limit) return visit(box);
  const int64_t extent = box.extents[axis];
  const int64_t step = std::max<int64_t>(limit / (count / extent), 1);
  index_box<Rank> part = box;
  for (int64_t done = 0; done < extent; done += part.extents[axis]) {
    part.first[axis] = box.first[axis] + done;
    part.extents[axis] = std::min(step, extent - done);
    detail::cut_into_boxes(part, limit, visit, axis + 1);
  }
}

}  // namespace weft::detail
