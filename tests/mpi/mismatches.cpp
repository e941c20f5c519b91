// A rank that does something else than the others gives an error on all, after which they go on.
#include <cstdint>
#include <string>
#include <utility>

#include <weft/linalg/krylov/cg.hpp>

#include "mpi/ranks.hpp"

namespace mismatches_tests {

using namespace weft;
using namespace testing;

TEST_CASE("whichever rank differs, all name it") {
  for (int odd = 1; odd < size_of(); ++odd) {
    const std::string named = "rank " + std::to_string(odd) + " calls decomposition of shape (9,)";
    CHECK_SAYS(mpi_error, named.c_str(),
               mpi::decomposition(MPI_COMM_WORLD, {rank_in() >= odd ? 9 : 8}));
  }
}

TEST_CASE("different arguments and different calls are found") {
  const bool is_odd_one = rank_in() == 2;
  const auto make = [&](const mpi::options& given) {
    return mpi::decomposition(MPI_COMM_WORLD, {8, 8}, is_odd_one ? given : mpi::options{.halo = 1});
  };
  CHECK_SAYS(mpi_error, "halo (2, 2)", make({.halo = 2}));
  CHECK_SAYS(mpi_error, "periodic (1, 1)", make({.halo = 1, .periodic = true}));
  CHECK_SAYS(mpi_error, "without corners", make({.halo = 1, .corners = false}));
  CHECK_SAYS(mpi_error, "unchecked", make({.halo = 1, .checks_exchanges = false}));
  CHECK_SAYS(mpi_error, "cut at [0 8]", make({.halo = 1, .parts = {1, 0}}));
  CHECK_SAYS(value_error, "halo has the value -1 (on rank 2)", make({.halo = -1}));

  const auto grid = make({.halo = 1});
  const spread<double, 2> u(grid, 1);
  const spread<double, 2> v(grid, 2);
  const spread<double, 2> w(mpi::decomposition(MPI_COMM_WORLD, {8, 9}), 2);
  CHECK_SAYS(mpi_error, "rank 2 calls max", is_odd_one ? mpi::max(u) : mpi::sum(u));
  CHECK_SAYS(mpi_error, "shape (8, 9)", mpi::sum(is_odd_one ? w : u));
  CHECK_SAYS(mpi_error, "rank 2 calls exchange of array", (is_odd_one ? v : u).exchange());
  CHECK_SAYS(mpi_error, "rank 0 calls exchange",
             is_odd_one ? static_cast<void>(mpi::sum(u)) : u.exchange());
  CHECK_SAYS(mpi_error, "on float32",
             is_odd_one ? static_cast<void>(spread<float, 2>(grid))
                        : static_cast<void>(spread<double, 2>(grid)));
  CHECK_SAYS(mpi_error, "with root 1", mpi::gather(u, is_odd_one ? 1 : 0));
  CHECK_SAYS(shape_error, "one array has shape (8, 8)", mpi::vdot(u, w));

  v.exchange();
  CHECK(mpi::sum(v) == 128);
}

TEST_CASE("one rank's failure is thrown on all, with its type") {
  const bool is_odd_one = rank_in() == 1;
  const mpi::decomposition grid(MPI_COMM_WORLD, {24}, {.halo = 1, .periodic = true});
  spread<double, 1> u(grid, 1);
  const auto shortened = u.local()(slice(is_odd_one ? 2 : 0, _));
  CHECK_SAYS(shape_error, "not that of the local block", mpi::sum(grid, shortened));
  CHECK_SAYS(shape_error, "not that of the local block", mpi::gather(grid, shortened));
  CHECK_SAYS(shape_error, "(on rank 1)", spread<double, 1>(grid, shortened));
  CHECK_SAYS(shape_error, "not the global one", mpi::scatter<space>(grid, zeros<double>(23), 1));
  CHECK_SAYS(index_error, "no rank -1", mpi::gather(u, -1));

  mpi::halo_exchange<double, 1, space> halos(grid);
  CHECK_SAYS(shape_error, "(on rank 1)", halos.start(is_odd_one ? u.local() : u.padded()));
  CHECK_SAYS(value_error, "none has been started", halos.finish());
  u.start_exchange();
  if (!is_odd_one) u.finish_exchange();
  CHECK_SAYS(value_error, "not finished (on rank 1)", u.start_exchange());
  if (is_odd_one) u.finish_exchange();
  CHECK_SAYS(value_error, "stop", u.exchange([](const auto&) { throw value_error("stop"); }));
  u.exchange();
  CHECK(item(u.padded()(-1)) == 1);

  on_ranks(2, [](MPI_Comm comm) {
    constexpr std::int64_t huge = std::int64_t{1} << 61;
    const mpi::decomposition lopsided(comm, {huge + 1}, {.blocks = {{1, huge}}});
    CHECK_SAYS(memory_error, "(on rank 1)", spread<double, 1>(lopsided));
  });
}

TEST_CASE("all hear of an operand that only one rank must refuse") {
  const bool is_odd_one = rank_in() == 1;
  const mpi::decomposition grid(MPI_COMM_WORLD, {24});
  const spread<double, 1> u(grid, 1);
  const spread<double, 1> none(mpi::decomposition(MPI_COMM_WORLD, {0}));
  CHECK_SAYS(shape_error, "(on rank 1)", mpi::vdot(u, is_odd_one ? none : u));
  CHECK_SAYS(value_error, "(on rank 1)", mpi::max(is_odd_one ? none : u));
  CHECK_SAYS(value_error, "(on rank 1)", mpi::argmin(is_odd_one ? none : u));

  auto lost = u;
  if (is_odd_one) static_cast<void>(spread<double, 1>(std::move(lost)));
  // NOLINTBEGIN(bugprone-use-after-move)
  CHECK_SAYS(value_error, "after a move (on rank 1)", mpi::sum(lost));
  CHECK_SAYS(value_error, "after a move (on rank 1)", mpi::vdot(u, lost));
  CHECK_SAYS(value_error, "after a move (on rank 1)", mpi::gather(lost));
  CHECK_SAYS(value_error, "after a move (on rank 1)", mpi::save_npy("never_written.npy", lost));
  // NOLINTEND(bugprone-use-after-move)

#ifndef __CUDACC__
  struct own_failure {};
  const auto failing = [&](double x) { return is_odd_one ? throw own_failure{} : x; };
  CHECK_SAYS(error, "(on rank 1)", mpi::sum(grid, map(failing, u.local())));
#endif
  CHECK(mpi::sum(u) == 24);
}

/// A rank that has left another communicator answers there while it waits here.
void meet_again() {
  CHECK(mpi::sum(spread<double, 1>(mpi::decomposition(MPI_COMM_WORLD, {6}), 1)) == 6);
}

TEST_CASE("whichever rank leaves a communicator, the others hear of it in every call") {
  for (int size = 2; size <= size_of(); ++size) {
    for (int leaver = 0; leaver < size; ++leaver) {
      on_ranks(size, [&](MPI_Comm comm) {
        spread<double, 1> u(mpi::decomposition(comm, {10}, {.halo = 1}), 1);
        if (rank_in(comm) == leaver) return;
        const std::string named = "rank " + std::to_string(leaver) + " has called MPI_Finalize or";
        CHECK_SAYS(mpi_error, named.c_str(), mpi::sum(u));
        CHECK_SAYS(mpi_error, named.c_str(), u.exchange());
        CHECK_SAYS(mpi_error, named.c_str(), mpi::gather(u));
        CHECK_SAYS(mpi_error, named.c_str(), mpi::decomposition(comm, {4}));
      });
      meet_again();
    }
  }
}

TEST_CASE("a rank that leaves is missed in a solver, and in an exchange without checks") {
  on_ranks(3, [](MPI_Comm comm) {
    const spread<double, 1> b(mpi::decomposition(comm, {10}, {.halo = 1}), 1);
    int products = 0;
    const auto failing = [&](const spread<double, 1>& x, spread<double, 1>& y) {
      if (++products == 3 && rank_in(comm) == 1) throw value_error("own failure");
      x.exchange();
      y = 2 * x.local() - x.shifted({-1}) - x.shifted({1});
    };
    CHECK_SAYS(error, (rank_in(comm) == 1 ? "own failure" : "rank 1 has"), cg(failing, b));
  });
  meet_again();
  on_ranks(3, [](MPI_Comm comm) {
    // The messages are large enough to wait for their receiver, and rank 2 has nothing to send.
    const mpi::decomposition grid(
        comm, {2, 30000},
        {.halo = {1, 0}, .parts = {3, 1}, .blocks = {{1, 1, 0}, {}}, .checks_exchanges = false});
    const spread<double, 2> u(grid, 1);
    u.exchange();
    if (rank_in(comm) != 1) CHECK_SAYS(mpi_error, "exchange: rank 1 has", u.exchange());
  });
  meet_again();
}

}  // namespace mismatches_tests
