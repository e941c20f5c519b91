// Copying between strided host and device memory with the copy engine, which needs no nvcc.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <weft/core/config.hpp>
#include <weft/detail/eval/write.hpp>
#include <weft/runtime/pinned_copies.hpp>

namespace weft::detail {

/// Copies between the two spaces.
template <class To, class From>
struct transfer;

#if WEFT_HAS_CUDA
namespace gpu {

/// Queues the copy of the elements of `space`, whose track 0 is on the device and track 1 on the
/// host. Each of CUDA's calls takes a contiguous run, repeated along one axis.
inline void queue_copies(const char* operation, iteration& space, std::int64_t element_bytes,
                         void* to, const void* from, cudaMemcpyKind kind) {
  const int written = kind == cudaMemcpyHostToDevice ? 0 : 1;
  const int read = 1 - written;
  space.pad_to(1);
  const bool is_run = space.strides(0)[0] == 1 && space.strides(0)[1] == 1;
  const std::int64_t width = is_run ? space.extent(0) : 1;
  if (is_run) space.restrict_axis(0, 0, 1);
  const auto is_pitch = [&](std::int64_t stride) {
    return stride >= width && stride * element_bytes <= highest<int>;
  };
  std::int64_t rows = 1;
  const std::int64_t* pitches = nullptr;
  for (int axis = 0; axis < space.rank() && rows == 1; ++axis) {
    pitches = space.strides(axis);
    if (!is_pitch(pitches[0]) || !is_pitch(pitches[1])) continue;
    rows = space.extent(axis);
    space.restrict_axis(axis, 0, 1);
  }
  const auto bytes = [&](std::int64_t count) {
    return static_cast<std::size_t>(count * element_bytes);
  };
  cudaStream_t handle = current_stream();
  for (std::int64_t piece = 0; piece < space.count(); ++piece) {
    std::int64_t at[] = {space.starts()[0], space.starts()[1]};
    std::int64_t rest = piece;
    for (int axis = 0; axis < space.rank(); rest /= space.extent(axis++)) {
      for (const int track : {0, 1}) {
        at[track] += rest % space.extent(axis) * space.strides(axis)[track];
      }
    }
    void* const out = static_cast<std::byte*>(to) + at[written] * element_bytes;
    const void* const in = static_cast<const std::byte*>(from) + at[read] * element_bytes;
    check(rows == 1 ? cudaMemcpyAsync(out, in, bytes(width), kind, handle)
                    : cudaMemcpy2DAsync(out, bytes(pitches[written]), in, bytes(pitches[read]),
                                        bytes(width), static_cast<std::size_t>(rows), kind, handle),
          operation);
  }
}

/// Fills `space` with the axes of two layouts of one shape, in the order of the first.
template <class First, class Second>
void pair_axes(iteration& space, const First& first, const Second& second) {
  for (int axis = first.shape.rank() - 1; axis >= 0; --axis) {
    std::int64_t* const strides = space.add_axis(first.shape[axis]);
    strides[0] = first.strides[axis];
    strides[1] = second.strides[axis];
  }
  space.simplify();
}

/// The host's side of `space`, outermost axis first.
template <class T>
layout<T, dyn> host_side(const iteration& space, T* data) {
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;
  for (int axis = space.rank() - 1; axis >= 0; --axis) {
    extents.push_back(space.extent(axis));
    strides.push_back(space.strides(axis)[1]);
  }
  return {data + space.starts()[1], to_shape(extents), to_shape(strides), no_gpu};
}

/// Makes the host's side of `space` dense.
inline void pack_host_side(iteration& space) {
  space.starts()[1] = 0;
  std::int64_t stride = 1;
  for (int axis = 0; axis < space.rank(); stride *= space.extent(axis++)) {
    space.strides(axis)[1] = stride;
  }
  space.merge_axes();
}

template <class T>
void check_pinned(const char* operation, const iteration& space, const T* data) {
  const reach offsets = space.reach_of(1);
  for (const std::int64_t offset : {offsets.low, offsets.high}) {
    const T* const end = data + space.starts()[1] + offset;
    if (attributes_of(operation, end).type != cudaMemoryTypeUnregistered) continue;
    refuse_if_recording("copies host memory that is not pinned", operation);
    fail<value_error>(operation, ": the host memory is not pinned; make it with empty_pinned, or ",
                      "use copy_into");
  }
}

}  // namespace gpu

template <class To, class From>
  requires(!std::same_as<To, From>)
struct transfer<To, From> {
  /// Calls `queue`, which queues a copy on GPU `ordinal` that uses these `bytes` of a host buffer,
  /// in order with the other uses of them.
  static void in_turn(buffer_record* record, byte_range bytes, use how, int ordinal,
                      const auto& queue) {
    gpu::pinned_copies* const copies = gpu::pinned_copies::of(record);
    if (record == nullptr || ordinal == no_gpu) return queue();
    if (how == use::write) record->count_write();
    if (recording* const active = current_recording()) active->borrow(*record, how);
    const device_scope scope(ordinal);
    cudaStream_t on = gpu::current_stream();
    if (copies == nullptr || gpu::is_capturing(on)) {
      record->lend();
      return queue();
    }
    copies->lead(on, bytes, how);
    queue();
    copies->add(on, bytes, how);
  }

  /// `out` and `in` have one shape, and elements of one size.
  template <bool Waits, class T, int OutRank, class U, int InRank>
  static void run(const char* operation, const layout<T, OutRank>& out,
                  const layout<U, InRank>& in) {
    constexpr bool uploads = std::same_as<To, device>;
    if constexpr (Waits) refuse_recorded_wait(operation);
    if (element_count(out.shape) == 0) return;
    iteration_for<2> by_out;
    gpu::pair_axes(by_out, out, in);
    if (may_overlap_itself(by_out)) fail_repeated_elements(operation, out);
    iteration_for<2> by_in;
    if constexpr (!uploads) gpu::pair_axes(by_in, in, out);
    iteration& space = uploads ? by_out : by_in;
    const device_scope scope(uploads ? out.gpu : in.gpu);
    const auto queue = [&](void* to, const void* from) {
      gpu::queue_copies(operation, space, sizeof(T), to, from,
                        uploads ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
      if constexpr (Waits) gpu::wait(operation);
    };
    const auto data = std::get<uploads ? 1 : 0>(std::pair(out.data, in.data));
    if constexpr (!Waits) {
      gpu::check_pinned(operation, space, data);
    } else if (const auto scattered = gpu::host_side(space, data); !is_row_major(scattered)) {
      // The host rearranges far faster than the copy engine.
      const auto dense = allocate<T, host>(operation, scattered.shape, no_gpu);
      gpu::pack_host_side(space);
      if constexpr (uploads) {
        detail::write<host>(operation, dense.elements, memory_form(scattered));
        queue(out.data, dense.elements.data);
      } else {
        queue(dense.elements.data, in.data);
        detail::write<host>(operation, scattered, memory_form(dense.elements));
      }
      return;
    }
    queue(out.data, in.data);
  }
};
#endif

}  // namespace weft::detail
