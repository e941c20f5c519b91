// How a functor remembers that one of its inputs is a deferred reduction, and of what.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>

#include <weft/detail/form/sinks.hpp>

namespace weft::detail {

/// Passes on the value of its one leaf, which reads the results of `Fold` over a `Form`. Only the
/// row traversal looks at those types.
template <class Fold, class Form>
struct folded : identity {
  using fold_type = Fold;
  using form_type = Form;
  using sink_type = fold_sink<typename Fold::result_type, Fold, typename Form::node_type>;
  /// Those of a pass with that sink alone.
  static constexpr int tracks = 1 + Form::tracks + sink_type::tracks;
};

template <class... Ts>
struct type_list {
  static constexpr int size = sizeof...(Ts);

  template <class... More>
  type_list<Ts..., More...> operator+(type_list<More...>) const;
};

/// The deferred reductions in `Node`: `all` of them, each after those that it reads, and for each
/// of the node's `inputs` the one whose results it is, or `void`.
template <class Node>
struct folds_in {
  using all = type_list<>;
  using inputs = std::conditional_t<Node::inputs == 0, type_list<>, type_list<void>>;
};

template <class T, class Fold, class Form>
struct folds_in<call_node<T, folded<Fold, Form>, input_node<T>>> {
  using inputs = type_list<folded<Fold, Form>>;
  using all = decltype(typename folds_in<typename Form::node_type>::all{} + inputs{});
};

template <class T, class Op, class... Arguments>
struct folds_in<call_node<T, Op, Arguments...>> {
  using all = decltype((type_list<>{} + ... + typename folds_in<Arguments>::all{}));
  using inputs = decltype((type_list<>{} + ... + typename folds_in<Arguments>::inputs{}));
};

template <class Node>
concept has_folds = !std::same_as<typename folds_in<Node>::all, type_list<>>;

/// A reduction that reads more than this many others, counted at each mention, is never fused. Its
/// type can then forget them, or it would double with each level.
inline constexpr int most_nested_folds = 12;

template <class Fold, class Form>
using marker_t =
    std::conditional_t<(folds_in<typename Form::node_type>::all::size > most_nested_folds),
                       identity, folded<Fold, Form>>;

/// A type of reduction, and how many different ones of it a row traversal has room for.
template <class Folded, int Most>
struct fold_kind : Folded {
  using folded_type = Folded;
  static constexpr int most = Most;
};

/// Reductions of one type share their loop, so this bounds only a kernel's parameters.
inline constexpr int most_of_a_kind = 4;

template <class All, class Left = All, class... Kinds>
struct kinds_among {
  using type = tuple<Kinds...>;
};

template <class... All, class Next, class... Left, class... Kinds>
struct kinds_among<type_list<All...>, type_list<Next, Left...>, Kinds...>
    : std::conditional_t<
          (std::same_as<Next, typename Kinds::folded_type> || ...),
          kinds_among<type_list<All...>, type_list<Left...>, Kinds...>,
          kinds_among<type_list<All...>, type_list<Left...>, Kinds...,
                      fold_kind<Next, std::min((0 + ... + int{std::same_as<Next, All>}),
                                               most_of_a_kind)>>> {};

/// The kinds of reduction in `Node`, each after those that it reads.
template <class Node>
using fold_kinds = typename kinds_among<typename folds_in<Node>::all>::type;

/// The tracks of an assignment of `Node`, with those of all its reductions.
template <class Node, class Kinds = fold_kinds<Node>>
inline constexpr int row_tracks = 0;
template <class Node, class Indices, class... Kinds>
inline constexpr int row_tracks<Node, slots<Indices, Kinds...>> =
    ((1 + Node::inputs) + ... + (Kinds::most * Kinds::tracks));

}  // namespace weft::detail
