// Calling a functor once for each position, in either space.
#pragma once

#include <concepts>
#include <cstdint>

#include <weft/kernels/backend.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/runs.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/each_position.cuh>
#endif

namespace weft::detail {

/// `run(count, step)` calls `step(0)` to `step(count - 1)` in any order, on the current GPU.
/// `weight` is the number of elements that one step handles.
template <class Space>
struct each_position : backend<Space> {};

template <>
struct each_position<host> {
  template <class Step>
  static void run(int64_t count, const Step& step, int64_t weight = 1) {
    cpu::share(count, count * weight, [&](int64_t first, int64_t last) {
      for (const Step own = step; first < last; ++first) own(first);
    });
  }
};

#ifdef __CUDACC__
template <>
struct each_position<device> {
  template <class Step>
  static void run(int64_t count, const Step& step, int64_t /*weight*/ = 1) {
    gpu::each_position(count, step);
  }
};
#endif

/// Has `step(line, first, last)` cover lines of one length: whole on the host, where the step's
/// loop is vectorised, and an element a thread on the device. `weight` is as for
/// `each_position`, for one element.
template <class Space, class Step>
void each_run(int64_t lines, int64_t length, const Step& step, int64_t weight = 1) {
  if (lines == 0 || length == 0) return;
  if constexpr (std::same_as<Space, host>) {
    each_position<Space>::run(lines, by_lines<Step>{step, length}, length * weight);
  } else {
    each_position<Space>::run(lines * length, by_elements<Step>{step, length});
  }
}

}  // namespace weft::detail
