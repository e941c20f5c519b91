// A step of a periodic 7-point stencil on distributed arrays, beside the same written by hand.
#include <array>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include <malloc.h>

#include <weft/mpi.hpp>

#include "harness/harness.hpp"
#include "peers/mpi_by_hand.hpp"

namespace {

using namespace weft;
using field = mpi::distributed_array<double, 3>;

void update(const field& u, field& next, const mpi::box<3>& part) {
  const auto at = [&](int i, int j, int k) { return u.shifted({i, j, k}, part); };
  next.local(part) = at(0, 0, 0) + bench::diffusion_rate *
                                       (at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) +
                                        at(0, 0, -1) + at(0, 0, 1) - 6 * at(0, 0, 0));
}

double heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

double most_of(double mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return mine;
}

/// `edge` is that of the whole cube, or of each rank's if it `grows`.
void measure(std::string_view row, std::int64_t edge, bool grows) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::array<int, 3> parts{};
  const std::array<int, 3> periods{1, 1, 1};
  MPI_Dims_create(ranks, 3, parts.data());
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 3, parts.data(), periods.data(), 0, &cartesian);
  shape_t<3> shape{edge, edge, edge};
  for (std::size_t axis = 0; grows && axis < 3; ++axis) shape[axis] *= parts[axis];
  const mpi::decomposition grid(cartesian, shape, {.halo = 1, .corners = false});
  const auto [x, y, z] = grid.local_shape();

  const double before = heap_bytes();
  field u(grid, grid.local(random_generator(1).uniform(shape)));
  u.exchange();
  const double held = most_of(heap_bytes() - before);
  // The block with its halos, and a copy of the halos on their way out and in.
  const auto block = static_cast<double>(x * y * z * std::int64_t{sizeof(double)});
  const double halos = static_cast<double>(u.padded().size()) * sizeof(double) - block;
  const double allowed = most_of(block + 3 * halos);

  field next(grid);
  bench::stencil_by_hand hand(cartesian, {x, y, z});
  std::vector<bench::contender> contenders{
      {"weft",
       [&] {
         u.exchange();
         update(u, next, {{}, grid.local_shape()});
       }},
      {"by hand", [&] { hand.step(u.padded().data(), next.padded().data()); }},
      {"weft, overlapped", [&] { u.exchange([&](const auto& part) { update(u, next, part); }); }},
      {"by hand, overlapped",
       [&] { hand.overlapped_step(u.padded().data(), next.padded().data()); }}};

  const std::string name = std::string(row) + "/" + std::to_string(ranks);
  const array<double, 3> start = u.local();
  array<double, 3> expected;
  for (const auto& each : contenders) {
    assign(u.padded(), -1);
    u = start;
    next = -1;
    each.run();
    if (expected.size() == 0) expected = next.local();
    if (!(mpi::max(grid, abs(next.local() - expected)) <= bench::tolerance<double>)) {
      bench::report_wrong("mpi", name, each);
    }
  }

  constexpr int rounds = 21;
  constexpr std::int64_t cells_a_round = 1 << 23;
  const auto calls = static_cast<int>(1 + cells_a_round * ranks / (shape[0] * shape[1] * shape[2]));
  bench::interleave(contenders, rounds, [&](const bench::contender& each) {
    MPI_Barrier(cartesian);
    return most_of(bench::wall_seconds(each.run, calls, [] {}));
  });
  bench::report_times("mpi", name, contenders);
  std::cout << R"({"table": "mpi", "row": ")" << name << R"(", "memory": {"held": )" << held
            << R"(, "allowed": )" << allowed << "}}\n";
  MPI_Comm_free(&cartesian);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) std::cout.rdbuf(nullptr);
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  const std::string_view library(version.data());
  bench::report_fact("MPI", library.substr(0, library.find_first_of(",\n")));
  bench::report_fact("compiler", WEFT_BENCH_COMPILER);

  const bench::row rows[] = {
      {"strong", [](std::string_view name) { measure(name, 512, false); }},
      {"weak", [](std::string_view name) { measure(name, 256, true); }},
      {"weak_small", [](std::string_view name) { measure(name, 32, true); }}};
  const int status = bench::run_rows(rows, argc, argv);
  MPI_Finalize();
  return status;
}
