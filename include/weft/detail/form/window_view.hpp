// What a point function sees of a window: the neighbourhood of one point.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/core/bundle.hpp>
#include <weft/runtime/fault.hpp>

namespace weft {

/// The largest radius of a window. The table of its rules travels with each launch.
inline constexpr int max_radius = 128;

namespace detail {

/// The element type of a bundle; an element's type itself.
template <class Value>
struct member_type {
  using type = Value;
};
template <class T, int N>
struct member_type<bundle<T, N>> {
  using type = T;
};
template <class Value>
using member_t = typename member_type<Value>::type;

/// One for each axis.
template <int Radius>
using offset_t = std::int64_t;

}  // namespace detail

/// The argument that a point function gets for `window<Radii...>(e, rules...)`, with one radius for
/// each axis. `Value` is the element type or a bundle. It is good only during that call.
///
/// The type says nothing of the operand or its rules. The host points it at memory: the array's
/// own, or a padded copy of a part. A kernel gives it a function, which the compiler inlines.
template <class Value, int... Radii>
class window_view {
 public:
  using value_type = Value;
  using reader = Value (*)(const void* place, detail::offset_t<Radii>... offsets);

  WEFT_HD WEFT_INLINE window_view(detail::internal_t, reader read, const void* place)
      : read_(read), place_(place) {}

  /// `between` is the stride from one member of a bundle to the next.
  WEFT_INLINE window_view(detail::internal_t, const detail::member_t<Value>* centre,
                          std::int64_t between, detail::offset_t<Radii>... strides)
      : place_(centre), between_(between), strides_{strides...} {}

  /// The value at these offsets from the point. One beyond the radius is an `index_error`.
  template <class... Offsets>
  WEFT_HD WEFT_INLINE Value operator()(Offsets... offsets) const {
    static_assert(sizeof...(Offsets) == sizeof...(Radii) && (std::integral<Offsets> && ...),
                  "weft: a window takes one integer offset for each of its axes");
    if constexpr (sizeof...(Offsets) == sizeof...(Radii)) {
#ifdef __CUDA_ARCH__
      return read_(place_, static_cast<std::int64_t>(offsets)...);
#else
      return in_memory(std::index_sequence_for<Offsets...>{},
                       static_cast<std::int64_t>(offsets)...);
#endif
    } else {
      return {};
    }
  }

 private:
  using member = detail::member_t<Value>;

  static WEFT_INLINE std::int64_t checked(std::int64_t offset, int radius) {
    if (offset < -radius || offset > radius) detail::fail_offset(offset, radius);
    return offset;
  }

  /// GCC has no vectors of `bool`.
  static WEFT_INLINE member loaded(const member* from) {
    if constexpr (std::same_as<member, bool>) {
      return *reinterpret_cast<const unsigned char*>(from) != 0;
    } else {
      return *from;
    }
  }

  template <std::size_t... Axes>
  WEFT_INLINE Value in_memory(std::index_sequence<Axes...>,
                              detail::offset_t<Radii>... offsets) const {
    const member* const first =
        static_cast<const member*>(place_) + (... + (checked(offsets, Radii) * strides_[Axes]));
    if constexpr (detail::is_bundle<Value>) {
      return members(first, detail::indices_below<Value::size()>{});
    } else {
      return loaded(first);
    }
  }

  template <std::size_t... Ks>
  WEFT_INLINE Value members(const member* first, std::index_sequence<Ks...>) const {
    return {{loaded(first + std::int64_t{Ks} * between_)...}};
  }

  [[maybe_unused]] reader read_ = nullptr;
  const void* place_;
  std::int64_t between_ = 0;
  std::int64_t strides_[sizeof...(Radii)] = {};
};

template <class Value, int... Radii>
struct detail::on_device<window_view<Value, Radii...>> {
  using type = window_view<to_cuda_t<Value>, Radii...>;
};

}  // namespace weft
