// CUDA's calls for events and captures, checked.
#pragma once

#include <memory>

#include <weft/core/config.hpp>
#include <weft/runtime/gpu.hpp>

#if WEFT_HAS_CUDA
namespace weft::detail::gpu {

using shared_event = std::shared_ptr<CUevent_st>;

inline shared_event new_event(const char* operation) {
  cudaEvent_t made = nullptr;
  check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), operation);
  return {made, [](cudaEvent_t unused) { ignore(cudaEventDestroy(unused)); }};
}

inline bool has_happened(const shared_event& event, const char* operation) {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status == cudaErrorNotReady) return false;
  check(status, operation);
  // This returns at once. compute-sanitizer takes it as proof of order, but not the query.
  check(cudaEventSynchronize(event.get()), operation);
  return true;
}

/// The default stream, whatever nvcc's `--default-stream` makes of a null handle.
inline cudaStream_t default_handle() { return cudaStreamLegacy; }

/// False while a stream is captured; for the default one, while any blocking stream is.
inline bool takes_fences(cudaStream_t handle) {
  cudaStreamCaptureStatus status{};
  const cudaError_t answer = cudaStreamIsCapturing(handle, &status);
  if (answer == cudaErrorStreamCaptureImplicit) {
    forget_failure();
    return false;
  }
  check(answer, "stream");
  return status == cudaStreamCaptureStatusNone;
}

inline bool is_capturing(cudaStream_t handle) {
  return handle != default_handle() && !takes_fences(handle);
}

/// Allows, during a capture, the calls that manage memory and that no graph should hold.
class beside_capture {
 public:
  beside_capture() { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  ~beside_capture() { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  beside_capture(const beside_capture&) = delete;
  beside_capture& operator=(const beside_capture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace weft::detail::gpu
#endif
