// The CUDA calls that weft makes, on the stand-in's state.
#include "memory/fake_runtime.hpp"

#include <cstring>
#include <iterator>
#include <utility>

#include <cuda_runtime_api.h>

namespace fake {

runtime& state() {
  static runtime only;
  return only;
}

int runtime::owner_of(const void* pointer) const {
  const auto after = allocations.upper_bound(pointer);
  if (after == allocations.begin()) return -1;
  const allocation& found = std::prev(after)->second;
  return std::less<>()(pointer, found.bytes.data() + found.bytes.size()) ? found.gpu : -1;
}

void runtime::note_use(const void* pointer) {
  const int owner = owner_of(pointer);
  misplaced_calls += int{owner >= 0 && owner != current};
}

}  // namespace fake

namespace {

using fake::state;

int pools[] = {0, 1};

cudaError_t failed(cudaError_t status) {
  state().failure_pending = true;
  return status;
}

cudaError_t answer(int* out, int value) {
  *out = value;
  return state().gpus > 0 ? cudaSuccess : failed(cudaErrorNoDevice);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, state().gpus); }
cudaError_t cudaGetDevice(int* gpu) { return answer(gpu, state().current); }
cudaError_t cudaSetDevice(int gpu) { return answer(&state().current, gpu); }
cudaError_t cudaGetLastError() {
  return std::exchange(state().failure_pending, false) ? cudaErrorUnknown : cudaSuccess;
}
const char* cudaGetErrorString(cudaError_t) { return "a failure"; }
const char* cudaGetErrorName(cudaError_t) { return "cudaErrorFake"; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  *pool = reinterpret_cast<cudaMemPool_t>(pools + properties->location.id);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** data, std::size_t size, cudaMemPool_t pool,
                                    cudaStream_t) {
  if (size > state().largest_allocation) return failed(cudaErrorMemoryAllocation);
  fake::allocation made{std::vector(size, std::byte{1}), *reinterpret_cast<int*>(pool)};
  *data = made.bytes.data();
  state().allocations.emplace(*data, std::move(made));
  state().note_use(*data);
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t) {
  state().note_use(data);
  state().allocations.erase(data);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, std::size_t size, cudaStream_t) {
  state().note_use(data);
  std::memset(data, value, size);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind,
                            cudaStream_t) {
  state().note_use(to);
  state().note_use(from);
  std::memcpy(to, from, size);
  return cudaSuccess;
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_gpu, const void* from, int from_gpu,
                                std::size_t size, cudaStream_t) {
  state().misplaced_calls +=
      int{state().owner_of(to) != to_gpu || state().owner_of(from) != from_gpu};
  std::memcpy(to, from, size);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  attributes->device = state().owner_of(pointer);
  attributes->type = attributes->device < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  attributes->devicePointer = const_cast<void*>(pointer);
  return cudaSuccess;
}
// NOLINTEND(readability-identifier-naming)
