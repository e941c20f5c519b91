// How a kernel tells the host of an index out of range.
#pragma once

#include <cstdint>

#include <weft/core/error.hpp>

namespace weft::detail {

/// One thread of a kernel fills it, and the next wait throws it and clears it.
struct index_fault {
  static constexpr unsigned clear = 0;
  static constexpr unsigned being_written = 1;
  static constexpr unsigned raised = 2;

  unsigned state = clear;
  /// A string of the host's, which the device never reads.
  const char* operation = nullptr;
  std::int64_t index = 0;
  std::int64_t extent = 0;
};

[[noreturn]] inline void fail_index(const char* operation, std::int64_t index,
                                    std::int64_t extent) {
  fail<index_error>(operation, ": index ", index, " is out of range for extent ", extent);
}

}  // namespace weft::detail
