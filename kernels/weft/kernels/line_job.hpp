// A recurrence along every line of an array, as the back ends of both spaces take it.
//
// A recurrence names its `initial`, `inputs` and `state` types, each an element, a bundle or
// `outputs`. `start(initial)` gives a line's state, and `forward(state, inputs, step)` advances it
// and gives the result at that step. One that `comes_back` gives a value to keep instead. At the
// end `turn(state)` gives a second state, `backward(state, kept)` gives the results from the last
// step to the first, and `flaw_of(state)` judges the line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/outputs.hpp>
#include <weft/detail/form/nested_leaf.hpp>
#include <weft/detail/plan/iteration.hpp>

namespace weft::detail {

enum class line_flaw { none, singular, out_of_range, non_finite };

template <class Recurrence>
concept comes_back = requires { typename Recurrence::kept; };

/// It takes the points of a line in the order 0, n - 1, 1, n - 2, ...
template <class Recurrence>
concept alternates_ends = Recurrence::from_both_ends;

/// The `Result` whose element `K` is `from.get<First + K>()`, converted.
WEFT_ANY_SPACE
template <class Result, int First = 0, class From, std::size_t... Is>
WEFT_HD WEFT_INLINE Result assembled(const From& from, std::index_sequence<Is...> = {}) {
  if constexpr (element<Result>) {
    const auto value = convert<plain_t<Result>>(from.template get<std::size_t{First}>());
    if constexpr (complex_number<Result>) {
      return Result{value.re, value.im};
    } else {
      return value;
    }
  } else if constexpr (sizeof...(Is) == 0) {
    return detail::assembled<Result, First>(from,
                                            std::make_index_sequence<std::tuple_size_v<Result>>{});
  } else {
    return Result{detail::assembled<
        std::tuple_element_t<Is, Result>,
        First + start_of<Is, component_count<std::tuple_element_t<Is, Result>>...>>(from)...};
  }
}

/// Operands are `computed_leaf`s, and `Ts` the element types of the destinations. After track 0,
/// which is unused, come the tracks of `initial`, of the operands, of the destinations, and last
/// the number of the line.
template <class Recurrence, class Initial, class Operands, class Outs>
struct line_job;

template <class Recurrence, class Initial, std::size_t... Is, class... Operands, std::size_t... Ks,
          class... Ts>
struct line_job<Recurrence, Initial, slots<std::index_sequence<Is...>, Operands...>,
                slots<std::index_sequence<Ks...>, Ts...>> {
  using recurrence_type = Recurrence;
  using operands_type = tuple<Operands...>;
  /// The values of the operands at a point, and those that are stored there.
  using values = outputs<typename Operands::value_type...>;
  using results = outputs<Ts...>;
  static constexpr int operands_track = 1 + Initial::tracks;
  static constexpr int outs_track = (operands_track + ... + Operands::tracks);
  static constexpr int number_track = outs_track + int{sizeof...(Ts)};
  static constexpr int tracks = number_track + 1;

  Recurrence recurrence;
  Initial initial;
  operands_type operands;
  void* outs[sizeof...(Ts)];
  int64_t length;
  /// What each track gains from one point of a line to the next.
  int64_t along[room_for(tracks)];
};

/// Whether the `count` tracks from `first` mostly move less along a line than from one line to the
/// next. `bytes` is 0 for those that are no memory.
inline bool lies_along_lines(const int64_t* along, const int64_t* across, track_bytes bytes,
                             int first, int count) {
  int votes = 0;
  for (int track = first; track < first + count; ++track) {
    if (along[track] == 0 || across[track] == 0) continue;
    votes += std::abs(along[track]) < std::abs(across[track]) ? bytes[track] : -bytes[track];
  }
  return votes > 0;
}

}  // namespace weft::detail
