// The CPU rows of scatters and gathers, each beside a plain loop.
#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "cpu/arrays.hpp"
#include "peers/cpu_particle_loops.hpp"

namespace bench {
namespace particles {

using weft::cast;
using line = weft::array<double, 1>;

constexpr int64_t count = 1 << 20;

/// Places at random in so many `cells`.
line places_in(int64_t cells) {
  return (random<double>(count) + 2) * (static_cast<double>(cells) / 4);
}

void race(std::string_view name, line& out, const kernel& ours, const kernel& loop) {
  loop();
  line expected = out;
  measure_beside_loop(name, reals(out), reals(expected), ours, loop);
}

template <int64_t Cells>
void scatter(std::string_view name) {
  const weft::array<int64_t, 1> indices = cast<int64_t>(places_in(Cells));
  const line values = places_in(1);
  auto sums = weft::empty<double>({Cells});
  race(
      name, sums,
      [&] {
        weft::assign(sums, 0);
        weft::scatter_add(sums, indices, values);
      },
      [&] {
        particle_loops::scatter_add(reals(sums), std::span(indices.data(), count), values.data());
      });
}

template <int64_t Cells>
void deposit(std::string_view name) {
  line x = places_in(Cells);
  auto density = weft::empty<double>({Cells + 1});
  const auto cell = cast<int64_t>(floor(x));
  const auto w = x - floor(x);
  race(
      name, density,
      [&] {
        weft::assign(density, 0);
        weft::scatter_add(density, cell, 1 - w);
        weft::scatter_add(density, cell + 1, w);
      },
      [&] { particle_loops::deposit(reals(density), reals(x)); });
}

template <int64_t Cells>
void gather(std::string_view name) {
  line x = places_in(Cells);
  const auto field = random<double>(Cells + 1);
  auto out = weft::empty_like(x);
  const auto cell = cast<int64_t>(floor(x));
  const auto w = x - floor(x);
  race(
      name, out, [&] { out = take(field, cell) * (1 - w) + take(field, cell + 1) * w; },
      [&] { particle_loops::gather(out.data(), field.data(), reals(x)); });
}

}  // namespace particles

std::vector<row> particle_rows() {
  using namespace particles;
  return {{"scatter_1000", scatter<1000>}, {"scatter_65536", scatter<65'536>},
          {"deposit_1000", deposit<1000>}, {"deposit_65536", deposit<65'536>},
          {"gather_1000", gather<1000>},   {"gather_65536", gather<65'536>}};
}

}  // namespace bench
