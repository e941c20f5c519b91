// Repeating a captured step until a condition holds.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/array/evaluate.hpp>
#include <weft/runtime/graph.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/loop_condition.cuh>
#include <weft/runtime/device_loop.hpp>
#endif

namespace weft {
namespace detail {

/// How a loop's last launch ended.
template <class Space>
struct loop_outcome {
  array<std::int64_t, 0, Space> steps;
  array<bool, 0, Space> is_done;
};

/// `make(step, test, at_most, outcome)` gives the function that runs a loop. `test()` writes the
/// condition to `outcome.is_done`. The caller keeps both for as long as that function.
template <class Space>
struct loop_backend {
  static_assert(never<Space>,
                "weft: capture_until on the device needs nvcc; move this code to a .cu file");
};

template <>
struct loop_backend<host> {
  template <class Step, class Test>
  static std::function<void()> make(Step&& step, Test& test, std::int64_t at_most,
                                    loop_outcome<host>& outcome) {
    // Shared, because a `std::function` cannot hold a step that only moves.
    const auto kept = std::make_shared<std::decay_t<Step>>(std::forward<Step>(step));
    return [kept, &test, at_most, &outcome] {
      for (std::int64_t taken = 0;; ++taken) {
        outcome.steps = taken;
        test();
        if (weft::item(outcome.is_done) || taken == at_most) return;
        static_cast<void>((*kept)());
      }
    };
  }
};

#ifdef __CUDACC__
template <>
struct loop_backend<device> {
  template <class Step, class Test>
  static std::function<void()> make(Step&& step, Test& test, std::int64_t at_most,
                                    loop_outcome<device>& outcome) {
    const auto decide = [&](cudaGraphConditionalHandle condition, bool is_first) {
      test();
      gpu::launch(1, gpu::loop_decision{condition, access::source_layout_of(outcome.is_done).data,
                                        access::layout_of(outcome.steps).data, at_most, is_first});
    };
    return gpu::record_loop([&] { static_cast<void>(step()); }, decide,
                            access::place_of(outcome.steps).data);
  }
};
#endif

template <class Space, class E>
void write_condition(array<bool, 0, Space>& to, const E& condition) {
  if constexpr (std::same_as<Space, host> && std::same_as<E, bool>) {
    to = condition;
  } else if constexpr (!array_like<E>) {
    static_assert(
        never<E>,
        "weft: the function that gives capture_until its condition must return an array or "
        "an expression; on the host a bool will do");
  } else {
    static_assert(
        std::same_as<value_t<E>, bool> && (static_rank_v<E> == 0 || static_rank_v<E> == dyn),
        "weft: the condition of capture_until must be one bool; compare, and use any or "
        "all in a function that returns it");
    if (condition.shape().rank() != 0) {
      fail<shape_error>("capture_until: the condition has shape ", condition.shape(),
                        ", and must have rank 0");
    }
    weft::assign(to, condition);
  }
}

/// A function that gives the condition afresh.
template <class Done>
auto condition_of(Done&& done) {
  if constexpr (array_like<Done>) {
    bool is_frozen = is_array<Done> && !std::is_lvalue_reference_v<Done>;
    if constexpr (is_expression<Done>) is_frozen = access::holds_temporary(done);
    if (is_frozen) {
      fail<value_error>(
          "capture_until: the condition holds a temporary array, such as the result "
          "of a reduction, which would never change; pass a function that returns "
          "the condition, or name that array");
    }
    auto lazy = detail::make_expression([&] { return access::lazy_form_of(done); },
                                        std::forward<Done>(done));
    return [lazy = std::move(lazy)] { return lazy; };
  } else {
    static_assert(std::invocable<std::decay_t<Done>&>,
                  "weft: a C++ bool would never change; give capture_until an array or an "
                  "expression, or a function that returns one");
    return std::forward<Done>(done);
  }
}

}  // namespace detail

/// A graph from `capture_until`. Its results are arrays in `Space`, which each launch overwrites:
/// later work can use them without a wait, and `item` brings them to the host.
template <detail::memory_space Space>
class loop_graph : public graph {
 public:
  /// No loop, to assign later.
  loop_graph() = default;

  loop_graph(detail::internal_t, graph loop, std::shared_ptr<detail::loop_outcome<Space>> outcome)
      : graph(std::move(loop)), outcome_(std::move(outcome)) {}

  /// How many steps the last launch ran.
  const array<std::int64_t, 0, Space>& steps() const { return outcome("steps").steps; }

  /// Whether the condition held when the last launch ended.
  const array<bool, 0, Space>& is_done() const { return outcome("is_done").is_done; }

 private:
  const detail::loop_outcome<Space>& outcome(const char* operation) const {
    if (!outcome_) detail::fail<value_error>(operation, ": the graph is empty, or was moved from");
    return *outcome_;
  }

  std::shared_ptr<detail::loop_outcome<Space>> outcome_;
};

/// As `capture`, but a launch repeats `step` until `done` holds, and `at_most` times. `done` is
/// tested before each step and after the last. It is a bool array or a lazy expression of rank 0,
/// or a function that returns one, which may also reduce.
template <detail::memory_space Space = device, std::invocable Step, class Done>
[[nodiscard]] loop_graph<Space> capture_until(Step&& step, Done&& done, std::int64_t at_most) {
  if (at_most < 0) {
    detail::fail<value_error>("capture_until: at_most is ", at_most, ", and must be at least 0");
  }
  detail::refuse_if_recording("starts another capture");
  const auto outcome = std::make_shared<detail::loop_outcome<Space>>();
  auto write = [outcome, condition = detail::condition_of(std::forward<Done>(done))]() mutable {
    detail::write_condition(outcome->is_done, condition());
  };
  // The replay keeps the test, and so the outcome and any array that the condition owns.
  const auto test = std::make_shared<decltype(write)>(std::move(write));
  auto replay = [test, loop = detail::loop_backend<Space>::make(std::forward<Step>(step), *test,
                                                                at_most, *outcome)] { loop(); };
  return {detail::internal_t{}, {detail::internal_t{}, std::move(replay)}, outcome};
}

}  // namespace weft
