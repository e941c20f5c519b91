// A whole expression inside one leaf, for leaves that decide where, or whether, it is read.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/leaves.hpp>
#include <weft/detail/form/normal_form.hpp>
#include <weft/detail/form/wrap_leaves.hpp>

namespace weft::detail {

/// A functor of leaves. In a form it is inside another leaf, which advances in its place. Only a
/// back end advances this one, when its `offsets` are no longer needed.
template <class Node, class Leaves>
struct computed_leaf;

template <class Node, std::size_t... Is, class... Leaves>
struct computed_leaf<Node, slots<std::index_sequence<Is...>, Leaves...>> {
  using value_type = typename Node::value_type;
  static constexpr int tracks = (0 + ... + Leaves::tracks);
  static constexpr unsigned needs = (0U | ... | Leaves::needs);
  static constexpr int field_count = 3;

  Node node;
  tuple<Leaves...> leaves;
  reach offsets[room_for(sizeof...(Leaves))];

  void advance(const int64_t* by) { advance_all(leaves, by); }
  static void each_inner(auto& self, const auto& visit) {
    (visit(item_at<Is>(self.leaves), self.offsets[Is]), ...);
  }
};

/// The values of `form`, as `T`s, from one leaf with the same tracks.
template <class T, class Node, std::size_t... Is, class... Leaves, int Rank>
auto as_one_leaf(
    const normal_form<Node, slots<std::index_sequence<Is...>, Leaves...>, Rank>& form) {
  if constexpr (std::same_as<Node, input_node<T>>) {
    return item_at<0>(form.leaves);
  } else {
    return computed_leaf<converted_t<T, Node>, tuple<Leaves...>>{
        converted_node<T>(form.node),
        form.leaves,
        {track_reach(form, start_of<Is, Leaves::tracks...>)...}};
  }
}

/// The operand of a leaf that chooses the index on one of its axes.
template <class Leaf>
struct steered {
  static constexpr int field_count = 4;

  Leaf leaf;
  reach offsets;
  int64_t start[room_for(Leaf::tracks)];
  /// The strides of that axis.
  int64_t step[room_for(Leaf::tracks)];

  void advance(const int64_t* by) {
    for (int track = 0; track < Leaf::tracks; ++track) start[track] += by[track];
  }

  /// The leaf's tracks at `index`, where the other axes have brought them to `at`.
  template <class Index>
  WEFT_HD void tracks_at(const Index* at, int64_t index, int64_t* result) const {
    for (int track = 0; track < Leaf::tracks; ++track) {
      result[track] = start[track] + at[track] + index * step[track];
    }
  }
};

/// An axis that no operand has.
inline constexpr int no_axis = -1;

/// `form`, as `T`s, to be steered along `axis`.
template <class T, class Form>
auto steer(const Form& form, int axis) {
  steered<decltype(detail::as_one_leaf<T>(form))> result{
      detail::as_one_leaf<T>(form), track_reach(form, 0), {}, {}};
  if (axis != no_axis) std::copy_n(form.strides[axis], Form::tracks, result.step);
  return result;
}

/// The form that reads `leaf`, with every stride 0.
template <class Leaf, int Rank>
auto form_around(const Leaf& leaf, const shape_t<Rank>& shape, int gpu) {
  return normal_form<input_node<typename Leaf::value_type>, tuple<Leaf>, Rank>({}, {{leaf}}, shape,
                                                                               gpu);
}

/// Lets axis `to` of `whole` drive the tracks from `first` on as axis `from` drives those of
/// `part`.
template <class Whole, class Part>
void follow_axis(Whole& whole, int to, int first, const Part& part, int from) {
  if (part.shape[from] > 1)
    std::copy_n(part.strides[from], Part::tracks, whole.strides[to] + first);
}

}  // namespace weft::detail
