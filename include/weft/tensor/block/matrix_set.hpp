// Blocks as one matrix for each charge that flows from the last legs to the first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <weft/tensor/block/placement.hpp>

namespace weft::detail::blocks {

/// The rows, or the columns, of each matrix: tuples of sectors, in the order of their keys.
struct matrix_side {
  /// For each matrix.
  std::vector<int64_t> extents;
  /// For each matrix, a block that has each of its tuples.
  std::vector<std::vector<std::size_t>> examples;
  /// For each block, its first row or column.
  std::vector<int64_t> starts;
};

/// Where one matrix lies.
struct matrix_place {
  int64_t offset;
  int64_t row_stride;
  int64_t column_stride;
};

struct matrix_set {
  /// The first leg of the columns.
  std::size_t split;
  /// Rising, one for each matrix.
  std::vector<charge> charges;
  std::vector<std::size_t> matrix_of;
  matrix_side rows;
  matrix_side columns;

  std::size_t count() const { return rows.extents.size(); }
  int64_t size(std::size_t matrix) const { return rows.extents[matrix] * columns.extents[matrix]; }

  int64_t size() const {
    int64_t sum = 0;
    for (std::size_t matrix = 0; matrix < count(); ++matrix) sum += size(matrix);
    return sum;
  }

  /// The matrices one after another.
  std::vector<matrix_place> packed(bool is_row_major = true) const {
    std::vector<matrix_place> places;
    int64_t offset = 0;
    for (std::size_t matrix = 0; matrix < count(); offset += size(matrix++)) {
      places.push_back(is_row_major ? matrix_place{offset, columns.extents[matrix], 1}
                                    : matrix_place{offset, 1, rows.extents[matrix]});
    }
    return places;
  }
};

using keyed_blocks = std::vector<std::pair<int64_t, std::size_t>>;

/// The blocks, sorted by their keys on some neighbouring legs.
inline keyed_blocks sorted_by_key(const placement& of, std::size_t first, std::size_t last) {
  keyed_blocks keyed(of.count());
  for (std::size_t block = 0; block < of.count(); ++block) {
    keyed[block] = {of.key(block, first, last), block};
  }
  if (!std::is_sorted(keyed.begin(), keyed.end())) std::sort(keyed.begin(), keyed.end());
  return keyed;
}

inline std::optional<std::size_t> find_key(const keyed_blocks& keyed, int64_t key) {
  const auto found = std::lower_bound(keyed.begin(), keyed.end(), std::pair(key, std::size_t{0}));
  if (found == keyed.end() || found->first != key) return std::nullopt;
  return found->second;
}

inline matrix_side list_side(const placement& of, const matrix_set& set, std::size_t first,
                             std::size_t last) {
  matrix_side side;
  side.extents.resize(set.charges.size());
  side.examples.resize(set.charges.size());
  side.starts.resize(of.count());
  int64_t last_key = -1;
  int64_t start = 0;
  for (const auto& [key, block] : sorted_by_key(of, first, last)) {
    if (std::exchange(last_key, key) != key) {
      const std::size_t matrix = set.matrix_of[block];
      start = side.extents[matrix];
      side.extents[matrix] += extent_of(of.legs(first, last), of.sectors(block).subspan(first));
      side.examples[matrix].push_back(block);
    }
    side.starts[block] = start;
  }
  return side;
}

/// Which side's charge names and orders the matrices. The left factor of a product goes by its
/// columns, so that it agrees with the right factor, which goes by its rows.
enum class named_by { rows, columns };

inline matrix_set group_matrices(const placement& of, std::size_t split,
                                 named_by side = named_by::rows) {
  const std::size_t first = side == named_by::rows ? 0 : split;
  std::vector<leg> naming;
  for (const leg& each : of.legs(first, side == named_by::rows ? split : of.rank())) {
    naming.push_back(side == named_by::rows ? each : each.dual());
  }
  matrix_set set{split, {}, {}, {}, {}};
  const auto place_of = [&](const charge& q) {
    return std::lower_bound(set.charges.begin(), set.charges.end(), q);
  };
  std::vector<charge> fluxes(of.count());
  for (std::size_t block = 0; block < of.count(); ++block) {
    const charge& q = fluxes[block] = flux_of(naming, of.sectors(block).subspan(first));
    const auto place = place_of(q);
    if (place == set.charges.end() || *place != q) set.charges.insert(place, q);
  }
  for (const charge& q : fluxes) {
    set.matrix_of.push_back(static_cast<std::size_t>(place_of(q) - set.charges.begin()));
  }
  set.rows = list_side(of, set, 0, split);
  set.columns = list_side(of, set, split, of.rank());
  return set;
}

/// The blocks of a product, as yet without places, and their matrices.
inline std::pair<placement, matrix_set> product_blocks(const char* operation, const placement& left,
                                                       const matrix_set& left_set,
                                                       const placement& right,
                                                       const matrix_set& right_set) {
  std::vector<leg> legs;
  for (const leg& each : left.legs(0, left_set.split)) legs.push_back(each);
  for (const leg& each : right.legs(right_set.split, right.rank())) legs.push_back(each);
  checked_shape(operation, legs);
  double count = 0;
  for (std::size_t matrix = 0; matrix < left_set.count(); ++matrix) {
    count += static_cast<double>(left_set.rows.examples[matrix].size() *
                                 right_set.columns.examples[matrix].size());
  }
  check_block_count(operation, count);
  placement blocks(std::move(legs));
  blocks.reserve(static_cast<std::size_t>(count));
  matrix_set set{
      left_set.split, {}, {}, {left_set.rows.extents, {}, {}}, {right_set.columns.extents, {}, {}}};
  std::vector<std::size_t> sectors(blocks.rank());
  for (std::size_t matrix = 0; matrix < left_set.count(); ++matrix) {
    for (const std::size_t row : left_set.rows.examples[matrix]) {
      const auto rest = std::copy_n(left.sectors(row).begin(), set.split, sectors.begin());
      for (const std::size_t column : right_set.columns.examples[matrix]) {
        const sector_span own = right.sectors(column).subspan(right_set.split);
        std::copy(own.begin(), own.end(), rest);
        blocks.add(sectors, {0, false});
        set.matrix_of.push_back(matrix);
        set.rows.starts.push_back(left_set.rows.starts[row]);
        set.columns.starts.push_back(right_set.columns.starts[column]);
      }
    }
  }
  return {std::move(blocks), std::move(set)};
}

/// The blocks of `of`, which `set` groups, inside matrices at these places.
inline placement in_matrices(const placement& of, const matrix_set& set,
                             const std::vector<matrix_place>& places) {
  placement result(of.legs());
  result.reserve(of.count());
  for (std::size_t block = 0; block < of.count(); ++block) {
    const matrix_place& place = places[set.matrix_of[block]];
    result.add(of.sectors(block), {place.offset + set.rows.starts[block] * place.row_stride +
                                       set.columns.starts[block] * place.column_stride,
                                   false});
    result.pack(block, 0, set.split, place.row_stride);
    result.pack(block, set.split, of.rank(), place.column_stride);
  }
  return result;
}

/// The places of the matrices, if the blocks of `of` already form all of them in this order.
inline std::optional<std::vector<matrix_place>> find_matrices(const placement& of,
                                                              const matrix_set& set,
                                                              bool is_row_major) {
  if (of.is_diagonal()) return std::nullopt;
  std::vector<matrix_place> places = set.packed(is_row_major);
  std::vector<int64_t> covered(set.count());
  for (std::size_t block = 0; block < of.count(); ++block) {
    const std::size_t matrix = set.matrix_of[block];
    matrix_place& place = places[matrix];
    const int64_t offset = of[block].offset - set.rows.starts[block] * place.row_stride -
                           set.columns.starts[block] * place.column_stride;
    if (of[block].is_negated || (covered[matrix] > 0 && offset != place.offset))
      return std::nullopt;
    place.offset = offset;
    int64_t stride = place.column_stride;
    for (std::size_t axis = of.rank(); axis-- > 0; stride *= of.extent(block, axis)) {
      if (axis + 1 == set.split) stride = place.row_stride;
      if (of.extent(block, axis) > 1 && of.strides(block)[axis] != stride) return std::nullopt;
    }
    covered[matrix] += extent_of(of.legs(), of.sectors(block));
  }
  for (std::size_t matrix = 0; matrix < set.count(); ++matrix) {
    if (covered[matrix] != set.size(matrix)) return std::nullopt;
  }
  return places;
}

}  // namespace weft::detail::blocks
