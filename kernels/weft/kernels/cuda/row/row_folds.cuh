// What both traversals with deferred reductions do with a thread's values and states.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/kernels/cuda/row/fold_sinks.cuh>

namespace weft::op {
struct add;
struct maximum;
struct minimum;
}  // namespace weft::op

namespace weft::detail::gpu {

inline constexpr int warp_bits = 5;

/// `first + count * step` in one instruction, where the compiler would take two or three.
__device__ __forceinline__ int64_t stepped(int64_t first, int count, int step) {
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(first) : "r"(count), "r"(step));
  return first;
}

/// `combine`, with one instruction for the extremes of floats in place of three.
template <class Fold, class State>
__device__ __forceinline__ State join(const Fold& fold, State a, State b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::same_as<State, float> && among<decltype(fold.op), op::maximum, op::minimum>) {
    if constexpr (std::same_as<decltype(fold.op), op::maximum>) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    } else {
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    }
    return a;
  } else
#endif
  {
    return gpu::combine(fold, a, b);
  }
}

/// `total` with the `values`, which are first combined as a tree.
template <class Fold, class State, class Value, int Count, class PositionOf>
__device__ __forceinline__ State absorb(const Fold& fold, State total, const Value (&values)[Count],
                                        [[maybe_unused]] const PositionOf& position_of) {
  State terms[Count];
#pragma unroll
  for (int item = 0; item < Count; ++item) {
    if constexpr (Fold::positional) {
      terms[item] = {values[item], position_of(item)};
    } else {
      terms[item] = convert<State>(values[item]);
    }
  }
#pragma unroll
  for (int apart = 1; apart < Count; apart *= 2) {
#pragma unroll
    for (int item = 0; item + apart < Count; item += 2 * apart) {
      terms[item] = gpu::join(fold, terms[item], terms[item + apart]);
    }
  }
  return gpu::join(fold, total, terms[0]);
}

/// `state` after `shuffle` has been applied to each of its words.
template <class State, class Shuffle>
__device__ __forceinline__ State shuffled(State state, const Shuffle& shuffle) {
  std::uint32_t words[(sizeof(State) + 3) / 4] = {};
  memcpy(words, &state, sizeof(State));
#pragma unroll
  for (std::uint32_t& word : words) word = shuffle(word);
  memcpy(&state, words, sizeof(State));
  return state;
}

/// Gives each group of `1 << bits` lanes, or the warp, its total. They are `1 << gap_bits` apart.
template <class Fold, class State>
__device__ __forceinline__ State share_total(const Fold& fold, State total, int bits,
                                             int gap_bits = 0) {
  const auto add_lane = [&](int bit) {
    total = gpu::join(fold, total, gpu::shuffled(total, [&](std::uint32_t word) {
                        return __shfl_xor_sync(whole_warp, word, 1 << bit << gap_bits);
                      }));
  };
  if (bits >= warp_bits) {
#pragma unroll
    for (int bit = 0; bit < warp_bits; ++bit) add_lane(bit);
  } else {
#pragma unroll 1
    for (int bit = 0; bit < bits; ++bit) add_lane(bit);
  }
  // Of +0 and -0 each lane may have kept its own.
  if constexpr (std::same_as<State, double> && !std::same_as<decltype(fold.op), op::add>) {
    const unsigned first = threadIdx.x & ~(((1U << bits) - 1) << gap_bits);
    total = __shfl_sync(whole_warp, total, static_cast<int>(first));
  }
  return total;
}

}  // namespace weft::detail::gpu
