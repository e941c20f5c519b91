// The memory spaces, as types.
#pragma once

#include <concepts>
#include <type_traits>

#include <weft/core/error.hpp>

namespace weft {

/// Ordinary memory, computed on by the CPU.
struct host {};

/// The memory of one GPU, computed on by that GPU.
struct device {};

namespace detail {

/// `host` or `device`.
template <class Space>
concept memory_space = std::same_as<Space, host> || std::same_as<Space, device>;

/// The space of what has no memory, such as `arange`: it joins the other operands' space.
struct anywhere {};

template <class Space, class... Spaces>
inline constexpr bool among = (std::same_as<Space, Spaces> || ...);

template <class... Spaces>
struct common_space {
  static_assert(!(among<host, Spaces...> && among<device, Spaces...>),
                "weft: host and device operands cannot be mixed; move one with to<device>(e) or "
                "to<host>(e)");
  using type = std::conditional_t<among<device, Spaces...>, device,
                                  std::conditional_t<among<host, Spaces...>, host, anywhere>>;
};

template <class... Spaces>
using common_space_t = typename common_space<Spaces...>::type;

/// Where something is evaluated when nothing else decides.
template <class Space>
using settled_space_t = std::conditional_t<std::same_as<Space, device>, device, host>;

/// The GPU ordinal of anything that has no device memory.
inline constexpr int no_gpu = -1;

/// The one GPU that two operands share.
inline int common_gpu(const char* operation, int a, int b) {
  if (a == no_gpu) return b;
  if (b != no_gpu && a != b) {
    fail<device_error>(operation, ": the operands are on different GPUs, ", a, " and ", b);
  }
  return a;
}

}  // namespace detail
}  // namespace weft
