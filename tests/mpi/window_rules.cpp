// What `map` and `iterate` of distributed arrays send, what they leave of the halos, and what they
// refuse.
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "mpi/ranks.hpp"

namespace window_rules_tests {

int halos_sent = 0;
/// Host arrays of this many bytes or more get no memory.
std::size_t refused_bytes = SIZE_MAX;

}  // namespace window_rules_tests

// NOLINTNEXTLINE(readability-identifier-naming)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (tag == weft::detail::ranks::halo_tag) ++window_rules_tests::halos_sent;
  return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

#ifndef __CUDACC__
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  try {
    return bytes >= window_rules_tests::refused_bytes ? nullptr : operator new(bytes, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
#endif

namespace window_rules_tests {

using namespace weft;
using namespace testing;
using line = spread<int, 1>;

/// Each value moves one place down, and has `more` added.
struct pass_on {
  WEFT_HD int operator()(window_view<int, 1> u, int more) const { return u(1) + more; }
};

struct add_next {
  WEFT_HD int operator()(window_view<int, 1> u, window_view<int, 1> c) const { return u(1) + c(1); }
};

struct trade_places {
  WEFT_HD auto operator()(int a, int b) const { return outputs{b, a}; }
};

struct keep_pair {
  WEFT_HD auto operator()(bundle<int, 2> pair) const { return pair; }
};

auto ring(const mpi::options& given = {.halo = 1, .periodic = true}) {
  return mpi::decomposition(MPI_COMM_WORLD, {24}, given);
}

line counted(const mpi::decomposition<1>& grid) { return {grid, cast<int>(grid.index(0))}; }

bool is_untouched(const line& u) {
  return values(u.local()) == values(cast<int>(u.grid().index(0)));
}

auto around(auto& u) { return window<1>(u, boundary::wrap); }

struct take_next {
  WEFT_HD int operator()(window_view<int, 2> /*wide*/, window_view<int, 1> c) const { return c(1); }
};

TEST_CASE("a narrow window wraps to the end of its array, past the rim of a wider one") {
  for (const MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD}) {
    const mpi::decomposition grid(comm, {24}, {.halo = 2, .periodic = true});
    line u(grid, 0);
    const line c = counted(grid);
    iterate(1, take_next{}, window<2>(u, boundary::sides(boundary::valid, boundary::edge)),
            window<1>(c, boundary::sides(boundary::valid, boundary::wrap)));
    // The last point takes the 0 of the first, and the rim of two takes nothing.
    CHECK(mpi::sum(u) == 23 * 24 / 2 - 1 - 2);
  }
}

TEST_CASE("a wide halo serves several steps, and a read-only field is sent once") {
  constexpr int neighbours = 2;
  for (const auto& [halo, rounds] : {std::pair(1, 10), {2, 5}, {3, 4}, {4, 3}}) {
    const auto grid = ring({.halo = halo, .periodic = true});
    line u = counted(grid);
    const line c(grid, 100);
    halos_sent = 0;
    iterate(10, add_next{}, around(u), around(c));
    CHECK(halos_sent == neighbours * (rounds + 1));
    CHECK(values(u.local()) == values(cast<int>((grid.index(0) + 10) % 24 + 1000)));

    halos_sent = 0;
    map(pass_on{}, around(c), u, into(u));
    CHECK(halos_sent == neighbours);
  }
}

TEST_CASE("the results are in the array's own buffer, and its boundary values stay") {
  const auto grid = ring({.halo = 2});
  line u(grid);
  const auto padded = u.padded();
  padded = -5;
  u = 0;
  iterate(3, pass_on{}, window<1>(u, boundary::edge), 1);
  CHECK(item(padded(2)) == 3);
  if (rank_in() == 0) CHECK(values(padded(slice(0, 2))) == list<int>{-5, -5});
  if (rank_in() + 1 == size_of()) CHECK(values(padded(slice(-2, _))) == list<int>{-5, -5});
}

TEST_CASE("halos are out of date after a write, and a window leaves the record of others alone") {
  const auto grid = ring({.halo = 2, .periodic = true});
  line u(grid, 1);
  line next(grid);
  map(pass_on{}, around(u), 0, into(next));
  CHECK_SAYS(value_error, "have not been exchanged", u.shifted({1}));
  CHECK_SAYS(value_error, "have not been exchanged", next.shifted({1}));

  u.exchange();
  map(pass_on{}, around(u), 0, into(next));
  CHECK(item(min(u.shifted({2}))) == 1);
  assign(u.local(), 1);
  CHECK(item(min(u.shifted({2}))) == 1);
  iterate(0, pass_on{}, around(u), 0);
  CHECK(item(min(u.shifted({2}))) == 1);

  // The edges are as they were sent again, but the halos hold what the first of these steps read.
  iterate(2, pass_on{}, around(u), 1);
  iterate(2, pass_on{}, around(u), -1);
  CHECK_SAYS(value_error, "have not been exchanged", u.shifted({1}));
}

TEST_CASE("what no decomposition of these options can serve is refused on any number of ranks") {
  on_every_count([](MPI_Comm comm) {
    line bare = counted(mpi::decomposition(comm, {4}, {.periodic = true}));
    line u = counted(mpi::decomposition(comm, {4}, {.halo = 1}));
    const auto held = window<1>(u, boundary::edge);
    CHECK_SAYS(value_error, "radius 1 on axis 0, but the decomposition's halo there is 0",
               iterate(1, pass_on{}, around(bare), 1));
    CHECK_SAYS(value_error, "not periodic", iterate(1, pass_on{}, around(u), 1));
    CHECK_SAYS(value_error, "not periodic", map(pass_on{}, around(u), 1, into(u)));
    CHECK_SAYS(shape_error, "iterate: one array has", iterate(1, pass_on{}, held, bare));
    CHECK_SAYS(shape_error, "map: one array has", map(pass_on{}, held, 1, into(bare)));
    CHECK_SAYS(value_error, "one window has boundary::valid",
               iterate(1, add_next{}, held, window<1>(u, boundary::valid)));
    CHECK_SAYS(value_error, "count of steps is -1", iterate(-1, pass_on{}, held, 1));
    CHECK_SAYS(value_error, "of the state overlap", iterate(1, trade_places{}, u, u));
    CHECK_SAYS(value_error, "two destinations overlap", map(trade_places{}, 1, u, into(u, u)));
    CHECK_SAYS(shape_error, "must have rank 0",
               iterate(1, pass_on{}, held, array_of<int>(u.local())));
    CHECK_SAYS(value_error, "ordinary operand overlaps",
               iterate(1, pass_on{}, held, reshape(u.padded()(slice(0, 1)), {})));
    CHECK_SAYS(value_error, "window",
               iterate(1, pass_on{}, window<1>(u, boundary::constant(std::int64_t{1} << 40)), 1));
    CHECK(is_untouched(u));
    CHECK(is_untouched(bare));
  });
}

TEST_CASE("bundles must lie along an axis of their size that is not cut") {
  on_ranks(2, [](MPI_Comm comm) {
    spread<int, 2> u(mpi::decomposition(comm, {2, 3}, {.parts = {2, 1}}));
    CHECK_SAYS(value_error, "cuts axis 0 into 2 parts", iterate(1, keep_pair{}, bundled<2>(u)));
    CHECK_SAYS(shape_error, "does not have 2", iterate(1, keep_pair{}, bundled<2>(u, 1)));
    CHECK_SAYS(error, "bundled", bundled<2>(u, 2));
  });
}

TEST_CASE("all hear of one rank that differs or must refuse, and no step is taken") {
  const bool is_odd_one = rank_in() == 1;
  const auto grid = ring();
  line u = counted(grid);
  line v = counted(grid);
  CHECK_SAYS(mpi_error, "rank 1 calls iterate 3 times",
             iterate(is_odd_one ? 3 : 2, pass_on{}, around(u), 1));
  CHECK_SAYS(mpi_error, "rank 1 calls map", map(pass_on{}, around(is_odd_one ? v : u), 1, into(u)));
  CHECK_SAYS(mpi_error, "[1 edge edge]",
             iterate(1, pass_on{}, window<1>(u, is_odd_one ? boundary::edge : boundary::wrap), 1));
  CHECK_SAYS(value_error, "(on rank 1)", iterate(is_odd_one ? -1 : 1, pass_on{}, around(u), 1));

  v.start_exchange();
  if (!is_odd_one) v.finish_exchange();
  CHECK_SAYS(value_error, "finish_exchange() first (on rank 1)",
             iterate(1, pass_on{}, around(u), v));
  if (is_odd_one) v.finish_exchange();

  if (is_odd_one) static_cast<void>(line(std::move(v)));
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK_SAYS(value_error, "after a move (on rank 1)", iterate(1, pass_on{}, around(u), v));
  on_ranks(size_of(), [&](MPI_Comm comm) {
    const line other(mpi::decomposition(comm, {24}, {.halo = 1, .periodic = true}));
    CHECK_SAYS(shape_error, "different communicators", iterate(1, pass_on{}, around(u), other));
  });
  CHECK(is_untouched(u));
}

TEST_CASE("a rank that has left is missed in steps") {
  on_ranks(3, [](MPI_Comm comm) {
    line u(mpi::decomposition(comm, {9}, {.halo = 1, .periodic = true, .checks_exchanges = false}));
    if (rank_in(comm) == 1) return;
    CHECK_SAYS(mpi_error, "iterate: rank 1 has", iterate(5, pass_on{}, around(u), 1));
    CHECK_SAYS(mpi_error, "map: rank 1 has", map(pass_on{}, around(u), 1, into(u)));
  });
  CHECK(mpi::sum(line(ring(), 1)) == 24);
}

#ifndef __CUDACC__
TEST_CASE("all hear of one rank without memory for the spare copy, and no step is taken") {
  line u = counted(ring({.halo = 3, .periodic = true}));
  if (rank_in() == 2) refused_bytes = static_cast<std::size_t>(u.padded().size()) * sizeof(int);
  CHECK_SAYS(memory_error, "(on rank 2)", iterate(4, pass_on{}, around(u), 1));
  CHECK_SAYS(memory_error, "(on rank 2)", map(pass_on{}, around(u), 1, into(u)));
  refused_bytes = SIZE_MAX;
  CHECK(is_untouched(u));
}

TEST_CASE("a function that throws on one rank soon ends the steps of all") {
  line u(ring());
  const auto too_far = [](window_view<int, 1> w, std::int64_t step) {
    return w(step == 3 && rank_in() == 1 ? 2 : 1);
  };
  CHECK_SAYS(index_error, "beyond the radius 1 (on rank 1)",
             iterate(std::int64_t{1} << 60, too_far, around(u), step_number));
  CHECK_SAYS(index_error, "(on rank 1)", map(too_far, around(u), 3, into(u)));
  u = 1;
  iterate(2, pass_on{}, around(u), 1);
  CHECK(mpi::sum(u) == 72);
}
#endif

}  // namespace window_rules_tests
