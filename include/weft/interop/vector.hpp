// `wrap` for `std::vector`.
#pragma once

#include <concepts>
#include <vector>

#include <weft/interop/detail/flat.hpp>

namespace weft::detail {

/// Its allocator may give memory that a GPU can use.
template <class T, class Allocator>
struct flat_traits<std::vector<T, Allocator>> {
  using space = anywhere;
  static constexpr bool owns = true;

  static auto* data(auto& vector) {
    static_assert(!std::same_as<T, bool>,
                  "weft: std::vector<bool> packs its elements into bits, so it cannot be viewed");
    return vector.data();
  }
};

}  // namespace weft::detail
