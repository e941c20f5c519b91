// The leaves of `take`, `searchsorted` and `diff`, which read an operand at indices of their own.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/detail/form/nested_leaf.hpp>
#include <weft/runtime/fault.hpp>

namespace weft::detail {

/// `index` counted from the front of `extent` elements. One out of range gives `extent` or more.
template <integer Index>
WEFT_HD WEFT_INLINE std::uint64_t from_front(Index index, int64_t extent) {
  if constexpr (std::is_signed_v<Index>) {
    return static_cast<std::uint64_t>(index < 0 ? index + extent : index);
  } else {
    return index;
  }
}

template <integer Index>
WEFT_HD WEFT_INLINE bool is_in_range(Index index, int64_t extent) {
  return detail::from_front(index, extent) < static_cast<std::uint64_t>(extent);
}

/// `index` for an error's message, where one above `int64` must not turn negative.
template <integer Index>
WEFT_HD int64_t reported(Index index) {
  const auto wrapped = static_cast<int64_t>(index);
  return std::is_unsigned_v<Index> && wrapped < 0 ? highest<int64_t> : wrapped;
}

/// `Source` at the index that `Indices` gives. The tracks of `Indices` come first.
template <class Source, class Indices, int Digits>
struct gathered_leaf {
  using value_type = typename Source::value_type;
  using index_type = typename Indices::value_type;
  static constexpr int tracks = Indices::tracks + Source::tracks;
  static constexpr unsigned needs = Source::needs | Indices::needs | needs_index_check;
  static constexpr int field_count = 7;

  steered<Source> source;
  int64_t extent;
  /// All `count` indices in one row, however the leaf is sliced later, for the host to check.
  remapped_leaf<Indices, Digits> indices;
  int64_t count;
  int64_t start[room_for(Indices::tracks)];
  const char* operation;
  /// Set for each launch on a GPU.
  index_fault* fault;

  void advance(const int64_t* by) {
    for (int track = 0; track < Indices::tracks; ++track) start[track] += by[track];
    source.advance(by + Indices::tracks);
  }
  static void each_inner(auto& self, const auto& visit) {
    visit(self.indices.inner, self.indices.offsets);
    visit(self.source.leaf, self.source.offsets);
  }

  template <class Index>
  WEFT_HD void index_tracks(const Index* at, int64_t* result) const {
    for (int track = 0; track < Indices::tracks; ++track) result[track] = start[track] + at[track];
  }

  /// The source's tracks at `index`, or at its first element if that is out of range.
  template <class Index>
  WEFT_HD void source_tracks(const Index* at, index_type index, int64_t* result) const {
    const auto found = static_cast<int64_t>(detail::from_front(index, extent));
    source.tracks_at(at + Indices::tracks, detail::is_in_range(index, extent) ? found : 0, result);
  }
};

template <class Leaf>
inline constexpr bool is_gathered_leaf = false;
template <class Source, class Indices, int Digits>
inline constexpr bool is_gathered_leaf<gathered_leaf<Source, Indices, Digits>> = true;

/// How many elements of `Sorted` a value of `Values`, whose tracks these are, `passes`.
template <class Sorted, class Values, class Passes>
struct searched_leaf {
  using value_type = int64_t;
  static constexpr int tracks = Values::tracks;
  static constexpr unsigned needs = Sorted::needs | Values::needs;
  static constexpr int field_count = 4;

  steered<Sorted> sorted;
  int64_t extent;
  steered<Values> values;
  Passes passes;

  void advance(const int64_t* by) { values.advance(by); }
  static void each_inner(auto& self, const auto& visit) {
    visit(self.sorted.leaf, self.sorted.offsets);
    visit(self.values.leaf, self.values.offsets);
  }

  WEFT_HD void sorted_tracks(int64_t index, int64_t* result) const {
    const int64_t origin[room_for(Sorted::tracks)] = {};
    sorted.tracks_at(origin, index, result);
  }
};

/// The highest order of `diff`, which is as many values as a leaf needs room for.
inline constexpr int max_difference_order = 32;

/// `Op(next, this)` of neighbours along an axis of `Inner`, `order` times over: fewer than
/// `max_difference_order`.
template <class Inner, class Op>
struct differenced_leaf {
  using value_type = typename Inner::value_type;
  static constexpr int tracks = Inner::tracks;
  static constexpr unsigned needs = Inner::needs;
  static constexpr int field_count = 2;

  steered<Inner> source;
  int order;

  void advance(const int64_t* by) { source.advance(by); }
  static void each_inner(auto& self, const auto& visit) {
    visit(self.source.leaf, self.source.offsets);
  }
};

}  // namespace weft::detail
