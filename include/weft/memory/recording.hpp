// What the rest of the library sees of a capture in progress. It needs no CUDA.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace weft::detail {

class recording {
 public:
  using hook = std::function<void()>;

  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;

  /// Calls `last` after the step, while still capturing, so that it can add a node.
  void before_end(hook last) { before_end_.push_back(std::move(last)); }

  /// Calls `first` before each launch of the graph, with the launch's stream current.
  void before_each_replay(hook first) { before_each_replay_.push_back(std::move(first)); }

  /// Calls `cleanup`, which must not throw, once the capture is over, whether or not it failed.
  void on_exit(hook cleanup) { on_exit_.push_back(std::move(cleanup)); }

  /// Uninitialised device memory that lives as long as the graph, and that no temporary shares.
  virtual void* lasting(std::size_t bytes) = 0;

 protected:
  recording() = default;
  ~recording() = default;

  std::vector<hook> before_end_;
  std::vector<hook> before_each_replay_;
  std::vector<hook> on_exit_;
};

/// The capture that this thread is inside, or null.
inline recording*& current_recording() {
  static thread_local recording* current = nullptr;
  return current;
}

}  // namespace weft::detail
