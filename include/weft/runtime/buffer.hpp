// Row-major memory for an array, and its owner.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/core/config.hpp>
#include <weft/core/convert.hpp>
#include <weft/core/layout.hpp>
#include <weft/runtime/allocation.hpp>
#include <weft/runtime/device_memory.hpp>
#include <weft/runtime/host_memory.hpp>
#include <weft/runtime/rehearsal.hpp>

namespace weft::detail {

template <class Space>
using buffer = allocation;

template <class T, int Rank>
std::size_t byte_count(const layout<T, Rank>& of) {
  return static_cast<std::size_t>(element_count(of.shape)) * sizeof(T);
}

/// The GPU on which an operation runs whose operands are on `gpu`, or have no memory.
template <class Space>
int working_gpu(int gpu) {
  return gpu == no_gpu ? memory<Space>::current_gpu() : gpu;
}

/// Row-major memory and its owner.
template <class T, int Rank, class Space>
struct storage {
  buffer<Space> owner;
  layout<T, Rank> elements;
};

/// Uninitialised storage on GPU `gpu`, or on the current one for `no_gpu`.
template <class T, class Space, class Memory = memory<Space>, int Rank>
WEFT_BOOKKEEPING storage<T, Rank, Space> allocate(const char* operation, const shape_t<Rank>& shape,
                                                  int gpu) {
  const int64_t count = checked_count(operation, shape);
  if (count > highest<std::ptrdiff_t> / static_cast<int64_t>(sizeof(T))) {
    fail<memory_error>(operation, ": shape ", shape, " of ", type_name<T>(),
                       " is larger than any memory");
  }
  if (gpu == no_gpu) gpu = Memory::current_gpu();
  storage<T, Rank, Space> result{nullptr, {nullptr, shape, row_major_strides(shape), gpu}};
  if (count == 0) return result;
  const std::size_t bytes = byte_count(result.elements);
  if (rehearsal* const active = current_rehearsal()) {
    ++active->temporaries;
    active->temporary_bytes += bytes;
  }
  void* const data = Memory::allocate(operation, bytes, gpu);
  if constexpr (std::same_as<Memory, memory<host>>) {
    result.owner = {data, {nullptr, gpu, &Memory::release_block, bytes}};
  } else {
    result.owner = {data, {&Memory::release, gpu}};
  }
  result.elements.data = static_cast<T*>(data);
  return result;
}

/// A copy of row-major elements in another space, or on another GPU: the current one.
template <class To, class From, class T, int Rank>
auto copy_to(const layout<T, Rank>& from) {
  if constexpr (std::same_as<To, host>) refuse_recorded_wait("to<host>");
  auto result = allocate<std::remove_const_t<T>, To>("to", from.shape, no_gpu);
  const auto& to = result.elements;
  const std::size_t bytes = byte_count(from);
  if (bytes == 0) return result;
  if constexpr (!std::same_as<To, From> && std::same_as<To, host>) {
    memory<From>::download(to.data, from.data, bytes, from.gpu);
  } else if constexpr (!std::same_as<To, From>) {
    memory<To>::upload(to.data, from.data, bytes, to.gpu);
  } else {
    memory<To>::transfer(to.data, to.gpu, from.data, from.gpu, bytes);
  }
  return result;
}

}  // namespace weft::detail
