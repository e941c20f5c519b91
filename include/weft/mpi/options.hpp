// What a user may choose about a decomposition.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace weft::detail::sealed {

/// One value for every axis, or a list with one for each.
template <class T>
struct per_axis {
  per_axis() = default;
  per_axis(T for_all) : values{for_all} {}
  per_axis(std::initializer_list<T> each) : values(each) {}
  per_axis(std::vector<T> each) : values(std::move(each)) {}

  std::vector<T> values;
};

}  // namespace weft::detail::sealed

namespace weft::mpi {

/// How the halos of device arrays reach MPI.
enum class route {
  /// `direct` if MPI says that it is CUDA-aware, and otherwise `pinned`.
  automatic,
  /// MPI is given device memory. Use it with a CUDA-aware MPI that does not say that it is.
  direct,
  /// They pass through pinned host memory.
  pinned
};

/// Every rank must give the same, except for `device_route`.
struct options {
  /// The halo's width on both sides of an axis: 0 unless given.
  detail::sealed::per_axis<std::int64_t> halo{};
  /// Whether an axis wraps round: as in a Cartesian communicator, and otherwise not, unless given.
  detail::sealed::per_axis<bool> periodic{};
  /// Whether an exchange also fills what lies in the halo of more than one axis.
  bool corners = true;
  /// The number of blocks along each axis. Where it is 0, the cuts have the least area.
  detail::sealed::per_axis<std::int64_t> parts{};
  /// The extents of the blocks along each axis. Where there are none, they differ by at most 1.
  std::vector<std::vector<std::int64_t>> blocks{};
  /// Whether an exchange first checks that every rank makes the same one, at the price of a small
  /// reduction. Without that only neighbours talk, and a mismatch can hang.
  bool checks_exchanges = true;
  route device_route = route::automatic;
};

}  // namespace weft::mpi
