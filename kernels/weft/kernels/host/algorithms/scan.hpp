// Scans of row-major memory on the host. Sums follow one binary tree, however many threads run.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <weft/detail/plan/lines.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/loop_hints.hpp>
#include <weft/kernels/scan_rules.hpp>

namespace weft::detail::cpu {

/// `in` may be `out`.
template <class Rule>
class line_scanner {
  using value_type = typename Rule::value_type;
  using state = typename Rule::state;

 public:
  line_scanner(const value_type* in, value_type* out, const line_extents& lines)
      : in_(in), out_(out), lines_(lines) {}

  void run() const {
    const int64_t threads = threads_for(lines_.count());
    // A tree makes a product no more accurate, and could make it overflow.
    const bool in_order = is_inexact_product<Rule> || lines_.length <= leaf_length;
    if (lines_.inner > 1) {
      all_strips(in_order, threads);
    } else if (in_order || lines_.outer >= threads) {
      share(lines_.outer, lines_.count(), [&](int64_t first, int64_t last) {
        if (in_order) return rows_in_order(first, last);
        for (; first < last; ++first) stretch<true>(first * lines_.length, lines_.length);
      });
    } else {
      for (int64_t row = 0; row < lines_.outer; ++row) shared_row(row * lines_.length);
    }
  }

 private:
  /// The elements that are joined one after another. It and the next are powers of two.
  static constexpr int64_t leaf_length = 64;
  static constexpr int64_t chunk_length = elements_a_thread;

  static int64_t first_half(int64_t count) {
    return static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(count - 1)));
  }

  /// Halves a range down to pieces of `most`, and returns its total. `piece(first, count, carry)`
  /// is given the total of all before it, and returns its own.
  template <class Piece>
  static state descend(int64_t first, int64_t count, int64_t most, state carry,
                       const Piece& piece) {
    if (count <= most) return piece(first, count, carry);
    const int64_t half = first_half(count);
    const state left = descend(first, half, most, carry, piece);
    return Rule::join(left,
                      descend(first + half, count - half, most, Rule::join(carry, left), piece));
  }

  WEFT_HOST_LOOP void rows_in_order(int64_t first, int64_t last) const {
    const int64_t length = lines_.length;
    const value_type* const in = in_;
    value_type* const out = out_;
    for (int64_t at = first * length; at < last * length; at += length) {
      state total = to_plain(out[at] = in[at]);
      for (int64_t k = at + 1; k < at + length; ++k) {
        total = Rule::join(total, to_plain(in[k]));
        out[k] = from_plain<value_type>(total);
      }
    }
  }

  template <bool Writes>
  state stretch(int64_t start, int64_t length, state before = Rule::neutral()) const {
    return descend(start, length, leaf_length, before,
                   [in = in_, out = out_](int64_t first, int64_t count, state carry) {
                     state total = Rule::neutral();
                     for (int64_t k = first; k < first + count; ++k) {
                       total = Rule::join(total, to_plain(in[k]));
                       if (Writes) out[k] = from_plain<value_type>(Rule::join(carry, total));
                     }
                     return total;
                   });
  }

  /// One row on all threads: the chunks' totals, the top of the tree, and then the chunks.
  void shared_row(int64_t start) const {
    const int64_t chunks = divide_up(lines_.length, chunk_length);
    std::vector<state> room(static_cast<std::size_t>(chunks));
    state* const totals = room.data();
    const auto each_chunk = [&](const auto& work) {
      share(chunks, lines_.length, [&](int64_t first, int64_t last) {
        for (int64_t at = first * chunk_length; first < last; ++first, at += chunk_length) {
          work(totals[first], start + at, std::min(chunk_length, lines_.length - at));
        }
      });
    };
    each_chunk([&](state& total, int64_t at, int64_t count) { total = stretch<false>(at, count); });
    descend(0, chunks, 1, Rule::neutral(), [&](int64_t index, int64_t, state carry) {
      std::swap(totals[index], carry);
      return carry;
    });
    each_chunk([&](state carry, int64_t at, int64_t count) { stretch<true>(at, count, carry); });
  }

  /// Lines that lie side by side are scanned together, in strips.
  void all_strips(bool in_order, int64_t threads) const {
    // From several cache lines, so that threads share few, to what stays in the first cache.
    constexpr int64_t narrowest = 64;
    constexpr int64_t widest = 1024;
    const int64_t width =
        std::min(lines_.inner, std::clamp(divide_up(lines_.lines(), threads), narrowest, widest));
    const int64_t strips = divide_up(lines_.inner, width);
    const int64_t levels =
        1 + std::countr_zero(std::bit_ceil(static_cast<std::uint64_t>(lines_.length)));
    share(lines_.outer * strips, lines_.count(), [&](int64_t first, int64_t last) {
      std::vector<state> room(in_order ? 0 : static_cast<std::size_t>(2 * levels * width),
                              Rule::neutral());
      for (; first < last; ++first) {
        const int64_t column = first % strips * width;
        const int64_t at = first / strips * lines_.length * lines_.inner + column;
        const int64_t columns = std::min(width, lines_.inner - column);
        if (in_order) {
          strip_in_order(at, columns);
        } else {
          strip(at, lines_.length, columns, room.data(), room.data() + width);
        }
      }
    });
  }

  WEFT_HOST_LOOP void strip_in_order(int64_t at, int64_t width) const {
    const int64_t pitch = lines_.inner;
    const value_type* in = in_ + at;
    value_type* out = out_ + at;
    for (int64_t i = 0; i < width; ++i) out[i] = in[i];
    for (int64_t k = 1; k < lines_.length; ++k, in += pitch, out += pitch) {
      for (int64_t i = 0; i < width; ++i) {
        out[pitch + i] =
            from_plain<value_type>(Rule::join(to_plain(out[i]), to_plain(in[pitch + i])));
      }
    }
  }

  /// `descend` for `width` lines. The room after `totals` serves the levels below.
  void strip(int64_t at, int64_t count, int64_t width, const state* carries, state* totals) const {
    if (count <= leaf_length) return strip_leaf(at, count, width, carries, totals);
    const int64_t half = first_half(count);
    strip(at, half, width, carries, totals);
    state* const next_carries = totals + width;
    state* const next_totals = next_carries + width;
    for (int64_t i = 0; i < width; ++i) next_carries[i] = Rule::join(carries[i], totals[i]);
    strip(at + half * lines_.inner, count - half, width, next_carries, next_totals);
    for (int64_t i = 0; i < width; ++i) totals[i] = Rule::join(totals[i], next_totals[i]);
  }

  WEFT_HOST_LOOP void strip_leaf(int64_t at, int64_t count, int64_t width,
                                 const state* __restrict carries, state* __restrict totals) const {
    const int64_t pitch = lines_.inner;
    const value_type* const in = in_;
    value_type* const out = out_;
    std::fill_n(totals, width, Rule::neutral());
    for (int64_t k = 0; k < count; ++k, at += pitch) {
      for (int64_t i = 0; i < width; ++i) {
        totals[i] = Rule::join(totals[i], to_plain(in[at + i]));
        out[at + i] = from_plain<value_type>(Rule::join(carries[i], totals[i]));
      }
    }
  }

  const value_type* in_;
  value_type* out_;
  line_extents lines_;
};

}  // namespace weft::detail::cpu
