// Calling a user's functor for each index of a shape on the device, and adding atomically there.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/cuda/for_each.cuh>
#include <weft/kernels/index_box.hpp>

namespace weft::detail::gpu {

/// Thread `n` takes row-major position `n` of a box, so neighbours differ on the last axis. A box
/// is small enough for `fast_divisor`.
template <class Function, std::size_t... Axes>
struct index_traversal {
  static constexpr int rank = sizeof...(Axes);
  Function function;
  int64_t first[room_for(rank)];
  fast_divisor extents[room_for(rank)];

  __device__ __forceinline__ void operator()([[maybe_unused]] std::uint32_t thread) const {
    [[maybe_unused]] std::uint32_t offset[room_for(rank)];
#pragma unroll
    for (int axis = rank - 1; axis > 0; --axis) offset[axis] = extents[axis].take_digit(thread);
    offset[0] = thread;
    if constexpr (takes_indices<Function>(std::index_sequence<Axes...>{})) {
      static_cast<void>(function((first[Axes] + offset[Axes])...));
    }
  }
};

template <int Rank, class Function, std::size_t... Axes>
void launch_box(const index_box<Rank>& box, const Function& function,
                std::index_sequence<Axes...> /*axes*/) {
  gpu::launch(element_count(box.extents),
              index_traversal<Function, Axes...>{
                  function, {box.first[Axes]...}, {fast_divisor(box.extents[Axes])...}});
}

/// Calls `function(i, j, ...)` for each index of `shape`, which is not empty.
template <int Rank, class Function>
void for_each_index(const shape_t<Rank>& shape, const Function& function) {
  cut_into_boxes(index_box<Rank>{{}, shape}, launch_limit, [&](const index_box<Rank>& box) {
    gpu::launch_box(box, function, std::make_index_sequence<std::size_t{Rank}>{});
  });
}

/// CUDA adds integers of 32 bits and more. A narrower one is replaced inside its aligned word,
/// as `cuda::atomic_ref` does, whose header would slow down the build of every file.
template <class T>
__device__ void atomic_add(T& target, T value) {
  if constexpr (floating<T>) {
    atomicAdd(&target, value);
  } else if constexpr (sizeof(T) >= sizeof(unsigned)) {
    using word = std::conditional_t<sizeof(T) == sizeof(unsigned), unsigned, unsigned long long>;
    atomicAdd(reinterpret_cast<word*>(&target), static_cast<word>(value));
  } else {
    const auto byte = reinterpret_cast<std::uintptr_t>(&target) % sizeof(unsigned);
    auto* const word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(&target) - byte);
    const auto shift = static_cast<unsigned>(byte * CHAR_BIT);
    const unsigned mask = unsigned{highest<std::make_unsigned_t<T>>} << shift;
    const unsigned addend = static_cast<unsigned>(value) << shift;
    unsigned seen = *static_cast<volatile unsigned*>(word), expected;
    do {
      expected = seen;
      seen = atomicCAS(word, expected, (expected & ~mask) | ((expected + addend) & mask));
    } while (seen != expected);
  }
}

}  // namespace weft::detail::gpu
