// Recording a step once, and replaying it.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/space.hpp>
#include <weft/runtime/device_graph.hpp>

namespace weft {

/// A step that can be replayed, from `capture`. It borrows the buffers that the step used.
class graph {
 public:
  /// No step, to assign later.
  graph() = default;

  graph(detail::internal_t, std::function<void()> replay) : replay_(std::move(replay)) {}

  graph(graph&& other) noexcept : replay_(std::exchange(other.replay_, nullptr)) {}
  graph& operator=(graph&& other) noexcept {
    replay_ = std::exchange(other.replay_, nullptr);
    return *this;
  }
  ~graph() = default;

  /// Runs the step once: on the device, in the current stream and without waiting. It throws if
  /// one of the step's arrays has ended, taken another shape or been swapped since the capture.
  void launch() const {
    if (!replay_) detail::fail<value_error>("launch: the graph is empty, or was moved from");
    replay_();
  }

  void operator()() const { launch(); }

 private:
  std::function<void()> replay_;
};

/// Records the device work of `step()`, without running it. What a replay could not repeat throws,
/// and leaves every array as it was. For `host` the graph keeps `step`, and each launch calls it.
template <detail::memory_space Space = device, std::invocable Step>
[[nodiscard]] graph capture(Step&& step) {
  if constexpr (std::same_as<Space, host>) {
    // Shared, because a `std::function` cannot hold a step that only moves.
    const auto kept = std::make_shared<std::decay_t<Step>>(std::forward<Step>(step));
    return {detail::internal_t{}, [kept] { static_cast<void>((*kept)()); }};
  } else {
    return {detail::internal_t{},
            detail::graph_recorder<Space>::record([&] { static_cast<void>(step()); })};
  }
}

}  // namespace weft
