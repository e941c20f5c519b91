// Random numbers on the host: a chunk ahead of the loop that uses them, and each Philox block once.
// The loops are compiled once for a distribution, not for each expression.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/detail/sampling/draw.hpp>
#include <weft/detail/simd/vector_math.hpp>
#include <weft/kernels/host/run.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

WEFT_HOST_LOOP inline void philox_blocks(sampling::position at,
                                         const std::uint64_t* __restrict numbers,
                                         std::uint32_t* __restrict words, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const sampling::philox_block block = sampling::philox(at, numbers[i]);
    WEFT_UNROLL(4)
    for (int word = 0; word < sampling::block_words; ++word) {
      words[i * sampling::block_words + word] = block.words[word];
    }
  }
}

template <class Distribution, class Part>
WEFT_INLINE void sample_run(Distribution distribution, const std::uint32_t* words, Part* parts,
                            std::int64_t count) {
  const sampling::unfused times;
  for (std::int64_t i = 0; i < count; ++i) {
    distribution(words + i * Distribution::words, parts + i * Distribution::parts, times);
  }
}

template <class T, class Part>
WEFT_INLINE void sample_run(sampling::normal<T> normal, const std::uint32_t* words, Part* parts,
                            std::int64_t count) {
  const sampling::unfused times;
  Part radii[maths_chunk * sampling::block_words / normal.words] = {};
  for (std::int64_t i = 0; i < count; ++i) {
    radii[i] = normal.squared_radius(words + i * normal.words, times);
  }
  vector_math::sqrt(radii, radii, count);
  for (std::int64_t i = 0; i < count; ++i) {
    normal.on_circle(radii[i], words + i * normal.words, parts + i * normal.parts, times);
  }
}

/// Writes the `count` values, up to a chunk, whose indices are in `indices`.
template <class T, class Distribution>
WEFT_HOST_LOOP void draw_run(const sampling::draw<T, Distribution>& draw, cursor indices,
                             std::byte* __restrict out, std::int64_t count) {
  constexpr std::uint64_t a_block = sampling::draw<T, Distribution>::elements_a_block;
  const auto* index = reinterpret_cast<const std::uint64_t*>(indices.data);
  const std::int64_t step = indices.step == 0 ? 0 : 1;
  const std::uint64_t first = index[0];
  // Not zero unless the indices are consecutive.
  std::uint64_t gaps = step == 0;
  for (std::int64_t i = 0; i < count * step; ++i) {
    gaps |= (index[i] - first) ^ static_cast<std::uint64_t>(i);
  }

  std::uint64_t numbers[maths_chunk];
  std::uint64_t places[maths_chunk];
  numbers[0] = first / a_block;
  std::int64_t blocks = 1;
  if (gaps == 0) {
    blocks += (static_cast<std::int64_t>(first % a_block) + count - 1) / std::int64_t{a_block};
    for (std::int64_t b = 1; b < blocks; ++b) {
      numbers[b] = first / a_block + static_cast<std::uint64_t>(b);
    }
  } else {
    std::uint64_t previous = numbers[0];
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t element = index[i * step];
      blocks += element / a_block != previous;
      numbers[blocks - 1] = previous = element / a_block;
      places[i] = static_cast<std::uint64_t>(blocks - 1) * a_block + element % a_block;
    }
  }

  std::uint32_t words[maths_chunk * sampling::block_words];
  cpu::philox_blocks(draw.origin.now(), numbers, words, blocks);
  typename Distribution::part parts[maths_chunk * a_block * sampling::parts_in<T>];
  cpu::sample_run(draw.distribution, words, parts, blocks * draw.samples_a_block);

  const auto* values = reinterpret_cast<const std::byte*>(parts);
  if (gaps == 0) {
    std::memcpy(out, values + first % a_block * sizeof(T),
                static_cast<std::size_t>(count) * sizeof(T));
  } else {
    for (std::int64_t i = 0; i < count; ++i, out += sizeof(T)) {
      std::memcpy(out, values + places[i] * sizeof(T), sizeof(T));
    }
  }
}

template <class T, class Distribution, int First>
struct walker<call_node<T, sampling::draw<T, Distribution>, input_node<std::int64_t>>, First> {
  using node_type = call_node<T, sampling::draw<T, Distribution>, input_node<std::int64_t>>;
  static constexpr int buffers = sizeof(T) > sizeof(double) ? 2 : 1;

  static WEFT_INLINE plain_t<T> at(const node_type&, const cursor* runs, std::int64_t i) {
    return load<T>(runs[First].data, i);
  }

  template <std::int64_t Chunk>
  static WEFT_INLINE void prepare(const node_type& node, cursor* runs, chunk_buffer<Chunk>*& spare,
                                  std::int64_t count) {
    auto* const values = reinterpret_cast<std::byte*>(spare);
    spare += buffers;
    // A copy, so that the rest of the functor does not escape and can stay in registers.
    const sampling::draw<T, Distribution> draw = node.op;
    cpu::draw_run(draw, runs[First], values, count);
    runs[First] = {values, sizeof(T)};
  }
};

}  // namespace weft::detail::cpu
