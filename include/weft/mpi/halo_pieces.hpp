// Copying the pieces of an exchange between a padded block and the buffers.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <vector>

#include <weft/array/evaluate.hpp>
#include <weft/mpi/halo_plan.hpp>

namespace weft::detail::ranks {

template <class T, int Rank, class Space>
class halo_pieces {
 public:
  using field = view<T, Rank, Space>;

  explicit halo_pieces(const halo_traffic& traffic) : remote_(traffic.remote) {
    for (const auto& [part, offset] : traffic.pieces) {
      pieces_.push_back({{part.start, part.shape}, offset});
    }
  }

  // The pieces for other ranks lie from `remote` on, and those for this one from `own` on.

  void pack(const field& padded, T* remote, T* own) const { copy<true>(padded, remote, own); }
  void unpack(T* remote, T* own, const field& padded) const { copy<false>(padded, remote, own); }

 private:
  struct piece {
    mpi::box<Rank> part;
    int64_t offset;
  };

  /// Rows up to this long are copied a column at a time, so that the inner loop is the long one.
  static constexpr int64_t most_in_a_short_row = 4;

  template <bool Packs>
  void copy(const field& padded, T* remote, T* own) const {
    const auto& whole = Packs ? access::source_layout_of(padded) : access::layout_of(padded);
    for (const auto& [part, offset] : pieces_) {
      T* const run = offset < remote_ ? remote + offset : own + (offset - remote_);
      // A small block has up to 26 pieces, and planning an assignment takes longer than most do.
      if (std::same_as<Space, host> && whole.strides[Rank - 1] == 1) {
        T* first = whole.data;
        for (int axis = 0; axis < Rank; ++axis) first += part.start[axis] * whole.strides[axis];
        copy_rows<Packs, 0>(first, whole.strides, part.shape, run);
      } else if constexpr (Packs) {
        weft::assign(ranks::packed<Rank, Space>(run, part.shape, whole.gpu), part_of(padded, part));
      } else {
        weft::assign(part_of(padded, part), ranks::packed<Rank, Space>(run, part.shape, whole.gpu));
      }
    }
  }

  /// Gives the end of what it has used of `run`.
  template <bool Packs, int Axis>
  static T* copy_rows(T* first, const shape_t<Rank>& strides, const shape_t<Rank>& shape, T* run) {
    const int64_t count = shape[Axis];
    if constexpr (Axis == Rank - 1) {
      std::copy_n(Packs ? first : run, count, Packs ? run : first);
      return run + count;
    } else {
      const int64_t stride = strides[Axis];
      const int64_t columns = shape[Rank - 1];
      if (Axis == Rank - 2 && columns <= most_in_a_short_row) {
        for (int64_t column = 0; column < columns; ++column) {
          for (int64_t row = 0; row < count; ++row) {
            T& in_block = first[row * stride + column];
            T& in_run = run[row * columns + column];
            (Packs ? in_run : in_block) = Packs ? in_block : in_run;
          }
        }
        return run + count * columns;
      }
      for (int64_t i = 0; i < count; ++i) {
        run = copy_rows<Packs, Axis + 1>(first + i * stride, strides, shape, run);
      }
      return run;
    }
  }

  std::vector<piece> pieces_;
  int64_t remote_;
};

}  // namespace weft::detail::ranks
