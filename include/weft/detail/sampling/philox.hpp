// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (SC11): 128 random bits from a counter and a key.
#pragma once

#include <cstdint>

#include <weft/core/config.hpp>

namespace weft::detail::sampling {

inline constexpr int word_bits = 32;
inline constexpr int block_words = 4;

/// What tells one draw from another.
struct position {
  std::uint64_t seed;
  std::uint64_t counter;

  bool operator==(const position&) const = default;
};

struct philox_block {
  std::uint32_t words[block_words];
};

WEFT_HD WEFT_INLINE std::uint32_t low_word(std::uint64_t x) {
  return static_cast<std::uint32_t>(x);
}
WEFT_HD WEFT_INLINE std::uint32_t high_word(std::uint64_t x) { return low_word(x >> word_bits); }

struct word_product {
  std::uint32_t low;
  std::uint32_t high;
};

WEFT_HD WEFT_INLINE word_product multiply_words(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  // nvcc would otherwise keep every word in 64 bits.
  return {a * b, __umulhi(a, b)};
#else
  return {low_word(std::uint64_t{a} * b), high_word(std::uint64_t{a} * b)};
#endif
}

template <int Rounds>
WEFT_HD WEFT_INLINE philox_block philox_rounds(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                               std::uint32_t d, std::uint32_t key_a,
                                               std::uint32_t key_c) {
  constexpr std::uint32_t multiplier_a = 0xD2511F53;
  constexpr std::uint32_t multiplier_c = 0xCD9E8D57;
  constexpr std::uint32_t key_step_a = 0x9E3779B9;
  constexpr std::uint32_t key_step_c = 0xBB67AE85;
  // Recursion, since a loop around an inner loop is not vectorised.
  if constexpr (Rounds == 0) {
    return {{a, b, c, d}};
  } else {
    const word_product from_a = multiply_words(a, multiplier_a);
    const word_product from_c = multiply_words(c, multiplier_c);
    return philox_rounds<Rounds - 1>(from_c.high ^ b ^ key_a, from_c.low, from_a.high ^ d ^ key_c,
                                     from_a.low, key_a + key_step_a, key_c + key_step_c);
  }
}

/// Block `number` of the draw at `at`.
WEFT_HD WEFT_INLINE philox_block philox(position at, std::uint64_t number) {
  constexpr int rounds = 10;
  return philox_rounds<rounds>(low_word(number), high_word(number), low_word(at.counter),
                               high_word(at.counter), low_word(at.seed), high_word(at.seed));
}

}  // namespace weft::detail::sampling
