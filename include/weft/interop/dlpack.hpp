// DLPack, both ways, with the user's <dlpack/dlpack.h>: `to_dlpack` and `from_dlpack`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/array/wrap.hpp>
#include <weft/interop/detail/dlpack_order.hpp>
#include <weft/interop/detail/dlpack_types.hpp>

namespace weft {
namespace detail {

/// An exported tensor, and all that it points to.
template <class Managed, class Space>
struct dlpack_export {
  Managed managed{};
  shape_t<dyn> shape;
  shape_t<dyn> strides;
  kept_buffers<1> kept;

  static void end(Managed* given) noexcept {
    auto* const self = static_cast<dlpack_export*>(given->manager_ctx);
    dlpack_order<Space>::when_idle(given->dl_tensor.device.device_id, dlpack_user::consumer,
                                   [self] { delete self; });
  }
};

template <class T, class Space>
void check_importable(const DLTensor& tensor) {
  constexpr auto operation = "from_dlpack";
  constexpr DLDataType wanted = dlpack_type<T>();
  const DLDataType type = tensor.dtype;
  if (type.code != wanted.code || type.bits != wanted.bits || type.lanes != wanted.lanes) {
    fail<value_error>(operation, ": the tensor holds ", dlpack_type_name(type), ", not ",
                      type_name<T>());
  }
  if (!reaches<Space>(tensor.device.device_type)) {
    fail<value_error>(operation, ": the tensor's device type is ",
                      static_cast<int>(tensor.device.device_type), ", which is not ",
                      std::same_as<Space, host> ? "host" : "CUDA device", " memory");
  }
  if (tensor.ndim < 0) fail<shape_error>(operation, ": rank ", tensor.ndim, " is negative");
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    fail<value_error>(operation, ": a tensor of rank ", tensor.ndim, " has a null shape");
  }
}

/// The address of the first element, which is null if there is none.
template <class T, int Rank>
T* first_element(const DLTensor& tensor, const shape_t<Rank>& shape) {
  constexpr auto operation = "from_dlpack";
  if (checked_count(operation, shape) == 0) return nullptr;
  if (tensor.data == nullptr) fail<value_error>(operation, ": a null pointer for shape ", shape);
  void* const first = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  if (reinterpret_cast<std::uintptr_t>(first) % alignof(T) != 0) {
    fail<value_error>(operation, ": the elements are not aligned to ", alignof(T), " bytes");
  }
  return static_cast<T*>(first);
}

/// CuPy 14 divides a negative stride in bytes as if it were unsigned. No true stride is that large.
template <class T>
int64_t with_its_sign(int64_t stride) {
  const auto given = static_cast<std::uint64_t>(stride);
  if (given > highest<std::uint64_t> / sizeof(T)) return stride;
  return static_cast<int64_t>(given * sizeof(T)) / int64_t{sizeof(T)};
}

template <class T, int Rank, class Space>
view<T, Rank, Space> view_of_tensor(const DLTensor& tensor) {
  constexpr auto operation = "from_dlpack";
  check_importable<std::remove_const_t<T>, Space>(tensor);
  shape_t<Rank> shape(internal_t{}, operation, tensor.ndim);
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = tensor.shape[axis];
  T* const first = first_element<T>(tensor, shape);
  shape_t<Rank> strides = row_major_strides(shape);
  if (tensor.strides != nullptr) {
    for (int axis = 0; axis < shape.rank(); ++axis)
      strides[axis] = with_its_sign<T>(tensor.strides[axis]);
  }
  const auto whole = weft::wrap<Space>(first, shape, strides);
  const int owner = gpu_of(whole);
  if (tensor.device.device_type == kDLCUDA && owner != no_gpu && owner != tensor.device.device_id) {
    fail<device_error>(operation, ": the tensor names GPU ", tensor.device.device_id,
                       ", but its memory is on GPU ", owner);
  }
  return whole;
}

template <class Managed, class Space>
void give_back(void* tensor, int gpu) noexcept {
  dlpack_order<Space>::when_idle(gpu, dlpack_user::weft, [managed = static_cast<Managed*>(tensor)] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
}

}  // namespace detail

/// A tensor for another library, which must call its deleter once. Until then it keeps the buffer
/// of the array or the view alive. On the device, the consumer's `stream`, numbered as
/// in `__dlpack__`, is put after the current one, and the deleter waits for the GPU.
template <detail::managed_tensor Managed = DLManagedTensor, array_like E>
[[nodiscard]] Managed* to_dlpack(E&& e, std::intptr_t stream = detail::dlpack_default_stream) {
  static_assert(!detail::is_expression<E>,
                "weft: an expression has no memory to share; pass eval(e) to to_dlpack");
  constexpr bool read_only = std::is_const_v<detail::viewed_t<E>>;
  static_assert(detail::versioned_tensor<Managed> || !read_only,
                "weft: a DLManagedTensor cannot be read-only; export a copy, or use "
                "to_dlpack<DLManagedTensorVersioned>");
  using space = space_t<E>;
  detail::refuse_if_recording("exports a tensor", "to_dlpack");
  const auto of = detail::access::place_of(e);
  detail::access::lend_data(e, read_only ? detail::use::read : detail::use::write);
  const int gpu = detail::working_gpu<space>(of.gpu);
  detail::dlpack_order<space>::lead(stream, gpu);

  using holder = detail::dlpack_export<Managed, space>;
  auto made = std::make_unique<holder>();
  made->shape = of.shape;
  made->strides = of.strides;
  Managed& managed = made->managed;
  DLTensor& tensor = managed.dl_tensor;
  tensor.data = const_cast<value_t<E>*>(of.data);
  tensor.device = std::same_as<space, device> ? DLDevice{kDLCUDA, gpu} : DLDevice{kDLCPU, 0};
  tensor.ndim = of.shape.rank();
  tensor.dtype = detail::dlpack_type<value_t<E>>();
  tensor.shape = &made->shape[0];
  tensor.strides = &made->strides[0];
  if constexpr (detail::versioned_tensor<Managed>) {
    managed.version = {detail::dlpack_major, detail::dlpack_minor};
    managed.flags = read_only ? detail::dlpack_read_only : 0;
  }
  made->kept = detail::access::keep(std::forward<E>(e));
  managed.deleter = &holder::end;
  managed.manager_ctx = made.release();
  return &managed;
}

/// Owns another library's tensor. Once it and every expression on it have ended, it waits for the
/// GPU and calls the tensor's deleter.
template <class T, int Rank = dyn, detail::memory_space Space = host>
class dlpack_tensor {
 public:
  dlpack_tensor(detail::internal_t, const weft::view<T, Rank, Space>& whole,
                detail::allocation owner)
      : layout_(detail::access::place_of(whole)), owner_(std::move(owner)) {}

  /// The elements, for as long as the tensor is owned.
  weft::view<T, Rank, Space> view() const& {
    if (owner_.record() == nullptr) {
      detail::fail<value_error>("dlpack_tensor: it was used after a move");
    }
    return {detail::internal_t{}, layout_, detail::loan::of(owner_.record())};
  }
  void view() const&& = delete;  // the view would dangle; give the tensor a name

 private:
  detail::layout<T, Rank> layout_;
  detail::buffer_owner owner_;
};

/// Takes over a tensor of `T`s, which are `const` if it is read-only. If this throws, the caller
/// still owns the tensor.
template <class T, int Rank = dyn, detail::memory_space Space = host,
          detail::managed_tensor Managed>
[[nodiscard]] dlpack_tensor<T, Rank, Space> from_dlpack(Managed* managed) {
  constexpr auto operation = "from_dlpack";
  detail::refuse_if_recording("imports a tensor", operation);
  if (managed == nullptr) detail::fail<value_error>(operation, ": the tensor is a null pointer");
  if constexpr (detail::versioned_tensor<Managed>) {
    if (managed->version.major != detail::dlpack_major) {
      detail::fail<value_error>(operation, ": the tensor is of DLPack ", managed->version.major,
                                ", not ", detail::dlpack_major);
    }
    if (!std::is_const_v<T> && (managed->flags & detail::dlpack_read_only) != 0) {
      detail::fail<value_error>(operation, ": the tensor is read-only; ask for const elements");
    }
  }
  const auto whole = detail::view_of_tensor<T, Rank, Space>(managed->dl_tensor);
  return {detail::internal_t{}, whole,
          detail::allocation(managed, {&detail::give_back<Managed, Space>, detail::gpu_of(whole)})};
}

#if WEFT_HAS_CUDA
/// The current stream, as the `stream` argument of a producer's `__dlpack__`.
[[nodiscard]] inline std::intptr_t dlpack_stream() {
  // The default stream's handle is `cudaStreamLegacy`, which is the protocol's 1.
  return reinterpret_cast<std::intptr_t>(detail::gpu::current_stream());
}
#endif

}  // namespace weft
