// The periodic 7-point stencil with MPI and plain loops: the peer of weft's distributed arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <mpi.h>

namespace bench {

inline constexpr double diffusion_rate = 0.1;

class stencil_by_hand {
 public:
  using index = std::array<std::int64_t, 3>;

  /// `block` is the rank's share of a periodic Cartesian communicator. Fields have a halo of 1.
  stencil_by_hand(MPI_Comm cartesian, const index& block)
      : comm_(cartesian), block_(block), row_(block[2] + 2), plane_(row_ * (block[1] + 2)) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      MPI_Cart_shift(comm_, static_cast<int>(axis), 1, &faces_[2 * axis].peer,
                     &faces_[2 * axis + 1].peer);
      const auto count = static_cast<std::size_t>(block[0] * block[1] * block[2] / block[axis]);
      for (const std::size_t side : {2 * axis, 2 * axis + 1}) {
        faces_[side].out.resize(count);
        faces_[side].in.resize(count);
      }
    }
  }

  void step(double* u, double* next) {
    start(u);
    finish(u);
    update(u, next, {1, 1, 1}, block_);
  }

  void overlapped_step(double* u, double* next) {
    const auto [x, y, z] = block_;
    start(u);
    update(u, next, {2, 2, 2}, {x - 1, y - 1, z - 1});
    finish(u);
    for (const std::int64_t i : {std::int64_t{1}, x}) update(u, next, {i, 1, 1}, {i, y, z});
    for (const std::int64_t j : {std::int64_t{1}, y}) update(u, next, {2, j, 1}, {x - 1, j, z});
    for (const std::int64_t k : {std::int64_t{1}, z}) update(u, next, {2, 2, k}, {x - 1, y - 1, k});
  }

 private:
  static constexpr std::size_t sides = 6;

  struct face {
    int peer = 0;
    std::vector<double> out;
    std::vector<double> in;
  };

  /// Both bounds are included.
  void each(const index& first, const index& last, const auto& visit) const {
    const std::int64_t row = row_;
    const std::int64_t plane = plane_;
    for (std::int64_t i = first[0]; i <= last[0]; ++i) {
      for (std::int64_t j = first[1]; j <= last[1]; ++j) {
        const std::int64_t line = i * plane + j * row;
        for (std::int64_t k = first[2], end = last[2]; k <= end; ++k) visit(line + k);
      }
    }
  }

  /// The layer `depth` inside a side: 0 is the halo.
  void each_in_layer(std::size_t side, std::int64_t depth, const auto& visit) const {
    const std::size_t axis = side / 2;
    index first{1, 1, 1};
    index last = block_;
    first[axis] = last[axis] = side % 2 == 0 ? depth : block_[axis] + 1 - depth;
    each(first, last, visit);
  }

  void update(const double* __restrict u, double* __restrict next, const index& first,
              const index& last) const {
    each(first, last, [=, row = row_, plane = plane_](std::int64_t at) {
      next[at] = u[at] + diffusion_rate * (u[at - plane] + u[at + plane] + u[at - row] +
                                           u[at + row] + u[at - 1] + u[at + 1] - 6 * u[at]);
    });
  }

  void start(const double* u) {
    for (std::size_t side = 0; side < sides; ++side) {
      auto& [peer, out, in] = faces_[side];
      const auto count = static_cast<int>(in.size());
      MPI_Irecv(in.data(), count, MPI_DOUBLE, peer, static_cast<int>(side ^ 1U), comm_,
                &requests_[side]);
      double* to = out.data();
      each_in_layer(side, 1, [&](std::int64_t at) { *to++ = u[at]; });
      MPI_Isend(out.data(), count, MPI_DOUBLE, peer, static_cast<int>(side), comm_,
                &requests_[sides + side]);
    }
  }

  void finish(double* u) {
    MPI_Waitall(2 * sides, requests_.data(), MPI_STATUSES_IGNORE);
    for (std::size_t side = 0; side < sides; ++side) {
      const double* from = faces_[side].in.data();
      each_in_layer(side, 0, [&](std::int64_t at) { u[at] = *from++; });
    }
  }

  MPI_Comm comm_;
  index block_;
  std::int64_t row_;
  std::int64_t plane_;
  std::array<face, sides> faces_;
  std::array<MPI_Request, 2 * sides> requests_{};
};

}  // namespace bench
