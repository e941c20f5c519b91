// Steps of a periodic 7-point stencil on distributed arrays, beside the same written by hand.
//
// usage: bench_mpi [--halos=1,2,4] [row...]
// The first width is the one that is judged. The hand-written code always has a halo of 1.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <malloc.h>

#include <weft/mpi.hpp>

#include "harness/harness.hpp"
#include "peers/mpi_by_hand.hpp"

namespace {

using namespace weft;
using field = mpi::distributed_array<double, 3>;

std::vector<std::int64_t> halos{1};

struct diffuse {
  double operator()(window_view<double, 1, 1, 1> u) const {
    return u(0, 0, 0) +
           bench::diffusion_rate * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) +
                                    u(0, 0, -1) + u(0, 0, 1) - 6 * u(0, 0, 0));
  }
};

double heap_bytes() {
  weft::trim_pool<weft::host>();
  const auto heap = mallinfo2();
  // The pool rounds a block up, by pages that nothing touches.
  const weft::pool_usage pool = weft::pool_statistics<weft::host>();
  return static_cast<double>(heap.uordblks + heap.hblkhd - (pool.reserved - pool.in_use));
}

double most_of(double mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return mine;
}

/// `edge` is that of the whole cube, or of each rank's if it `grows`. Each of the `rounds` times
/// one run of `steps`, which is even.
void measure(std::string_view row, std::int64_t edge, bool grows, int steps, int rounds) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::array<int, 3> parts{};
  const std::array<int, 3> periods{1, 1, 1};
  MPI_Dims_create(ranks, 3, parts.data());
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 3, parts.data(), periods.data(), 0, &cartesian);
  shape_t<3> shape{edge, edge, edge};
  for (std::size_t axis = 0; grows && axis < 3; ++axis) shape[axis] *= parts[axis];
  const auto start = random_generator(1).uniform(shape);
  const auto make_field = [&](std::int64_t halo) {
    const mpi::decomposition grid(cartesian, shape, {.halo = halo});
    return field(grid, grid.local(start));
  };
  const auto advance = [](field& u, int count) {
    iterate(count, diffuse{}, window<1>(u, boundary::wrap));
  };

  std::deque<field> fields;
  const double before = heap_bytes();
  field& judged = fields.emplace_back(make_field(halos[0]));
  advance(judged, steps);
  const double held = most_of(heap_bytes() - before);
  // The block with its halos, and a copy of the halos on their way out and in.
  const auto [x, y, z] = judged.grid().local_shape();
  const auto block = static_cast<double>(x * y * z * std::int64_t{sizeof(double)});
  const double around = static_cast<double>(judged.padded().size()) * sizeof(double) - block;
  const double allowed = most_of(block + 3 * around);

  const std::string name = std::string(row) + "/" + std::to_string(ranks);
  field by_hand = make_field(1);
  field next(by_hand.grid());
  bench::stencil_by_hand hand(cartesian, {x, y, z});
  const auto run_by_hand = [&](auto step) {
    double* from = by_hand.padded().data();
    double* to = next.padded().data();
    for (int done = 0; done < steps; ++done, std::swap(from, to)) (hand.*step)(from, to);
  };
  std::vector<bench::contender> contenders{{"weft", [&] { advance(judged, steps); }}};
  const auto enter = [&](const bench::contender& each, field& u) {
    u = u.grid().local(start);
    each.run();
    if (!(mpi::max(u.grid(), abs(u.local() - judged.local())) <= bench::tolerance<double>)) {
      bench::report_wrong("mpi", name, each);
    }
    contenders.push_back(each);
  };
  enter({"by hand", [&] { run_by_hand(&bench::stencil_by_hand::step); }}, by_hand);
  enter({"by hand, overlapped", [&] { run_by_hand(&bench::stencil_by_hand::overlapped_step); }},
        by_hand);
  for (std::size_t k = 1; k < halos.size(); ++k) {
    field& u = fields.emplace_back(make_field(halos[k]));
    enter({"weft, halo " + std::to_string(halos[k]), [&] { advance(u, steps); }}, u);
  }

  bench::interleave(contenders, rounds, [&](const bench::contender& each) {
    MPI_Barrier(cartesian);
    return most_of(bench::wall_seconds(each.run, 1, [] {})) / steps;
  });
  bench::report_times("mpi", name, contenders);
  std::cout << R"({"table": "mpi", "row": ")" << name << R"(", "memory": {"held": )" << held
            << R"(, "allowed": )" << allowed << "}}\n";
  MPI_Comm_free(&cartesian);
}

/// Reads `halos` from a list such as "1,2,4".
bool read_halos(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  halos.clear();
  for (std::int64_t width = 0; words >> width;) halos.push_back(width);
  return words.eof() && !halos.empty() && std::ranges::min(halos) > 0;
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
      {"strong", [](std::string_view name) { measure(name, 512, false, 12, 5); }},
      {"weak", [](std::string_view name) { measure(name, 256, true, 12, 7); }},
      {"weak_small", [](std::string_view name) { measure(name, 32, true, 240, 41); }}};
  constexpr std::string_view option = "--halos=";
  const int skipped = argc > 1 && std::string_view(argv[1]).starts_with(option) ? 1 : 0;
  int status = EXIT_FAILURE;
  if (skipped == 0 || read_halos(argv[1] + option.size())) {
    status = bench::run_rows(rows, argc - skipped, argv + skipped);
  } else if (rank == 0) {
    std::cerr << "--halos takes widths of 1 or more, as in --halos=1,2,4\n";
  }
  MPI_Finalize();
  return status;
}
