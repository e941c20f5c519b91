// The leaf of a window: an operand, and what stands for each index beyond its ends.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <weft/core/outputs.hpp>
#include <weft/detail/form/nested_leaf.hpp>
#include <weft/detail/form/window_view.hpp>

namespace weft::detail {

/// The neighbourhoods of `Source`. The first tracks are the point's index on each axis of the
/// source, and the source's own tracks at the point follow.
///
/// Boundary rules are data here: a table of the indices that stand for those beyond the ends, and
/// for each end a value that may take their place.
template <class Source, class Value, int... Radii>
struct window_leaf {
  /// What it reads. The functor's input is a `view_type`.
  using value_type = typename Source::value_type;
  using view_type = window_view<Value, Radii...>;
  static constexpr int rank = sizeof...(Radii);
  static constexpr int members = component_count<Value>;
  static constexpr int tracks = rank + Source::tracks;
  static constexpr unsigned needs = Source::needs | needs_index_check;

  struct end {
    bool is_filled;
    plain_t<value_type> fill[room_for(members)];
  };

  /// Its `step` leads from one member of a bundle to the next.
  steered<Source> source;
  int64_t first[room_for(rank)];
  int64_t extents[room_for(rank)];
  int64_t strides[room_for(rank)][room_for(Source::tracks)];
  /// The low and the high end of each axis.
  end ends[room_for(rank)][2];
  int64_t beyond[room_for(2 * (... + Radii))];
  /// Set for each launch on a GPU.
  index_fault* fault;

  static WEFT_HD WEFT_INLINE constexpr int radius(int axis) {
    int at = 0;
    int found = 0;
    ((found = at++ == axis ? Radii : found), ...);
    return found;
  }

  /// The entry of `beyond` for the nearest index past end `side`. The farther ones follow.
  static WEFT_HD WEFT_INLINE constexpr int entry_of(int axis, int side) {
    int entry = side * radius(axis);
    for (int before = 0; before < axis; ++before) entry += 2 * radius(before);
    return entry;
  }

  void advance(const int64_t* by) {
    for (int axis = 0; axis < rank; ++axis) first[axis] += by[axis];
    source.advance(by + rank);
  }
  static void each_inner(auto& self, const auto& visit) {
    visit(self.source.leaf, self.source.offsets);
  }
};

template <class Leaf>
inline constexpr bool is_window_leaf = false;
template <class Source, class Value, int... Radii>
inline constexpr bool is_window_leaf<window_leaf<Source, Value, Radii...>> = true;

template <class Leaves>
inline constexpr bool has_windows = false;
template <class Indices, class... Leaves>
inline constexpr bool has_windows<slots<Indices, Leaves...>> = (is_window_leaf<Leaves> || ...);

/// `form` with leaves that have elements for values, which a roll or a reshape can wrap.
template <class Form>
decltype(auto) rearrangeable(const Form& form) {
  if constexpr (has_windows<typename Form::leaves_type>) {
    auto whole = detail::form_around(detail::as_one_leaf<typename Form::value_type>(form),
                                     form.shape, form.gpu);
    for (int axis = 0; axis < form.shape.rank(); ++axis) follow_axis(whole, axis, 0, form, axis);
    return whole;
  } else {
    return (form);
  }
}

}  // namespace weft::detail
