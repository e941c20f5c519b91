// How a GPU's blocks cover a scan. Plain arithmetic.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <weft/detail/plan/lines.hpp>
#include <weft/kernels/cuda/point/plan.hpp>

namespace weft::detail {

/// The elements are a matrix of `rows` by `lines.inner`, scanned down its columns with a fresh
/// start every `lines.length` rows. A block takes a tile of `width` columns, and has `groups`
/// threads in each. `parts` of these share `span` rows, which are whole lines unless the lines are
/// longer than a tile. Those are a chain of `links` tiles.
struct scan_tiles {
  /// A thread takes at most `items` rows.
  scan_tiles(const line_extents& extents, int items)
      : lines(extents), rows(extents.outer * extents.length) {
    // A warp's width uses whole cache lines. Tiles are wider only where there are too few rows.
    const int64_t most_groups = std::min(block_threads / warp_size, divide_up(rows, items));
    const int64_t columns = divide_up(lines.inner, block_threads / most_groups);
    width = static_cast<int>(divide_up(lines.inner, columns));
    groups = block_threads / width;
    parts = static_cast<int>(std::min<int64_t>(divide_up(lines.length, items), groups));
    span = static_cast<int>(lines.length <= items ? items / lines.length * lines.length
                                                  : std::min(lines.length, int64_t{parts} * items));
    tile_rows = groups / parts * span;
    const int64_t chain = divide_up(lines.length, tile_rows);
    chain_rows = chain > 1 ? lines.length : tile_rows;
    column_tiles = fast_divisor(columns);
    links = fast_divisor(chain);
    chains = divide_up(rows, chain_rows) * columns;
    tile_count = chains * chain;
    radix_bits = std::countr_zero(std::bit_floor(std::min(static_cast<unsigned>(groups), 32U)));
    nodes = chain > 1 ? chain + chain / ((1 << radix_bits) - 1) : 0;
  }

  line_extents lines;
  int64_t rows;
  int width;
  int groups;
  int parts;
  int span;
  int tile_rows;
  int64_t chain_rows;
  fast_divisor column_tiles;
  fast_divisor links;
  int64_t chains;
  int64_t tile_count;
  /// The totals of a chain's tiles are the leaves of a tree of `nodes`, with this fan-in.
  int radix_bits;
  int64_t nodes;
};

}  // namespace weft::detail
