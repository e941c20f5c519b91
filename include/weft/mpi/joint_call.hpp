// The operands of one `map` or `iterate` of distributed arrays, taken together: checks and plan.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/mpi/bound_operand.hpp>

namespace weft::detail::ranks {

/// The function takes the first `Arguments` of the `Operands`. Its `Results` go into those from
/// `FirstTarget` on, which in `iterate` are arguments too.
template <std::size_t Arguments, std::size_t FirstTarget, std::size_t Results, class... Operands>
class joint_call {
  /// Its decomposition stands for all.
  using leader = std::tuple_element_t<FirstTarget, std::tuple<Operands...>>;

 public:
  using space = typename leader::space;
  static constexpr int rank = leader::rank;
  using points_type = mpi::box<rank>;

  template <class... Xs>
  explicit joint_call(const char* operation, const Xs&... xs)
      : operation_(operation), operands_(xs...) {}

  const grid& whole() const { return std::get<FirstTarget>(operands_).whole(); }
  const window_plan<rank>& plan() const { return *plan_; }

  /// Whether an array that changes is more than one operand.
  bool has_feedback() const { return has_feedback_; }

  /// What must be the same on all ranks.
  std::string describe() const {
    std::string text = "with ";
    each_spread([&](const auto& operand) { (text += operand.describe()) += ", "; });
    return text + "on " + whole().text;
  }

  /// All that can fail before the first step. It involves no other rank, and writes nothing.
  void prepare(int64_t steps) {
    refuse_if_recording("talks to other ranks", operation_);
    std::apply([&](const auto&... each) { (each.check(operation_), ...); }, operands_);
    check_alike();
    join_operands(std::index_sequence_for<Operands...>{});
    check_constants();
    make_plan(steps);
    each_array([&](auto& state) { state.prepare(operation_, steps); });
  }

  /// Calls `visit(operand)` for each distributed one.
  void each_spread(const auto& visit) const {
    const auto if_spread = [&]<class Operand>([[maybe_unused]] const Operand& operand) {
      if constexpr (Operand::is_spread) visit(operand);
    };
    std::apply([&](const auto&... each) { (if_spread(each), ...); }, operands_);
  }

  /// Calls `visit(state)` once for each array.
  void each_array(const auto& visit) const {
    each_spread([&](const auto& operand) {
      if (operand.owns_state()) visit(operand.state());
    });
  }

  /// Gives `visit(operands...)` of those that the function takes.
  decltype(auto) with_arguments(const auto& visit) const {
    return with<0>(visit, std::make_index_sequence<Arguments>{});
  }

  /// The same of those that take its results.
  decltype(auto) with_targets(const auto& visit) const {
    return with<FirstTarget>(visit, std::make_index_sequence<Results>{});
  }

 private:
  template <std::size_t First, std::size_t... Is>
  decltype(auto) with(const auto& visit, std::index_sequence<Is...>) const {
    return visit(std::get<First + Is>(operands_)...);
  }

  /// A bundled array has one more axis than the others, so only the points' axes are compared.
  void check_alike() const {
    const auto cuts = std::get<FirstTarget>(operands_).cuts();
    int gpu = no_gpu;
    each_spread([&](const auto& operand) {
      gpu = common_gpu(operation_, gpu, operand.state().gpu());
      if (operand.whole().ranks != whole().ranks) {
        fail<shape_error>(operation_, ": the arrays are on different communicators");
      }
      if (operand.cuts() == cuts) return;
      fail<shape_error>(operation_, ": one array has ", whole().text, ", and another ",
                        operand.whole().text);
    });
  }

  static constexpr bool is_target(std::size_t i) {
    return std::cmp_greater_equal(i, FirstTarget) && i < FirstTarget + Results;
  }

  template <std::size_t... Is>
  void join_operands(std::index_sequence<Is...> all) {
    (join<Is>(all), ...);
  }

  template <std::size_t I, std::size_t... Js>
  void join(std::index_sequence<Js...>) {
    using type = std::tuple_element_t<I, std::tuple<Operands...>>;
    if constexpr (type::is_spread) {
      auto& operand = std::get<I>(operands_);
      const auto joins = [&]<class Other>([[maybe_unused]] const Other& other) {
        if constexpr (Other::is_spread) {
          return operand.joins(other);
        } else {
          return false;
        }
      };
      const bool is_repeated = ((std::cmp_less(Js, I) && joins(std::get<Js>(operands_))) || ...);
      auto& state = operand.state();
      if (is_target(I) && state.changes) {
        fail<value_error>(operation_, FirstTarget == 0 ? ": two operands of the state overlap"
                                                       : ": two destinations overlap");
      }
      state.changes = state.changes || is_target(I);
      state.is_read_around = state.is_read_around || type::is_window;
      has_feedback_ = has_feedback_ || (is_repeated && state.changes);
    }
  }

  /// An element of a block is another on each rank, so no one process could give those results.
  void check_constants() const {
    const auto check = [&]<class Operand>([[maybe_unused]] const Operand& operand) {
      if constexpr (!Operand::is_spread) {
        each_array([&](const auto& state) {
          if (!state.changes || !operand.reads(state.record())) return;
          fail<value_error>(operation_,
                            ": an ordinary operand overlaps a distributed array that is written");
        });
      }
    };
    std::apply([&](const auto&... each) { (check(each), ...); }, operands_);
  }

  void make_plan(int64_t steps) {
    std::array<operand_reach<rank>, (std::size_t{Operands::is_spread} + ...)> reaches{};
    std::size_t count = 0;
    each_spread([&](const auto& each) { reaches[count++] = {each.reach(), each.state().changes}; });
    plan_.emplace(operation_, std::get<FirstTarget>(operands_).cuts(), reaches, steps,
                  std::same_as<space, host>);
    each_spread([&](const auto& operand) {
      int axis = 0;
      for (const axis_reach& read : operand.reach()) {
        const axis_plan& along = plan()[axis];
        operand.state().need_halo(operand.array_axis(axis++), along.width(read, plan().depth()),
                                  along.wraps());
      }
    });
  }

  const char* operation_;
  std::tuple<Operands...> operands_;
  std::optional<window_plan<rank>> plan_;
  bool has_feedback_ = false;
};

}  // namespace weft::detail::ranks
