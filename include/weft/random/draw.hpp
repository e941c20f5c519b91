// The functor of a draw: from an element's row-major index to its value.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <weft/core/tuple.hpp>
#include <weft/random/distributions.hpp>

namespace weft::detail::sampling {

/// A draw's position. The pointers are null unless it was made while capturing.
struct draw_origin {
  position at;
  /// In device memory: the replay's seed, and how far its counters are from the capture's.
  const position* replay = nullptr;
  /// A graph cannot repeat what the host computed, so the capture must know.
  std::atomic<bool>* read_on_host = nullptr;

  WEFT_HD WEFT_INLINE position now() const {
#ifdef __CUDA_ARCH__
    if (replay != nullptr) return {replay->seed, replay->counter + at.counter};
#else
    if (read_on_host != nullptr) *read_on_host = true;
#endif
    return at;
  }
};

/// Launches the kernel that sets a replay's `word` to `value`, or only adds to its counter. Any
/// file that nvcc compiles provides it; a program with none has no kernel that reads the word
/// either.
inline void (*update_on_device)(position* word, position value, bool adds) = [](position*, position,
                                                                                bool) {};

/// `items[first + i]` for each `i` below `Count`, where `first` is a multiple of `Count`. Constant
/// indices keep the items in a GPU's registers.
template <int Count, class Item, std::size_t Size>
WEFT_HD WEFT_INLINE void pick(const Item (&items)[Size], int first, Item* to) {
  for (int i = 0; i < Count; ++i) {
    to[i] = items[i];
    for (int other = Count; other < int{Size}; other += Count) {
      to[i] = first == other ? items[other + i] : to[i];
    }
  }
}

template <class T, class Distribution>
struct draw {
  static constexpr int elements_a_sample = Distribution::parts / parts_in<T>;
  static constexpr int samples_a_block = block_words / Distribution::words;
  static constexpr int elements_a_block = elements_a_sample * samples_a_block;

  Distribution distribution;
  draw_origin origin;

  WEFT_HD WEFT_INLINE plain_t<T> operator()(std::int64_t index) const {
    const auto element = static_cast<std::uint64_t>(index);
    const auto within = static_cast<int>(element % elements_a_block);
    const philox_block block = sampling::philox(origin.now(), element / elements_a_block);
    std::uint32_t words[room_for(Distribution::words)];
    pick<Distribution::words>(block.words, within / elements_a_sample * Distribution::words, words);
    typename Distribution::part parts[room_for(Distribution::parts)];
    distribution(words, parts, unfused{});
    if constexpr (complex_number<T>) {
      return {parts[0], parts[1]};
    } else {
      return within % elements_a_sample == 0 ? parts[0] : parts[elements_a_sample - 1];
    }
  }
};

}  // namespace weft::detail::sampling
