// The steps that find the true elements of a mask and gather by them. Each takes one position.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/kernels/sort_job.hpp>

namespace weft::detail {

/// A mask as words of bits, with the number of true elements up to the end of each word.
struct ranked_bits {
  static constexpr int width = 32;

  std::uint32_t* words;
  std::int64_t* ends;

  static WEFT_HD int ones(std::uint32_t word) {
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return std::popcount(word);
#endif
  }

  /// The bits of its word from `position` on.
  WEFT_HD std::uint32_t from(std::int64_t position) const {
    return words[position / width] >> position % width;
  }

  /// The number of true elements up to and with `position`.
  WEFT_HD std::int64_t up_to(std::int64_t position) const {
    return ends[position / width] - ones(from(position) >> 1);
  }
};

/// Fills one word, and counts its own true elements.
struct pack_word {
  const bool* mask;
  std::int64_t count;
  ranked_bits bits;

  WEFT_HD void operator()(std::int64_t index) const {
    const std::int64_t first = index * ranked_bits::width;
    std::uint32_t word = 0;
    const auto pack = [&](int size) {
      for (int bit = 0; bit < size; ++bit) word |= std::uint32_t{mask[first + bit]} << bit;
    };
    // A whole word has a loop of a fixed length.
    if (count - first >= ranked_bits::width) {
      pack(ranked_bits::width);
    } else {
      pack(static_cast<int>(count - first));
    }
    bits.words[index] = word;
    bits.ends[index] = ranked_bits::ones(word);
  }
};

/// Lists one element, if it is true: on a GPU neighbouring threads then store side by side.
struct list_element {
  static constexpr int elements = 1;
  ranked_bits bits;
  std::int64_t* positions;

  WEFT_HD void operator()(std::int64_t position) const {
    if (bits.from(position) % 2 != 0) positions[bits.up_to(position) - 1] = position;
  }
};

/// Lists the true elements of one word: on a CPU no branch then depends on a single element.
struct list_word {
  static constexpr int elements = ranked_bits::width;
  ranked_bits bits;
  std::int64_t* positions;

  void operator()(std::int64_t index) const {
    std::int64_t* next = positions + (index > 0 ? bits.ends[index - 1] : 0);
    for (std::uint32_t word = bits.words[index]; word != 0; word &= word - 1) {
      *next++ = index * elements + std::countr_zero(word);
    }
  }
};

/// Copies one element of the rows that `picks` lists.
template <class T>
struct copy_picked {
  const T* in;
  const std::int64_t* picks;
  std::int64_t row_length;
  T* out;

  WEFT_HD void operator()(std::int64_t at) const {
    out[at] =
        in[row_length == 1 ? picks[at] : picks[at / row_length] * row_length + at % row_length];
  }
};

/// Marks the first of each run of equal sorted elements.
template <class T>
struct mark_run_start {
  const T* sorted;
  bool nans_differ;
  bool* starts;

  WEFT_HD void operator()(std::int64_t at) const {
    starts[at] = at == 0 || detail::sort_key(sorted[at]) != detail::sort_key(sorted[at - 1]) ||
                 (nans_differ && math::is_nan(sorted[at]));
  }
};

struct measure_run {
  const std::int64_t* starts;
  std::int64_t runs;
  std::int64_t count;
  std::int64_t* lengths;

  WEFT_HD void operator()(std::int64_t run) const {
    lengths[run] = (run + 1 < runs ? starts[run + 1] : count) - starts[run];
  }
};

/// Tells an element, in its place before the sort, which run it is in.
struct name_run {
  ranked_bits starts;
  const std::int64_t* order;
  std::int64_t* runs;

  WEFT_HD void operator()(std::int64_t at) const { runs[order[at]] = starts.up_to(at) - 1; }
};

}  // namespace weft::detail
