// Splitting axes until the digits of a remapped leaf are linear in the indices, so that `kron` and
// `reshape` need no division.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include <weft/detail/form/leaves.hpp>
#include <weft/detail/plan/iteration.hpp>

namespace weft::detail {

/// Splits each axis along which `track` passes multiples of `boundary` at regular steps.
inline void split_at(iteration& space, int track, int64_t boundary) {
  for (int axis = 0; axis < space.rank() && space.rank() < max_rank; ++axis) {
    const int64_t stride = std::abs(space.strides(axis)[track]);
    if (stride == 0 || stride >= boundary || boundary % stride != 0) continue;
    const int64_t inner = boundary / stride;
    if (space.extent(axis) > inner && space.extent(axis) % inner == 0) space.split(axis, inner);
  }
}

/// Whether `track / boundary` is the same as dividing its start and each stride: no carry.
inline bool divides_linearly(const iteration& space, int track, int64_t boundary) {
  reach remainders;
  for (int axis = 0; axis < space.rank(); ++axis) {
    remainders.extend(space.extent(axis), space.strides(axis)[track] % boundary);
  }
  const int64_t start = space.starts()[track] % boundary;
  return start + remainders.low >= 0 && start + remainders.high < boundary;
}

/// Replaces `track`, a row-major position, with the `inner` tracks that its digits drive.
/// `strides` has `inner` entries for each digit. Fails where a digit cannot be made linear.
inline bool unfold_track(iteration& space, int track, const digit* digits, int count,
                         const int64_t* const* strides, int inner) {
  for (int d = 0; d < count; ++d) {
    split_at(space, track, digits[d].divisor);
    split_at(space, track, digits[d].divisor * digits[d].extent);
  }
  for (int d = 0; d < count; ++d) {
    if (!divides_linearly(space, track, digits[d].divisor) ||
        !divides_linearly(space, track, digits[d].divisor * digits[d].extent)) {
      return false;
    }
  }
  const auto row = [&](int index) {
    return index == 0 ? space.starts() : space.strides(index - 1);
  };
  int64_t position[iteration::rows];
  for (int r = 0; r <= space.rank(); ++r) position[r] = row(r)[track];
  space.replace_track(track, inner);
  for (int r = 0; r <= space.rank(); ++r) {
    for (int d = 0; d < count; ++d) {
      const int64_t index = position[r] / digits[d].divisor % digits[d].extent;
      for (int t = 0; t < inner; ++t) row(r)[track + t] += index * strides[d][t];
    }
  }
  return true;
}

/// `leaf` without its outer remappings.
template <class Leaf>
Leaf unfolded(const Leaf& leaf) {
  return leaf;
}
template <class Inner, int Digits>
auto unfolded(const remapped_leaf<Inner, Digits>& leaf) {
  return detail::unfolded(leaf.inner);
}

template <class Leaf>
using unfolded_t = decltype(detail::unfolded(std::declval<const Leaf&>()));

/// Turns `leaf`'s tracks, from `track` on, into those of `unfolded(leaf)`. After a failure `space`
/// describes neither.
template <class Leaf>
bool unfold_leaf(iteration& /*space*/, int /*track*/, const Leaf& /*leaf*/) {
  return true;
}
template <class Inner, int Digits>
bool unfold_leaf(iteration& space, int track, const remapped_leaf<Inner, Digits>& leaf) {
  const int64_t* strides[room_for(Digits)] = {};
  for (int d = 0; d < leaf.count; ++d) strides[d] = leaf.strides[d];
  space.starts()[track] += leaf.first;
  return unfold_track(space, track, leaf.digits, leaf.count, strides, Inner::tracks) &&
         detail::unfold_leaf(space, track, leaf.inner);
}

/// Returns `run(space, leaves, fast)`, with the leaves unfolded where all of them can be. `fast` is
/// `std::false_type` for leaves that stay remapped or need a table. `Extra` tracks follow those of
/// the leaves.
template <int Extra, std::size_t... Is, class... Leaves, class Run>
WEFT_INLINE auto with_unfolded(iteration& space,
                               const slots<std::index_sequence<Is...>, Leaves...>& leaves,
                               const Run& run) {
  constexpr bool remapped = !(std::same_as<Leaves, unfolded_t<Leaves>> && ...);
  constexpr bool fast = (needs_of<tuple<unfolded_t<Leaves>...>> & needs_table) == 0;
  if constexpr (remapped) {
    iteration_for<((1 + Extra) + ... + unfolded_t<Leaves>::tracks)> split(space.tracks());
    split.copy_from(space);
    if ((unfold_leaf(split, 1 + start_of<Is, unfolded_t<Leaves>::tracks...>, item_at<Is>(leaves)) &&
         ...)) {
      return run(split, tuple<unfolded_t<Leaves>...>{{detail::unfolded(item_at<Is>(leaves))}...},
                 std::bool_constant<fast>{});
    }
  }
  return run(space, leaves, std::bool_constant < fast && !remapped > {});
}

}  // namespace weft::detail
