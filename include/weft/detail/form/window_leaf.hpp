// The leaf of a window: an operand, and what stands for each index beyond its ends.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <weft/core/outputs.hpp>
#include <weft/detail/form/nested_leaf.hpp>
#include <weft/detail/form/piece_leaves.hpp>
#include <weft/detail/form/window_view.hpp>

namespace weft::detail {

enum class end_kind : std::uint8_t { wrap, edge, reflect, symmetric, constant, valid };

/// The index that stands for one outside an axis of `extent` elements, at any distance.
inline int64_t index_beyond(end_kind rule, int64_t index, int64_t extent) {
  if (rule == end_kind::wrap) return phase_of(index, extent);
  if (rule == end_kind::symmetric) {
    const int64_t phase = phase_of(index, 2 * extent);
    return phase < extent ? phase : 2 * extent - 1 - phase;
  }
  return padded_axis{0, 0, 0, extent}.folded(
      index, rule == end_kind::reflect ? pad_mode::reflect : pad_mode::edge);
}

/// The neighbourhoods of `Source`. The first tracks are the point's index on each axis of the
/// source, and the source's own tracks at the point follow.
///
/// Boundary rules are data here. Each index beyond an end has a detour: what to add to the source's
/// tracks to reach the element that stands for it. With `MayFill` an end may have a value to use
/// instead.
template <class Source, class Value, bool MayFill, int... Radii>
struct window_leaf {
  /// What it reads. The functor's input is a `view_type`.
  using value_type = typename Source::value_type;
  using view_type = window_view<Value, Radii...>;
  static constexpr int rank = sizeof...(Radii);
  static constexpr int members = component_count<Value>;
  static constexpr int tracks = rank + Source::tracks;
  static constexpr unsigned needs = Source::needs | needs_index_check;
  static constexpr int field_count = 7;

  struct end {
    static constexpr int field_count = 3;

    end_kind kind;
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
  int64_t detours[room_for(2 * (... + Radii))][room_for(Source::tracks)];
  /// Set for each launch on a GPU.
  index_fault* fault;

  /// The sum of the radii before `axis`. With a loop nvcc would not always fold it to a constant.
  static WEFT_HD WEFT_INLINE constexpr int radii_before(int axis) {
    int at = 0;
    int sum = 0;
    ((sum += at++ < axis ? Radii : 0), ...);
    return sum;
  }

  static WEFT_HD WEFT_INLINE constexpr int radius(int axis) {
    return radii_before(axis + 1) - radii_before(axis);
  }

  /// The entry of `detours` for the nearest index past end `side`. The farther ones follow.
  static WEFT_HD WEFT_INLINE constexpr int entry_of(int axis, int side) {
    return 2 * radii_before(axis) + side * radius(axis);
  }

  /// Works out the detours of `axis` from its rules, its extent and its strides.
  void set_detours(int axis) {
    for (int side = 0; side < 2; ++side) {
      for (int past = 0; past < radius(axis) && extents[axis] > 0; ++past) {
        const int64_t index = side == 0 ? -1 - past : extents[axis] + past;
        const int64_t move = index_beyond(ends[axis][side].kind, index, extents[axis]) - index;
        for (int track = 0; track < Source::tracks; ++track) {
          detours[entry_of(axis, side) + past][track] = move * strides[axis][track];
        }
      }
    }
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
template <class Source, class Value, bool MayFill, int... Radii>
inline constexpr bool is_window_leaf<window_leaf<Source, Value, MayFill, Radii...>> = true;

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
