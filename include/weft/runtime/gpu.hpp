// Choosing a GPU, and checking the CUDA runtime's answers.
#pragma once

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>

#if WEFT_HAS_CUDA
#include <cuda_runtime_api.h>

namespace weft {
namespace detail::gpu {

/// Clears the runtime's record of a failure, which would otherwise fail the next launch.
inline void forget_failure() { static_cast<void>(cudaGetLastError()); }

inline bool means_no_gpu(cudaError_t status) {
  return status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver ||
         status == cudaErrorStubLibrary;
}

[[noreturn, gnu::cold]] inline void report(cudaError_t status, const char* operation) {
  forget_failure();
  const char* cause = cudaGetErrorString(status);
  if (means_no_gpu(status)) fail<device_error>(operation, ": no usable GPU (", cause, ")");
  fail<device_error>(operation, ": ", cause, " (", cudaGetErrorName(status), ")");
}

inline void check(cudaError_t status, const char* operation) {
  if (status != cudaSuccess) report(status, operation);
}

/// For clean-up, which cannot report. What makes it fail is the end of the runtime, or else it
/// fails the next call too.
inline void ignore(cudaError_t status) {
  if (status != cudaSuccess) forget_failure();
}

}  // namespace detail::gpu

/// The number of GPUs: 0 where there is none, or no driver.
inline int device_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (detail::gpu::means_no_gpu(status)) {
    detail::gpu::forget_failure();
    return 0;
  }
  detail::gpu::check(status, "device_count");
  return count;
}

/// The GPU on which this thread's new device arrays are made.
inline int current_device() {
  int ordinal = 0;
  detail::gpu::check(cudaGetDevice(&ordinal), "device");
  return ordinal;
}

/// Makes a GPU current for this thread until the end of the scope.
class [[nodiscard]] device_scope {
 public:
  explicit device_scope(int ordinal) : previous_(current_device()), changed_(ordinal != previous_) {
    if (changed_) select(ordinal);
  }
  ~device_scope() {
    if (changed_) detail::gpu::ignore(cudaSetDevice(previous_));
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

 private:
  static void select(int ordinal) {
    const int count = device_count();
    if (ordinal < 0 || ordinal >= count) {
      detail::fail<device_error>("device_scope: there is no GPU ", ordinal, " among ", count);
    }
    detail::gpu::check(cudaSetDevice(ordinal), "device_scope");
  }

  int previous_;
  bool changed_;
};

}  // namespace weft
#endif
