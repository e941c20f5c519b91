// What `iterate` asks of a space: several steps of a point function in one pass over memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/normal_form.hpp>
#include <weft/detail/form/state_field.hpp>
#include <weft/runtime/buffer.hpp>

namespace weft::detail {

/// `count` steps, whose `step_number` starts at `first`.
struct step_span {
  int64_t first = 0;
  int64_t count = 0;
  /// Bit `2 * axis + side` marks an end whose rim is a halo, which holds only for the first step.
  /// Each later step leaves out one more radius there, and the points left out become undefined.
  /// Every window on the state is `valid` at such an end.
  std::uint64_t open_ends = 0;

  bool is_open(int axis, int side) const { return (open_ends >> (2 * axis + side) & 1U) != 0; }
};

/// The call of a point function. `Counts` says of each argument whether it is `step_number`, which
/// is a constant of the node.
template <class Node, class Counts>
struct step_call;

template <class T, class Op, class... Arguments, bool... Counts>
struct step_call<call_node<T, Op, Arguments...>, std::integer_sequence<bool, Counts...>> {
  using node_type = call_node<T, Op, Arguments...>;
  node_type node;

  /// The node for the step with this `number`.
  node_type at(int64_t number) const {
    node_type result = node;
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      (set<Counts>(item_at<Is>(result.arguments), number), ...);
    }(std::index_sequence_for<Arguments...>{});
    return result;
  }

 private:
  template <bool IsCount, class Argument>
  static void set([[maybe_unused]] Argument& argument, [[maybe_unused]] int64_t number) {
    if constexpr (IsCount) argument.value = number;
  }
};

/// The function's inputs are the `Fields`, and then the `Leaves`, which it only reads. The elements
/// of its result are the members of the fields, in order.
template <class Call, class Fields, class Leaves, int Rank>
struct steps_job;

template <class Call, std::size_t... Fs, class... Fields, class Leaves, int Rank>
struct steps_job<Call, slots<std::index_sequence<Fs...>, Fields...>, Leaves, Rank> {
  using call_type = Call;
  using fields_type = tuple<Fields...>;
  using leaves_type = Leaves;
  static constexpr int static_rank = Rank;
  static constexpr bool has_neighbours = (Fields::is_window || ...);
  /// Of the state, at one point.
  static constexpr int bytes = (... + Fields::bytes);
  /// The place of field `F`'s first member in a result.
  template <std::size_t F>
  static constexpr int component_of = start_of<F, Fields::members...>;

  Call call;
  fields_type fields;
  Leaves leaves;
  /// The points that are computed, without any rim.
  shape_t<Rank> shape;
  /// For the tracks of `leaves`.
  int64_t strides[room_for(capacity<Rank>)][room_for(track_count<Leaves>)];
  int gpu;
  step_span steps;

  /// How far along `axis` one step carries a value.
  static WEFT_HD WEFT_INLINE constexpr int radius(int axis) {
    int widest = 0;
    ((widest = Fields::radius(axis) > widest ? Fields::radius(axis) : widest), ...);
    return widest;
  }

  /// The points that a step computes, after `done` steps.
  point_range<Rank> points(int64_t done = 0) const {
    point_range<Rank> range{shape.rank(), {}, {}};
    for (int axis = 0; axis < shape.rank(); ++axis) {
      range.first[axis] = steps.is_open(axis, 0) ? done * radius(axis) : 0;
      range.last[axis] = shape[axis] - (steps.is_open(axis, 1) ? done * radius(axis) : 0);
    }
    return range;
  }

  /// Gives the windows a spare copy, or with `for_all` every field, and returns the owners. Until
  /// then a field's spare is the caller's copy again.
  template <class Space>
  [[nodiscard]] auto make_spares(bool for_all) {
    const auto make = [&]<class Field>(Field& field) -> buffer<Space> {
      if (!for_all && !Field::is_window) return nullptr;
      const auto whole = field.layout_of(0, field.with_rim(points()), gpu);
      auto room = allocate<typename Field::value_type, Space>("iterate", whole.shape, gpu);
      field.place_spare(room.elements.data, points());
      return std::move(room.owner);
    };
    return std::array{make(item_at<Fs>(fields))...};
  }
};

/// `run(job)` takes all the steps, several in each pass, and leaves the result in the caller's own
/// copy. Where that would not pay it does nothing, and returns false. It allocates before it
/// writes, and at most one copy of the state beyond a bounded workspace.
///
/// It is called after every check and with the right GPU current. There are points and steps, and
/// the leaves are ready to read and lie apart from the state. The function is called only with
/// values that the step-by-step loop gives it too, since it may index or loop by them.
template <class Space>
struct steps_backend {
  static_assert(never<Space>,
                "weft: evaluating a device expression needs nvcc; move this code to a .cu file");
};

/// `call`, for `count` steps from `first` on, of `Fields` that have no neighbours.
template <class Call, class Fields>
struct repeated_node;

template <class Call, class Indices, class... Fields>
struct repeated_node<Call, slots<Indices, Fields...>> {
  using value_type = outputs<typename Fields::value_type...>;
  static constexpr int inputs = Call::node_type::inputs;

  Call call;
  int64_t first;
  int64_t count;
};

}  // namespace weft::detail
