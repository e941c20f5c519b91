// One operand of a `map` or `iterate` of distributed arrays, and the ordinary operand that it gives
// for a box of points.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/mpi/operands.hpp>
#include <weft/mpi/stepped_array.hpp>
#include <weft/mpi/window_plan.hpp>
#include <weft/stencil/iterate.hpp>

namespace weft::detail::ranks {

/// A scalar, a bundle, an array of rank 0 or `step_number`: the same at every point.
template <class X>
class bound_constant {
 public:
  static constexpr bool is_spread = false;

  explicit bound_constant(const X& x) : x_(x) {}

  void check(const char* operation) const {
    if constexpr (array_like<X>) {
      if (x_.rank() == 0) return;
      fail<shape_error>(operation, ": an ordinary operand beside distributed arrays has shape ",
                        x_.shape(), ", and must have rank 0; make it a distributed_array");
    }
  }

  bool reads([[maybe_unused]] const buffer_record* record) const {
    if constexpr (array_like<X>) {
      const auto kept = access::keep(x_);
      for (const buffer_record* const each : kept.records()) {
        if (each != nullptr && each == record) return true;
      }
    }
    return false;
  }

  const X& for_steps(const auto& /*plan*/, const auto& /*points*/) const { return x_; }

  decltype(auto) for_step(const auto& /*plan*/, const auto& /*points*/,
                          [[maybe_unused]] int64_t number) const {
    if constexpr (is_step_number<X>) {
      return int64_t{number};
    } else {
      return (x_);
    }
  }

 private:
  const X& x_;
};

template <class Source>
class bound_array;

/// A distributed array, bare or bundled.
template <class Array, int Members>
class bound_array<sealed::spread_operand<Array, Members>> {
  using source_type = sealed::spread_operand<Array, Members>;
  static constexpr int array_rank = decltype(std::declval<Array&>().shape())::static_rank;

 public:
  using space = typename Array::space_type;
  using state_type = stepped_array<typename Array::value_type, array_rank, space>;
  static constexpr bool is_spread = true;
  static constexpr bool is_window = false;
  /// Of the points.
  static constexpr int rank = array_rank - int{Members > 0};
  using points_type = mpi::box<rank>;

  explicit bound_array(const source_type& source) : source_(source), own_(*source.array) {}
  bound_array(const bound_array&) = delete;
  bound_array& operator=(const bound_array&) = delete;
  ~bound_array() = default;

  const grid& whole() const { return grid_access::of(source_.array->grid()); }
  int bundled_axis() const { return source_.axis; }

  /// That of the first operand on the same array.
  state_type& state() const { return *state_; }
  bool owns_state() const { return state_ == &own_; }

  /// Whether `earlier` is on the same array. They then share its state.
  template <class Other>
  bool joins([[maybe_unused]] const Other& earlier) {
    if constexpr (std::same_as<typename Other::state_type, state_type>) {
      if (&earlier.state().of() != source_.array) return false;
      state_ = &earlier.state();
      if (earlier.bundled_axis() != bundled_axis()) state_->is_read_around = true;
      return true;
    } else {
      return false;
    }
  }

  void check(const char* operation) const {
    state_->check_usable(operation);
    if constexpr (Members > 0) {
      const partition& blocks = whole().blocks;
      if (blocks.shape[source_.axis] != Members) {
        fail<shape_error>("bundled: axis ", source_.axis, " of shape ", blocks.shape,
                          " does not have ", Members, " elements");
      }
      if (blocks.parts[source_.axis] != 1) {
        fail<value_error>("bundled: the decomposition cuts axis ", source_.axis, " into ",
                          blocks.parts[source_.axis], " parts; set its option parts to 1 there");
      }
    }
  }

  std::array<cut_axis, std::size_t{rank}> cuts() const {
    const auto& [start, shape] = whole().mine;
    const partition& blocks = whole().blocks;
    std::array<cut_axis, std::size_t{rank}> each{};
    for (std::size_t axis = 0; axis < each.size(); ++axis) {
      const auto own = static_cast<std::size_t>(array_axis(static_cast<int>(axis)));
      each[axis] = {&blocks.cuts[own], start[own], start[own] + shape[own], blocks.halo[own],
                    blocks.periodic[own] != 0};
    }
    return each;
  }

  static std::array<axis_reach, std::size_t{rank}> reach() { return {}; }

  /// What must be the same on all ranks.
  std::string describe() const {
    std::string text = "array " + std::to_string(state_->serial()) + " of " +
                       type_name<typename Array::value_type>();
    if constexpr (Members > 0) text += " bundled on axis " + std::to_string(source_.axis);
    return text;
  }

  int array_axis(int axis) const { return axis + int{Members > 0 && axis >= source_.axis}; }

  /// The elements of the array at `points`.
  mpi::box<array_rank> elements(const points_type& points) const {
    mpi::box<array_rank> part;
    if constexpr (Members > 0) part.shape[source_.axis] = Members;
    for (int axis = 0; axis < rank; ++axis) {
      part.start[array_axis(axis)] = points.start[axis];
      part.shape[array_axis(axis)] = points.shape[axis];
    }
    return part;
  }

  auto for_steps(const window_plan<rank>& /*plan*/, const points_type& points) const {
    return ranks::local_operand(source_, state_->now(elements(points)));
  }

  auto for_step(const window_plan<rank>& plan, const points_type& points,
                int64_t /*number*/) const {
    return for_steps(plan, points);
  }

  auto destination(const points_type& points) const {
    return ranks::local_operand(source_, state_->next(elements(points)));
  }

 private:
  source_type source_;
  state_type own_;
  state_type* state_ = &own_;
};

template <class Window>
class bound_window;

template <class Source, class Rules, int... Radii>
class bound_window<sealed::spread_window<Source, Rules, Radii...>> : public bound_array<Source> {
  using base = bound_array<Source>;
  static constexpr std::size_t axes = sizeof...(Radii);
  static constexpr std::make_index_sequence<axes> each_axis{};

 public:
  static constexpr bool is_window = true;
  using base::rank;
  using typename base::points_type;

  explicit bound_window(const sealed::spread_window<Source, Rules, Radii...>& given)
      : base(given.source), rules_(given.rules) {}

  std::array<axis_reach, axes> reach() const {
    return std::apply(
        [](const auto&... ends) {
          return std::array{axis_reach{Radii, {ends.low.kind, ends.high.kind}}...};
        },
        rules_);
  }

  std::string describe() const {
    constexpr std::array names{"wrap", "edge", "reflect", "symmetric", "constant", "valid"};
    std::string text = base::describe() + " in a window";
    for (const auto& [radius, ends] : reach()) {
      text += " [" + std::to_string(radius);
      for (const end_kind end : ends) (text += ' ') += names[static_cast<std::size_t>(end)];
      text += ']';
    }
    return text;
  }

  /// A window that has at least `points`. It is writable, if the array is.
  auto for_steps(const window_plan<rank>& plan, const points_type& points) const {
    return around(plan, cuts_for(plan, points), each_axis);
  }

  /// The windows of exactly `points`.
  auto for_step(const window_plan<rank>& plan, points_type points, int64_t /*number*/) const {
    const auto cuts = cuts_for(plan, points);
    for (std::size_t axis = 0; axis < axes; ++axis) points.start[axis] = cuts[axis].skipped;
    return compound_operand{ranks::part_of(around(plan, cuts, each_axis).inner, points)};
  }

 private:
  using cuts_type = std::array<window_cut, axes>;

  cuts_type cuts_for(const window_plan<rank>& plan, const points_type& points) const {
    const auto read = reach();
    cuts_type cuts{};
    for (std::size_t axis = 0; axis < axes; ++axis) {
      cuts[axis] =
          plan[static_cast<int>(axis)].cut(read[axis], points.start[axis], points.shape[axis]);
    }
    return cuts;
  }

  template <std::size_t... Axes>
  auto around(const window_plan<rank>& plan, const cuts_type& cuts,
              std::index_sequence<Axes...>) const {
    const auto opened = [](auto ends, const window_cut& cut) {
      if (cut.is_open[0]) ends.low.kind = end_kind::valid;
      if (cut.is_open[1]) ends.high.kind = end_kind::valid;
      return ends;
    };
    const points_type seen{{cuts[Axes].start...}, {cuts[Axes].length...}};
    return weft::window<Radii...>(base::for_steps(plan, seen),
                                  opened(std::get<Axes>(rules_), cuts[Axes])...);
  }

  Rules rules_;
};

/// What the bound operand of `x` is made from.
template <class X>
decltype(auto) to_bind(X&& x) {
  if constexpr (spread_source<X>) {
    return ranks::source_of(std::forward<X>(x));
  } else {
    return std::as_const(x);
  }
}

template <class X>
struct bound : std::type_identity<bound_constant<X>> {};
template <class X>
  requires is_spread_operand<X>
struct bound<X> : std::type_identity<bound_array<X>> {};
template <class X>
  requires is_spread_window<X>
struct bound<X> : std::type_identity<bound_window<X>> {};

template <class X>
using bound_t =
    typename bound<std::remove_cvref_t<decltype(ranks::to_bind(std::declval<X>()))>>::type;

}  // namespace weft::detail::ranks
