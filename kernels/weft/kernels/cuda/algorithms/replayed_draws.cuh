// The kernel that moves a graph's draws on. A draw does not know its space, and may be made in a
// .cpp file, so it reaches this through a pointer.
#pragma once

#include <cstdint>

#include <weft/detail/sampling/draw.hpp>
#include <weft/kernels/cuda/each_position.cuh>

namespace weft::detail::gpu {

struct position_update {
  sampling::position* word;
  sampling::position value;
  bool adds;

  __device__ void operator()(int64_t /*only*/) const {
    *word = adds ? sampling::position{word->seed, word->counter + value.counter} : value;
  }
};

inline void update_position(sampling::position* word, sampling::position value, bool adds) {
  gpu::each_position(1, position_update{word, value, adds});
}

inline const auto provides_position_update = sampling::update_on_device = update_position;

}  // namespace weft::detail::gpu
