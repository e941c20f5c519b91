// Finding the seams of rolled memory, between which the loop can read it where it lies.
#pragma once

#include <weft/kernels/host/stage/pieces.hpp>

namespace weft::detail::cpu {

/// A rectangle at the start of `b` that crosses no seam of any roll of the leaf.
template <class Leaf>
rectangle before_seam(const void* erased, const block& b) {
  if constexpr (is_memory_leaf<Leaf>) {
    return {b.columns, b.rows};
  } else {
    const Leaf& leaf = *static_cast<const Leaf*>(erased);
    const rectangle piece = cpu::first_piece(leaf, b);
    return cpu::with_piece(leaf, block{b.at, b.across, b.down, piece.columns, piece.rows},
                           []<class Inner>(const Inner& inner, const block& inside) {
                             return cpu::before_seam<Inner>(&inner, inside);
                           });
  }
}

template <class Leaf>
inline constexpr rectangle (*seam_finder)(const void*, const block&) = nullptr;
template <rolled_memory Leaf>
inline constexpr auto seam_finder<Leaf> = &before_seam<Leaf>;

}  // namespace weft::detail::cpu
