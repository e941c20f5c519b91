// Ownership of one allocation, of any kind of memory.
#pragma once

#include <memory>

#include <weft/core/space.hpp>

namespace weft::detail {

struct releaser {
  void (*release)(void* data, int gpu) noexcept = nullptr;
  int gpu = no_gpu;
  void operator()(void* data) const noexcept { release(data, gpu); }
};

using allocation = std::unique_ptr<void, releaser>;

}  // namespace weft::detail
