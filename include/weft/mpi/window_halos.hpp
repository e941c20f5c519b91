// The exchanges that windows make of one array: as wide as they need, and always with corners.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <weft/mpi/halo_mover.hpp>

namespace weft::detail::ranks {

/// An array keeps these, so that a loop of `map` plans and allocates only in its first step.
template <class T, int Rank, class Space>
class window_halos {
 public:
  using mover = halo_mover<T, Rank, Space>;

  /// The mover for halos of `widths` on the blocks of `whole`, which go round the axes that `wrap`.
  /// It is good until the next call.
  mover& find(const grid& whole, const shape_t<Rank>& widths, const shape_t<Rank>& wraps, int gpu) {
    for (const auto& each : kept_) {
      if (each->blocks().halo == widths && each->blocks().periodic == wraps) return *each;
    }
    partition blocks = whole.blocks;
    blocks.halo = widths;
    blocks.periodic = wraps;
    // Nothing tells which offsets a function will read, and a second step needs corners anyway.
    blocks.corners = true;
    if (kept_.size() == most_kept) kept_.erase(kept_.begin());
    const auto narrower =
        std::make_shared<grid>(whole.ranks, blocks, whole.checks_exchanges, whole.device_route);
    return *kept_.emplace_back(std::make_unique<mover>(narrower, gpu, true));
  }

 private:
  /// Enough for the stages of one time step, which may each have another window on the array.
  static constexpr std::size_t most_kept = 4;

  std::vector<std::unique_ptr<mover>> kept_;
};

}  // namespace weft::detail::ranks
