// What the tests on several ranks share. They use CHECK only: a rank that left would hang the rest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <weft/mpi.hpp>

#include "support/support.hpp"

namespace testing {

template <class T, int Rank>
using spread = weft::mpi::distributed_array<T, Rank, space>;

inline int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

/// Calls `body(comm)` on the first `size` ranks, numbered backwards.
void on_ranks(int size, const auto& body) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() < size ? 0 : MPI_UNDEFINED, -rank_in(), &comm);
  if (comm == MPI_COMM_NULL) return;
  INFO("rank ", rank_in(comm), " of ", size);
  body(comm);
  MPI_Comm_free(&comm);
}

void on_every_count(const auto& body) {
  for (int size = 1; size <= size_of(); ++size) on_ranks(size, body);
}

/// The message of the `Error` that `work` throws.
template <class Error>
std::string message_of(const auto& work) {
  try {
    work();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}

/// Shapes and options that every rank draws alike.
class random_grids {
 public:
  explicit random_grids(int seed) : engine_(static_cast<unsigned>(seed)) {}

  std::int64_t up_to(std::int64_t most) {
    return std::uniform_int_distribution<std::int64_t>(0, most)(engine_);
  }

  /// Extents and halos are so small that blocks are often empty, and halos wider than the array.
  template <int Rank>
  weft::mpi::options options_for(weft::shape_t<Rank>& shape, int ranks) {
    weft::mpi::options chosen;
    chosen.corners = up_to(2) > 0;
    chosen.checks_exchanges = up_to(1) > 0;
    for (int axis = 0; axis < Rank; ++axis) {
      shape[axis] = 1 + up_to(up_to(1) > 0 ? 2 : 12);
      chosen.halo.values.push_back(up_to(up_to(1) > 0 ? 1 : 4));
      chosen.periodic.values.push_back(up_to(1) > 0);
    }
    if (up_to(1) > 0) return chosen;
    for (int axis = 0; axis < Rank; ++axis) {
      int parts = axis == Rank - 1 ? ranks : 1 + static_cast<int>(up_to(ranks - 1));
      while (ranks % parts != 0) --parts;
      ranks /= parts;
      std::vector<std::int64_t> blocks(static_cast<std::size_t>(parts));
      for (std::int64_t i = 0; i < shape[axis]; ++i) {
        ++blocks[static_cast<std::size_t>(std::min(up_to(parts - 1), up_to(parts)))];
      }
      chosen.blocks.push_back(blocks);
    }
    return chosen;
  }

  template <int Rank>
  weft::mpi::decomposition<Rank> next(MPI_Comm comm) {
    weft::shape_t<Rank> shape;
    const auto chosen = options_for(shape, size_of(comm));
    return {comm, shape, chosen};
  }

 private:
  std::mt19937 engine_;
};

/// A host array whose elements count up from `first`.
template <class T, int Rank>
weft::array<T, Rank> counting(const weft::shape_t<Rank>& shape, int first = 1) {
  auto whole = weft::empty<T>(shape);
  for (std::int64_t i = 0; i < whole.size(); ++i) whole.data()[i] = static_cast<T>(first + i);
  return whole;
}

}  // namespace testing

#define CHECK_SAYS(Error, cause, ...)                     \
  CHECK(doctest::String(testing::message_of<Error>([&] {  \
                          static_cast<void>(__VA_ARGS__); \
                        }).c_str()) == doctest::Contains(cause))
