// A stand-in for the CUDA runtime with two GPUs in host memory. It notes each use of a GPU's
// memory while another GPU is current.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

namespace fake {

struct allocation {
  std::vector<std::byte> bytes;
  int gpu;
};

struct runtime {
  int gpus = 2;
  int current = 0;
  std::size_t largest_allocation = 1 << 20;
  int misplaced_calls = 0;
  /// Whether a failure has yet to be collected with `cudaGetLastError`.
  bool failure_pending = false;
  std::map<const void*, allocation> allocations;

  /// The GPU that holds `pointer`, or -1.
  int owner_of(const void* pointer) const;
  void note_use(const void* pointer);
};

runtime& state();

}  // namespace fake
