// Running a point function on distributed arrays: rounds of one exchange and some steps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <weft/mpi/joint_call.hpp>

namespace weft::detail::ranks {

/// `Call` is a `joint_call`. A `map` is one step, whose results need not go into its arguments.
template <bool IsIterate, class Function, class Call>
class rounds {
 public:
  rounds(Function& function, Call& call) : function_(function), call_(call) {}

  /// Collective. `count()` gives the number of steps, or throws.
  void run(const auto& count) {
    int64_t steps = 0;
    mine_.attempt([&] {
      steps = count();
      call_.prepare(steps);
      try_arguments();
    });
    if (checks())
      arguments_ = (IsIterate ? std::to_string(steps) + " times " : "") + call_.describe();
    agree();
    if (steps == 0) return;

    call_.each_array([](auto& state) { state.begin_writing(); });
    const bool has_points = element_count(call_.plan().points(0).shape) > 0;
    for (int64_t done = 0, round = 1; done < steps; ++round) {
      // Rounds of about one depth compute the fewest points twice.
      const int64_t rounds_left = (steps - done - 1) / call_.plan().depth() + 1;
      const int64_t depth = (steps - done - 1) / rounds_left + 1;
      exchange(done == 0);
      if (has_points) mine_.attempt([&] { take_round(done, depth, steps); });
      done += depth;
      if (round % rounds_between_checks == 0) agree();
    }
    mine_.attempt([&] { bring_home(); });
    agree();
    call_.each_array([](const auto& state) { state.end_writing(); });
  }

 private:
  using space = typename Call::space;
  using points_type = typename Call::points_type;
  static constexpr auto operation = IsIterate ? "iterate" : "map";

  /// So many that the checks cost nothing, and so few that a failure soon ends a long run.
  static constexpr int64_t rounds_between_checks = 256;

  bool checks() const { return IsIterate || call_.whole().checks_exchanges; }

  /// Throws on every rank if one has failed. Without checks, on that rank alone.
  void agree() const {
    if (checks()) return call_.whole().ranks->agree(operation, arguments_, mine_);
    if (mine_.failed) travelling_errors::raise(mine_.kind, mine_.message);
    check_running(operation);
  }

  /// Finds what only an ordinary operand refuses, such as a constant that its type cannot hold.
  void try_arguments() const {
    const points_type points = call_.plan().points(0);
    if (element_count(points.shape) == 0) return;
    call_.with_arguments([&](const auto&... each) {
      Function copy = function_;
      static_cast<void>(detail::mapped<space>(
          operation, copy, detail::unwrapped(each.for_step(call_.plan(), points, 0))...));
    });
  }

  /// The arrays that never change are exchanged only the first time.
  void exchange(bool is_first) {
    const auto each_exchanged = [&](const auto& visit) {
      call_.each_array([&](const auto& state) {
        if (is_first || state.changes) visit(state);
      });
    };
    each_exchanged([&](const auto& state) { state.start_exchange(operation, mine_); });
    // Every message is waited for, so that none is left over if a neighbour has gone.
    outcome waited;
    each_exchanged([&](const auto& state) {
      outcome one;
      one.attempt([&] { state.wait(operation); });
      if (one.failed) waited = one;
    });
    if (waited.failed) travelling_errors::raise(waited.kind, waited.message);
    mine_.attempt([&] { each_exchanged([](const auto& state) { state.finish_exchange(); }); });
  }

  void take_round(int64_t first, int64_t count, int64_t steps) {
    if constexpr (IsIterate) {
      if (!goes_step_by_step_ && count > 1 && take_at_once(first, count)) return;
    }
    if (!goes_step_by_step_) {
      call_.each_array([&](auto& state) { state.make_spares(operation, steps - first); });
      if (steps - first > 1) carry_rims_over();
      goes_step_by_step_ = true;
    }
    for (int64_t step = 0; step < count; ++step) {
      call_.each_array([&](auto& state) { state.begin_step(first + step + 1 == steps); });
      take_step(call_.plan().points(count - 1 - step), first + step);
      call_.each_array([](auto& state) { state.end_step(); });
    }
  }

  void take_step(const points_type& points, int64_t number) const {
    const auto targets = call_.with_targets(
        [&](const auto&... each) { return weft::into(each.destination(points)...); });
    call_.with_arguments([&](const auto&... each) {
      weft::map(function_, each.for_step(call_.plan(), points, number)..., targets);
    });
  }

  /// Offers a round to the space's back end, which makes its own spare, and so gets this one's
  /// room.
  bool take_at_once(int64_t first, int64_t count) const {
    const points_type points = call_.plan().points(count - 1);
    step_span span{first, count, 0};
    for (int end = 0; end < 2 * Call::rank; ++end) {
      if (call_.plan()[end / 2].recedes(end % 2, count - 1))
        span.open_ends |= std::uint64_t{1} << end;
    }
    if (call_.has_feedback() || !has_plain_ends(points, span)) return false;
    call_.each_array([](auto& state) { state.drop_spares(); });
    bool is_taken = false;
    const auto offer = [&](auto& steps) {
      try {
        is_taken = steps.run_if_fast();
      } catch (const memory_error&) {
        // It has written nothing, and single steps need less.
      }
    };
    call_.with_arguments([&](const auto&... each) {
      Function copy = function_;
      detail::with_stepper(span, offer, copy, each.for_steps(call_.plan(), points)...);
    });
    return is_taken;
  }

  /// Whether every window has just `points`, and is open where they recede. One that is near the
  /// end of the array but not at it is neither.
  bool has_plain_ends(const points_type& points, const step_span& span) const {
    bool are_plain = true;
    call_.each_spread([&](const auto& operand) {
      int axis = 0;
      for (const axis_reach& read : operand.reach()) {
        const auto cut = call_.plan()[axis].cut(read, points.start[axis], points.shape[axis]);
        const int rims = read.radius * (int{cut.is_open[0]} + int{cut.is_open[1]});
        are_plain = are_plain && cut.length - rims == points.shape[axis] &&
                    (cut.is_open[0] || !span.is_open(axis, 0)) &&
                    (cut.is_open[1] || !span.is_open(axis, 1));
        ++axis;
      }
    });
    return are_plain;
  }

  /// Under `valid` no step writes the rim, so the spare needs it too: in the halos as well, since a
  /// round reads both copies after an exchange of one.
  void carry_rims_over() const {
    call_.with_targets([&](const auto&... each) { (carry_rim_over(each), ...); });
  }

  void carry_rim_over(const auto& operand) const {
    for (int end = 0; end < 2 * Call::rank; ++end) {
      const auto [start, length] = call_.plan()[end / 2].rim(end % 2);
      if (length == 0) continue;
      auto slab = operand.state().padded();
      slab.start[operand.array_axis(end / 2)] = start;
      slab.shape[operand.array_axis(end / 2)] = length;
      operand.state().carry_over(slab);
    }
  }

  void bring_home() const {
    const points_type points = call_.plan().points(0);
    call_.with_targets(
        [&](const auto&... each) { (each.state().bring_home(each.elements(points)), ...); });
  }

  Function& function_;
  Call& call_;
  outcome mine_;
  std::string arguments_;
  /// Once a round has gone so, all later ones do, since the state may be in the spare.
  bool goes_step_by_step_ = false;
};

}  // namespace weft::detail::ranks
