// The host's loop for a functor with windows or several results: one call for each point of a row,
// which the compiler vectorises across the points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/core/outputs.hpp>
#include <weft/kernels/host/run.hpp>
#include <weft/kernels/host/window/stage.hpp>

namespace weft::detail::cpu {

/// A leaf as the loop reads it. Elements lie in rows.
template <class Leaf>
struct point_input {
  using value_type = typename Leaf::value_type;

  const std::byte* data;
  int64_t pitch;

  static bool is_adjacent() { return true; }
  WEFT_INLINE void next_row() { data += pitch; }

  template <bool Adjacent>
  WEFT_INLINE plain_t<value_type> at(int64_t column) const {
    return load<value_type>(data, column);
  }
};

template <class Source, class Value, bool MayFill, int... Radii>
struct point_input<window_leaf<Source, Value, MayFill, Radii...>> {
  static constexpr std::size_t rank = sizeof...(Radii);

  window_rows<typename Source::value_type, int{rank}> rows;

  /// Whether the points of a row, and the neighbours along the last axis, follow each other. Those
  /// neighbours then share a register for their address.
  bool is_adjacent() const { return rows.across == 1 && rows.strides[rank - 1] == 1; }
  WEFT_INLINE void next_row() { rows.centre += rows.down; }

  template <bool Adjacent>
  WEFT_INLINE window_view<Value, Radii...> at(int64_t column) const {
    return view_at<Adjacent>(column, std::make_index_sequence<rank>{});
  }

  template <bool Adjacent, std::size_t... Axes>
  WEFT_INLINE window_view<Value, Radii...> view_at(int64_t column,
                                                   std::index_sequence<Axes...>) const {
    return {internal_t{}, rows.centre + column * (Adjacent ? 1 : rows.across), rows.between,
            (Adjacent && Axes + 1 == rank ? 1 : rows.strides[Axes])...};
  }
};

/// How the loop writes an element to a row of `T`s.
template <class T>
struct point_output {
  static WEFT_INLINE void write(void* row, int64_t column, auto value) {
    store<T>(row, column, convert<plain_t<T>>(value));
  }
};

/// The inputs as a `walker` takes them.
template <bool Adjacent, class Inputs>
struct point_row {
  const Inputs& inputs;

  template <int I>
  WEFT_INLINE auto at(int64_t column) const {
    return item_at<std::size_t{I}>(inputs).template at<Adjacent>(column);
  }
};

// clang warns of each loop that it was told about and could not vectorise.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/// Writes element `k` of each value of `node` to `outs[k]`, as the `k`th of `Ts`. An input is the
/// same memory as an output, point for point, or apart from it. That need hold only for each row:
/// rows are computed in order, and `iterate` overwrites those that are no longer read.
template <bool Adjacent, class... Ts, std::size_t... Ks, class Node, std::size_t... Is,
          class... Inputs>
WEFT_HOST_LOOP void evaluate_points(std::index_sequence<Ks...>, const Node& functor,
                                    const slots<std::index_sequence<Is...>, Inputs...>& first,
                                    const output_rows* outs, rectangle size) {
  const loop_copy_t<Node> node = functor;
  tuple<Inputs...> inputs = first;
  for (int64_t row = 0;;) {
    void* const to[] = {static_cast<std::byte*>(outs[Ks].data) + row * outs[Ks].pitch...};
    WEFT_INDEPENDENT
    for (int64_t column = 0; column < size.columns; ++column) {
      const auto value =
          walker<Node, 0>::at(node, point_row<Adjacent, tuple<Inputs...>>{inputs}, column);
      (point_output<Ts>::write(to[Ks], column, to_plain(detail::component<Ks>(value))), ...);
    }
    if (++row == size.rows) return;
    (item_at<Is>(inputs).next_row(), ...);
  }
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

}  // namespace weft::detail::cpu
