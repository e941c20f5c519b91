// Sinks: where the values of a pass go. An assignment, a `map` or a reduction has one, and `fuse`
// one for each of its items. Each sink's functor takes the next leaves.
//
// The tracks of a pass are: the offset of the folds' results, which is constant along each reduced
// axis; those of the leaves; then those of the sinks. In a pass without folds, the track of the
// first destination moves to the front.
//
// The folds of a pass all reduce the same axes. Where those of a `fuse` differ it runs the same
// code once for each set of axes, and the sinks whose turn it is not are idle: they point nowhere.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/core/element.hpp>
#include <weft/detail/form/leaves.hpp>
#include <weft/detail/form/nodes.hpp>

namespace weft::detail {

/// Where a store's elements go.
struct destination {
  void* data;
  /// A leaf reads these elements, or their cache lines.
  bool is_read;
  /// A later store reads these very elements.
  bool is_read_later;
};

/// Writes each element of every value to its own array, of `Ts`. Its tracks are their offsets.
template <class Node, class... Ts>
struct store_sink {
  static constexpr bool folds = false;
  static constexpr int inputs = Node::inputs;
  static constexpr int tracks = sizeof...(Ts);
  static constexpr int bytes_written[] = {int{sizeof(Ts)}...};
  static constexpr int widest_written = std::max({int{sizeof(Ts)}...});

  Node node;
  destination outs[sizeof...(Ts)];

  WEFT_HD bool is_idle() const { return outs[0].data == nullptr; }
};

/// Combines the values along the reduced axes. A `Fold` has a `value_type` that it takes, a `state`
/// with an `identity` and an associative and commutative `op`, and `finish` for the last state.
/// A `positional` one is told each value's place among those it combines, which is the sink's
/// track. Any other may be `Placed`: its results then follow the sink's track, and not the first.
template <class T, class Fold, class Node, bool Placed = false>
struct fold_sink {
  static_assert(!(Placed && Fold::positional));
  static constexpr bool folds = true;
  static constexpr int inputs = Node::inputs;
  static constexpr int tracks = Fold::positional || Placed ? 1 : 0;
  static constexpr int bytes_written[] = {0};
  static constexpr int widest_written = 0;

  Node node;
  Fold fold;
  T* out;

  WEFT_HD bool is_idle() const { return out == nullptr; }
};

/// Reduces a bundle or `outputs`. Each element of a value is the one input of its own part, a
/// placed `fold_sink`.
template <class Node, class... Parts>
struct parted_sink {
  static constexpr bool folds = true;
  static constexpr int inputs = Node::inputs;
  static constexpr int tracks = sizeof...(Parts);
  static constexpr int bytes_written[sizeof...(Parts)] = {};
  static constexpr int widest_written = 0;

  Node node;
  tuple<Parts...> parts;

  bool is_idle() const { return item_at<0>(parts).is_idle(); }
};

/// The state of a positional fold.
template <class T>
struct located {
  T value;
  int64_t position;
};

/// The first track of sink `I`.
template <std::size_t I, class Leaves, class... Sinks>
inline constexpr int sink_track = 1 + track_count<Leaves> + start_of<I, Sinks::tracks...>;

/// The track of destination `k`, counted through all the sinks of a pass without folds.
template <class Leaves>
WEFT_HD constexpr int destination_track(int k) {
  return k == 0 ? 0 : track_count<Leaves> + k;
}

}  // namespace weft::detail
