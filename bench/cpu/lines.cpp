// The CPU rows of tridiagonal solves along the rows of a matrix, each beside a plain loop.
#include <string_view>
#include <vector>

#include <weft/linalg/tridiagonal.hpp>

#include "cpu/arrays.hpp"
#include "peers/cpu_line_loops.hpp"

namespace bench {
namespace lines {

template <int64_t Rows, int64_t N>
void thomas(std::string_view name) {
  const auto lower = random<double>(Rows, N), upper = random<double>(Rows, N);
  const auto b = random<double>(Rows, N);
  // The loop does not pivot.
  const weft::array<double, 2> diagonal = random<double>(Rows, N) + 7;
  auto x = weft::empty_like(b);
  const auto loops =
      line_loops::thomas(x.data(), lower.data(), diagonal.data(), upper.data(), b.data(), Rows, N);
  measure_beside_loops(
      name, reals(x), [&] { solve_tridiagonal(lower, diagonal, upper, b, weft::into(x)); },
      loops.serial, loops.threaded);
}

void thomas_constant(std::string_view name) {
  using line_loops::beside;
  constexpr int64_t n = 2048;
  const auto b = random<double>(n, n);
  auto x = weft::empty_like(b);
  const auto loops = line_loops::thomas_constant(x.data(), b.data(), n, n);
  measure_beside_loops(
      name, reals(x),
      [&] { solve_tridiagonal(beside, line_loops::middle, beside, b, weft::into(x)); },
      loops.serial, loops.threaded);
}

}  // namespace lines

std::vector<row> line_rows() {
  return {{"thomas", lines::thomas<2048, 2048>},
          {"thomas_odd", lines::thomas<20'001, 157>},
          {"thomas_constant", lines::thomas_constant}};
}

}  // namespace bench
