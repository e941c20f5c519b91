// The rows of windows on a cube, written once for the programs of both spaces.
#pragma once

#include <string_view>
#include <vector>

#include "harness/harness.hpp"
#include "harness/point_functions.hpp"
#include "peers/plain_stencils.hpp"

namespace bench {

/// `Program` has:
///
/// - `space`, and the side of the cube, `cube`;
/// - `random<T>(extents...)`;
/// - `measure<Plain, Periodic>(name, u, out, ours)`, which checks `ours` against the stencil
/// `Plain`
///   and times both.
template <class Program>
struct windows {
  template <class Function, class Plain, class T, bool Periodic = false>
  static void run(std::string_view name) {
    constexpr int n = Program::cube, m = plain::result_side<Plain, Periodic, n>;
    const auto u = Program::template random<T>(n, n, n);
    auto out = weft::empty<T, typename Program::space>({m, m, m});
    Program::template measure<Plain, Periodic>(name, u, out, [&] {
      const auto rule = Periodic ? weft::boundary::wrap : weft::boundary::valid;
      weft::map(Function{}, weft::window<Plain::radius>(u, rule), weft::into(out));
    });
  }

  static std::vector<row> rows() {
    return {{"window7_f64", run<seven_points, plain::seven, double>},
            {"window7_f32", run<seven_points, plain::seven, float>},
            {"window7_periodic_f64", run<seven_points, plain::seven, double, true>},
            {"window7_periodic_f32", run<seven_points, plain::seven, float, true>},
            {"window27_f64", run<box_points, plain::box, double>},
            {"window27_f32", run<box_points, plain::box, float>},
            {"window25_f32", run<star_points, plain::star, float>}};
  }
};

}  // namespace bench
