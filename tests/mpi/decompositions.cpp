// How a shape is cut, and what a rank knows of its block.
#include <cstdint>
#include <vector>

#include "mpi/ranks.hpp"

namespace decompositions_tests {

using namespace weft;
using namespace testing;

shape_t<dyn> parts_for(const shape_t<dyn>& shape, int ranks, const mpi::options& given = {}) {
  return detail::ranks::partition(shape, given, ranks).parts;
}

TEST_CASE("cuts have the least area, and leave no rank idle that need not be") {
  CHECK(parts_for({64, 64}, 4) == shape_t<2>{2, 2});
  CHECK(parts_for({64, 64}, 2) == shape_t<2>{2, 1});
  CHECK(parts_for({8, 4096}, 4) == shape_t<2>{1, 4});
  CHECK(parts_for({1, 131}, 3) == shape_t<2>{1, 3});
  CHECK(parts_for({2, 3}, 6) == shape_t<2>{2, 3});
  CHECK(parts_for({1000, 1000, 1000}, 1000) == shape_t<3>{10, 10, 10});
  CHECK(parts_for({64, 64, 64}, 12, {.parts = {0, 1, 0}}) == shape_t<3>{4, 1, 3});
}

TEST_CASE("among 1,000 ranks, one talks to its 26 or 6 neighbours only") {
  for (const bool corners : {true, false}) {
    const detail::ranks::partition blocks({1000, 1000, 1000},
                                          {.halo = 1, .periodic = true, .corners = corners}, 1000);
    const auto plan =
        detail::ranks::halo_planner(blocks, 0, detail::ranks::direction::outgoing).traffic();
    CHECK(plan.messages.size() == (corners ? 26 : 6));
    CHECK(plan.total == (corners ? 102 * 102 * 102 - 100 * 100 * 100 : 6 * 100 * 100));
  }
}

TEST_CASE("blocks cover the shape once, as the interior and the rim cover a block") {
  on_every_count([](MPI_Comm comm) {
    random_grids draws(size_of(comm));
    for (int trial = 0; trial < 8; ++trial) {
      const auto grid = draws.next<2>(comm);
      const auto mark = [](array<int, 2>& counts, const mpi::box<2>& part) {
        for (std::int64_t i = 0; i < part.shape[0]; ++i) {
          for (std::int64_t j = 0; j < part.shape[1]; ++j) {
            ++counts.at(part.start[0] + i, part.start[1] + j);
          }
        }
      };
      auto global = zeros<int>(grid.shape());
      for (int rank = 0; rank < grid.comm_size(); ++rank) mark(global, grid.block(rank));
      CHECK(std::count(global.data(), global.data() + global.size(), 1) == global.size());
      CHECK(grid.block(rank_in(comm)).start == grid.offset());

      auto local = zeros<int>(grid.local_shape());
      mark(local, grid.interior());
      for (const auto& part : grid.rim()) mark(local, part);
      CHECK(std::count(local.data(), local.data() + local.size(), 1) == local.size());
      for (const int axis : {0, 1}) {
        CHECK(grid.interior().shape[axis] ==
              std::max<std::int64_t>(grid.local_shape()[axis] - 2 * grid.halo()[axis], 0));
      }
    }
  });
}

TEST_CASE("a Cartesian communicator gives its parts and periods") {
  on_ranks(4, [](MPI_Comm comm) {
    const int parts[] = {1, 4};
    const int periods[] = {0, 1};
    MPI_Comm cartesian = MPI_COMM_NULL;
    MPI_Cart_create(comm, 2, parts, periods, 0, &cartesian);
    const mpi::decomposition grid(cartesian, {8, 4}, {.halo = 1});
    MPI_Comm_free(&cartesian);
    CHECK(grid.parts() == shape_t<2>{1, 4});
    CHECK(grid.coordinates() == shape_t<2>{0, rank_in(comm)});
    const spread<double, 2> u(grid, 1);
    u.exchange();
    CHECK(item(u.padded()(1, 0)) == 1);
    CHECK(item(u.padded()(0, 1)) == 0);
  });
}

TEST_CASE("indices and random fields do not depend on the decomposition") {
  const shape_t<2> shape{7, 9};
  const auto expected = values(array_of<double, 2>(random_generator(5).normal(shape)));
  on_every_count([&](MPI_Comm comm) {
    const mpi::decomposition grid(comm, shape, {.halo = 1});
    const spread<double, 2> noise(grid, grid.local(random_generator(5).normal(shape)));
    const spread<double, 2> place(grid, 1 + 9 * grid.index(0) + grid.index(-1));
    const auto whole_noise = mpi::gather(noise);
    const auto whole_place = mpi::gather(place);
    if (grid.comm_rank() != 0) return;
    CHECK(values(whole_noise) == expected);
    CHECK(values(whole_place) == values(counting<double>(shape)));
  });
}

TEST_CASE("options that make no decomposition are errors") {
  on_ranks(2, [](MPI_Comm comm) {
    const auto make = [&](const mpi::options& given) {
      return mpi::decomposition(comm, {6, 6}, given);
    };
    CHECK_SAYS(value_error, "halo has the value -1", make({.halo = -1}));
    CHECK_SAYS(value_error, "too wide", make({.halo = INT64_MAX}));
    CHECK_SAYS(shape_error, "periodic has 3 values for 2 axes",
               make({.periodic = {true, true, true}}));
    CHECK_SAYS(value_error, "for each of 2 ranks", make({.parts = {3, 0}}));
    CHECK_SAYS(shape_error, "add up to its extent, 6", make({.blocks = {{2, 3}, {}}}));
    CHECK_SAYS(shape_error, "must be 0 or more", make({.blocks = {{-1, 7}, {}}}));
    CHECK_SAYS(shape_error, "1 lists for 2 axes", make({.blocks = {{3, 3}}}));
    CHECK_SAYS(value_error, "1 parts but 2 blocks",
               make({.parts = {1, 2}, .blocks = {{3, 3}, {}}}));
    CHECK_THROWS_AS(mpi::decomposition(comm, {-1}), shape_error);
    CHECK_SAYS(index_error, "no rank 2 among 2", make({}).block(2));
    CHECK_SAYS(shape_error, "not the global one", make({}).local(eye(5)));
  });
  CHECK_SAYS(value_error, "is null", mpi::decomposition(MPI_COMM_NULL, {4}));
}

}  // namespace decompositions_tests
