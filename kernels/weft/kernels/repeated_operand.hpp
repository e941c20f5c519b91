// Finding a reduction's operand again in the functor that uses its result, as `e` in `e / sum(e)`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/detail/form/combine.hpp>
#include <weft/detail/form/folded.hpp>
#include <weft/detail/form/spelling.hpp>
#include <weft/detail/plan/row_job.hpp>

namespace weft::detail {

inline constexpr int nowhere_in_node = -1;

/// The first input of the first part of `Node` that has the type `Part`.
template <class Part, class Node>
inline constexpr int place_in = nowhere_in_node;

template <class Part, class T, class Op, class... Arguments>
inline constexpr int place_in<Part, call_node<T, Op, Arguments...>> = [] {
  int place = std::same_as<Part, call_node<T, Op, Arguments...>> ? 0 : nowhere_in_node;
  [[maybe_unused]] int first = 0;
  ((place = place == nowhere_in_node && place_in<Part, Arguments> != nowhere_in_node
                ? first + place_in<Part, Arguments>
                : place,
    first += Arguments::inputs),
   ...);
  return place;
}();

/// `node` with one input in place of the `Part` at its input `Place`, to which it points `part`.
template <int Place, class Part, class Node>
auto without_part(const Node& node, [[maybe_unused]] const Part*& part);

template <int Place, class Part, class T, class Op, class... Arguments, std::size_t... Is>
auto without_part_below(const call_node<T, Op, Arguments...>& node, const Part*& part,
                        std::index_sequence<Is...>) {
  return detail::call_of(std::type_identity<T>{}, node.op,
                         detail::without_part<Place - start_of<Is, Arguments::inputs...>>(
                             item_at<Is>(node.arguments), part)...);
}

template <class T, class Op, class... Arguments>
std::index_sequence_for<Arguments...> argument_indices(const call_node<T, Op, Arguments...>&);

template <int Place, class Part, class Node>
auto without_part(const Node& node, [[maybe_unused]] const Part*& part) {
  if constexpr (Place < 0 || place_in<Part, Node> != Place) {
    return node;
  } else if constexpr (std::same_as<Node, Part>) {
    part = &node;
    return input_node<typename Part::value_type>{};
  } else {
    return detail::without_part_below<Place>(node, part,
                                             decltype(detail::argument_indices(node)){});
  }
}

/// Whether `Node` has an elementary function, which takes longer than a store and a load.
template <class Node>
inline constexpr bool is_costly = false;
template <class T, class Op, class... Arguments>
inline constexpr bool is_costly<call_node<T, Op, Arguments...>> =
    (requires(T* run) { Op::on_run(run, run, int64_t{}); } || ... || is_costly<Arguments>);

template <std::size_t I, class Tuple>
using item_t = std::remove_cvref_t<decltype(item_at<I>(std::declval<const Tuple&>()))>;

/// The operand of the last kind of reduction in `Node`, as a `part` of `Node` itself.
template <class Node, class Leaves, class Kinds = fold_kinds<Node>>
struct repeated_operand;

template <class Node, class Leaves, class Indices, class... Kinds>
struct repeated_operand<Node, Leaves, slots<Indices, Kinds...>> {
  static constexpr std::size_t last = sizeof...(Kinds) - 1;
  using kind = item_t<last, fold_kinds<Node>>;
  using part = typename kind::form_type::node_type;
  using value_type = typename part::value_type;
  static constexpr int place = is_costly<part> ? place_in<part, Node> : nowhere_in_node;
  static constexpr bool may_exist = place != nowhere_in_node;

  /// `node` with an input for the part's value.
  static auto rest_of(const Node& node) {
    const part* unused = nullptr;
    return detail::without_part<place>(node, unused);
  }

  /// The input of `Node` for each of the rest.
  static WEFT_HD constexpr int input_for(int own) {
    return may_exist && own > place ? own + part::inputs - 1 : own;
  }

  /// Whether the part has the values of the job's last step, and nothing else in `node` reads the
  /// memory of `track`, in which they are then to be kept.
  static bool may_be_kept(const row_job& job, const Node& node, int track) {
    const row_step& step = job.steps.back();
    if (!job.fills_rows || step.kind != int{last}) return false;
    for (int input = 0; input < Node::inputs; ++input) {
      const bool is_inside = input >= place && input < place + part::inputs;
      if (is_inside ? !job.coincide(1 + input, step.track + 1 + input - place)
                    : job.coincide(1 + input, track)) {
        return false;
      }
    }
    const part* repeated = nullptr;
    detail::without_part<place>(node, repeated);
    spelling ours, its;
    ours.add(*repeated);
    its.add(static_cast<const typename kind::sink_type*>(step.sink)->node);
    return ours == its;
  }

 private:
  template <std::size_t... Is>
  static tuple<std::conditional_t<int{Is} == place, memory_leaf<value_type>,
                                  item_t<std::size_t{input_for(Is)}, Leaves>>...>
      leaves_for(std::index_sequence<Is...>);

 public:
  using rest_leaves = decltype(leaves_for(
      std::make_index_sequence<std::size_t{Node::inputs - (may_exist ? part::inputs - 1 : 0)}>{}));
};

}  // namespace weft::detail
