// Ownership of one allocation, of any kind of memory.
#pragma once

#include <cstddef>
#include <memory>

#include <weft/core/space.hpp>

namespace weft::detail {

struct releaser {
  void (*release)(void* data, int gpu) noexcept = nullptr;
  int gpu = no_gpu;
  /// In place of `release`, for memory whose pool must be told its size.
  void (*release_block)(void* data, std::size_t bytes) noexcept = nullptr;
  std::size_t bytes = 0;

  void operator()(void* data) const noexcept {
    release != nullptr ? release(data, gpu) : release_block(data, bytes);
  }
};

using allocation = std::unique_ptr<void, releaser>;

}  // namespace weft::detail
