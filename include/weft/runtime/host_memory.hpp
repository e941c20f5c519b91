// Allocating, clearing and copying host memory.
#pragma once

#include <cstddef>
#include <cstring>

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/space.hpp>
#include <weft/runtime/host_pool.hpp>
#include <weft/runtime/recording.hpp>

namespace weft::detail {

/// What a space does with raw bytes. `gpu` is the ordinal that owns them.
template <class Space>
struct memory {
  static_assert(never<Space>,
                "weft: device arrays need CUDA's headers; link weft::cuda or compile with nvcc");
};

template <>
struct memory<host> {
  static int current_gpu() { return no_gpu; }

  static void* allocate(const char* operation, std::size_t bytes, int /*gpu*/) {
    refuse_if_recording("makes a host array", operation);
    void* data = host_pool::shared().allocate(bytes);
    if (data == nullptr) {
      fail<memory_error>(operation, ": out of host memory for ", bytes, " bytes");
    }
    return data;
  }

  static void release_block(void* data, std::size_t bytes) noexcept {
    host_pool::shared().release(data, bytes);
  }

  /// Call before an operation reads or writes these buffers, at most the `bytes()` of each.
  static WEFT_INLINE void begin_use(record_list records, use how, const auto& bytes) {
    for (const buffer_record* const record : records) {
      if (record != nullptr && record->copies != nullptr) [[unlikely]] {
        record->copies->await(bytes(), how);
      }
    }
  }

  static void hand_over(const char* /*operation*/, int /*gpu*/) {}

  static void clear(void* data, std::size_t bytes, int /*gpu*/) { std::memset(data, 0, bytes); }

  static void copy(void* to, const void* from, std::size_t bytes, int /*gpu*/) {
    refuse_recorded_host_work();
    std::memcpy(to, from, bytes);
  }
};

}  // namespace weft::detail
