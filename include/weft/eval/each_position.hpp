// Calling a functor once for each position, in either space.
#pragma once

#include <cstdint>

#include <weft/kernels/backend.hpp>
#include <weft/kernels/host/threads.hpp>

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

}  // namespace weft::detail
