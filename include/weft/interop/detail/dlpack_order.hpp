// The order between weft's work on a shared tensor and the other library's.
#pragma once

#include <cstdint>

#include <weft/core/config.hpp>
#include <weft/runtime/buffer.hpp>
#include <weft/runtime/capture_gate.hpp>

namespace weft::detail {

/// In the `stream` argument of `__dlpack__`. Larger numbers are `cudaStream_t`s.
inline constexpr std::intptr_t dlpack_unordered = -1;
inline constexpr std::intptr_t dlpack_default_stream = 1;

/// Whose streams may still have work on a tensor that ends.
enum class dlpack_user { weft, consumer };

/// The host's work is done when a call returns.
template <class Space>
struct dlpack_order {
  static void lead(std::intptr_t /*consumer*/, int /*gpu*/) {}
  static void when_idle(int /*gpu*/, dlpack_user /*user*/, const auto& release) { release(); }
};

#if WEFT_HAS_CUDA
template <>
struct dlpack_order<device> {
  /// Puts the consumer's later work after the current stream's. It does not become one of weft's
  /// streams, since it may be destroyed at any time.
  static void lead(std::intptr_t consumer, int ordinal) {
    constexpr auto operation = "to_dlpack";
    if (consumer == dlpack_unordered) return;
    if (consumer < dlpack_default_stream) {
      fail<value_error>(operation, ": ", consumer,
                        " is not a stream; the default one is 1, and -1 asks for no order");
    }
    const device_scope scope(ordinal);
    cudaStream_t current = gpu::current_stream();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the protocol passes a stream as an integer.
    auto* const other = reinterpret_cast<cudaStream_t>(consumer);
    if (other == current) return;
    const gpu::shared_event point = gpu::new_event(operation);
    gpu::check(cudaEventRecord(point.get(), current), operation);
    gpu::check(cudaStreamWaitEvent(other, point.get(), 0), operation);
  }

  /// Neither library knows the other's streams, and each reuses memory as soon as it has it back.
  template <class Release>
  static void when_idle(int ordinal, dlpack_user user, const Release& release) {
    // A garbage collector can get here during a capture.
    gpu::capture_gate::between_captures([=] { return wait(ordinal, user); }, release);
  }

 private:
  static bool wait(int ordinal, dlpack_user user) {
    try {
      ordinal = working_gpu<device>(ordinal);
      const device_scope scope(ordinal);
      gpu::stream_state& mine = *gpu::state_for_work(ordinal);
      if (gpu::takes_fences(mine.handle)) {
        const cudaError_t status = cudaDeviceSynchronize();
        gpu::ignore(status);
        if (status != cudaErrorStreamCaptureUnsupported) return true;
      }
      // During a capture that the user began, only streams that weft knows can be waited for.
      if (user == dlpack_user::consumer) return false;
      const gpu::beside_capture allowed;
      gpu::traffic_of(ordinal).drain(mine, "dlpack");
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the runtime has ended, and its work.
    }
    return true;
  }
};
#endif

}  // namespace weft::detail
