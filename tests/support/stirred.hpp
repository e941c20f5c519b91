// A point function's view of a window as one number, which any wrong neighbour changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/weft.hpp>

namespace testing {

/// Every value of a window with a weight of its own. Without `Box`, only those on the axes.
template <bool Box = true, class Value, int... Radii>
WEFT_HD Value stirred(weft::window_view<Value, Radii...> w) {
  constexpr int count = (... * (2 * Radii + 1));
  Value total{};
  WEFT_UNROLL(32)
  for (int k = 0; k < count; ++k) {
    [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
      int below = count;
      const int offsets[] = {k / (below /= 2 * Radii + 1) % (2 * Radii + 1) - Radii...};
      if (Box || (... + int{offsets[Axes] != 0}) <= 1) {
        total += w(offsets[Axes]...) * static_cast<std::uint32_t>(2 * k + 3);
      }
    }(std::make_index_sequence<sizeof...(Radii)>{});
  }
  return total;
}

/// A bare operand is its own.
inline WEFT_HD std::uint32_t stirred(std::uint32_t value) { return value; }

}  // namespace testing
