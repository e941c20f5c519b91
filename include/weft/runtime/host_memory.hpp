// Allocating, clearing and copying host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/space.hpp>
#include <weft/runtime/recording.hpp>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace weft::detail {

/// What a space does with raw bytes. `gpu` is the ordinal that owns them.
template <class Space>
struct memory {
  static_assert(never<Space>,
                "weft: device arrays need CUDA's headers; link weft::cuda or compile with nvcc");
};

template <>
struct memory<host> {
  /// A cache line, and the widest vector.
  static constexpr std::size_t alignment = 64;

  static int current_gpu() { return no_gpu; }

  static void* allocate(const char* operation, std::size_t bytes, int /*gpu*/) {
    refuse_if_recording("makes a host array", operation);
    void* data = ::operator new(bytes, std::align_val_t{alignment}, std::nothrow);
    if (data == nullptr) {
      fail<memory_error>(operation, ": out of host memory for ", bytes, " bytes");
    }
    prefer_huge_pages(data, bytes);
    return data;
  }

  static void release(void* data, int /*gpu*/) noexcept {
    ::operator delete(data, std::align_val_t{alignment});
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

 private:
  /// Huge pages save page faults on the first touch, and TLB misses in transposing loops.
  static void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (bytes < 2 * huge_page) return;
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % huge_page;
    // Only advice: where the kernel declines, the memory works as it is.
    static_cast<void>(madvise(static_cast<std::byte*>(data) + skipped,
                              (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE));
#endif
  }
};

}  // namespace weft::detail
