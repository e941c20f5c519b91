// Copying a small rectangle between any strides. Where that turns it, squares turn in registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

#include <weft/core/bundle.hpp>
#include <weft/detail/simd/packet.hpp>
#include <weft/kernels/host/stage/linear.hpp>

namespace weft::detail::cpu {

/// Elements, and the bytes to the next along each of two axes.
struct strided_bytes {
  std::byte* data;
  int64_t across;
  int64_t down;

  strided_bytes turned() const { return {data, down, across}; }
  strided_bytes from(int64_t column, int64_t row) const {
    return {data + column * across + row * down, across, down};
  }
};

/// Writes the transpose of the square whose rows are the vectors `Is`.
template <class Word, std::size_t Bytes, std::size_t... Is>
WEFT_INLINE void turn_square(std::byte* to, int64_t to_pitch, const std::byte* from,
                             int64_t from_pitch, std::index_sequence<Is...>) {
  using vector [[gnu::vector_size(Bytes)]] = Word;
  constexpr std::size_t side = sizeof...(Is);
  vector rows[side];
  (std::memcpy(&rows[Is], from + int64_t{Is} * from_pitch, Bytes), ...);
  // Each round zips the rows of the upper half with those of the lower.
  WEFT_UNROLL(4)
  for (std::size_t round = 1; round < side; round *= 2) {
    const vector old[] = {rows[Is]...};
    WEFT_UNROLL(8)
    for (std::size_t r = 0; r < side / 2; ++r) {
      const vector pair[] = {old[r], old[r + side / 2]};
      rows[2 * r] = vector{pair[Is % 2][Is / 2]...};
      rows[2 * r + 1] = vector{pair[Is % 2][(side + Is) / 2]...};
    }
  }
  (std::memcpy(to + int64_t{Is} * to_pitch, &rows[Is], Bytes), ...);
}

/// Copies elements of `Size` bytes. `Bytes` keeps the code of different targets apart.
template <int64_t Size, std::size_t Bytes = simd::register_bytes>
WEFT_HOST_LOOP void copy_rectangle(strided_bytes to, strided_bytes from, rectangle size) {
  const auto turn = [&] {
    to = to.turned();
    from = from.turned();
    size = {size.rows, size.columns};
  };
  const auto mirror = [&] {
    to = {to.from(size.columns - 1, 0).data, -to.across, to.down};
    from = {from.from(size.columns - 1, 0).data, -from.across, from.down};
  };
  if (size.columns == 1 || (size.rows > 1 && std::abs(to.down) < std::abs(to.across))) turn();
  if (to.across < 0) mirror();
  rectangle done{0, 0};
  if constexpr (Size == 4 || Size == 8) {
    constexpr int64_t side = std::min<int64_t>(Bytes / Size, 8);
    if (to.across == Size && std::abs(from.down) == Size && from.across != 0) {
      if (from.down < 0) turn(), mirror(), turn();
      done = {size.columns / side * side, size.rows / side * side};
      for (int64_t c = 0; c < done.columns; c += side) {
        for (int64_t r = 0; r < done.rows; r += side) {
          cpu::turn_square<std::conditional_t<Size == 4, float, double>, side * Size>(
              to.from(c, r).data, to.down, from.from(c, r).data, from.across,
              indices_below<side>{});
        }
      }
    }
  }
  for (int64_t r = done.columns == size.columns ? done.rows : 0; r < size.rows; ++r) {
    const int64_t first = r < done.rows ? done.columns : 0;
    std::byte* const out = to.from(0, r).data;
    const std::byte* const in = from.from(0, r).data;
    const auto copy_row = [&](int64_t out_step, int64_t in_step) {
      WEFT_NO_OVERLAP
      for (int64_t c = first; c < size.columns; ++c) {
        std::memcpy(out + c * out_step, in + c * in_step, Size);
      }
    };
    if (to.across == Size && from.across == Size) {
      copy_row(Size, Size);
    } else if (to.across == Size && from.across == 0) {
      copy_row(Size, 0);
    } else {
      copy_row(to.across, from.across);
    }
  }
}

}  // namespace weft::detail::cpu
