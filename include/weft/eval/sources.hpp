// What every evaluation asks of its leaves before it launches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/expr/leaves.hpp>
#include <weft/plan/iteration.hpp>
#include <weft/plan/overlap.hpp>

namespace weft::detail {

/// The leaves as a back end may read them now. Every evaluation passes its leaves through here,
/// with their GPU current and before it writes anything.
template <class Space, class Leaves>
WEFT_INLINE const Leaves& ready_to_read(const Leaves& leaves) {
  return leaves;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

/// How `leaf`, whose first track is `track`, relates to the destination `to` on `to_track`.
template <class Leaf>
aliasing aliasing_of(const iteration& space, int to_track, const region& to, int track,
                     const Leaf& leaf) {
  constexpr int64_t size = sizeof(typename Leaf::value_type);
  if constexpr (is_memory_leaf<Leaf>) {
    return aliasing_between(space, to_track, to, track, region_of(space, track, leaf.data, size));
  } else if constexpr (reads_memory<Leaf>) {
    return ranges_meet(to, {leaf.origin().data, size, leaf.offsets}) ? aliasing::clobbering
                                                                     : aliasing::none;
  } else {
    return aliasing::none;
  }
}

/// The worst relation of the leaves, whose tracks start at `first`, to the elements of `size` bytes
/// that `to_track` writes from `out`.
template <std::size_t... Is, class... Leaves>
aliasing aliasing_of_all(
    const iteration& space, int to_track, const void* out, int64_t size,
    [[maybe_unused]] const slots<std::index_sequence<Is...>, Leaves...>& leaves,
    [[maybe_unused]] int first = 1) {
  [[maybe_unused]] const region to = region_of(space, to_track, out, size);
  return std::max({aliasing::none,
                   detail::aliasing_of(space, to_track, to, first + start_of<Is, Leaves::tracks...>,
                                       item_at<Is>(leaves))...});
}

}  // namespace weft::detail
