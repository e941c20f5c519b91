// The kernel that moves a graph's draws on. A draw does not know its space, and may be made in a
// .cpp file, so it reaches this through a pointer.
#pragma once

#include <cstdint>

#include <weft/detail/sampling/draw.hpp>
#include <weft/kernels/cuda/for_each.cuh>

namespace weft::detail::gpu {

struct position_update {
  sampling::position* word;
  sampling::position value;
  bool adds;

  __device__ void operator()(std::uint32_t) const {
    *word = adds ? sampling::position{word->seed, word->counter + value.counter} : value;
  }
};

inline void update_position(sampling::position* word, sampling::position value, bool adds) {
  gpu::launch(1, position_update{word, value, adds});
}

inline const auto provides_position_update = sampling::update_on_device = update_position;

}  // namespace weft::detail::gpu
