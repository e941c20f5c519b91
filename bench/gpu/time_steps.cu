// The GPU rows of `iterate`, each beside a loop of `map` that swaps two arrays. Both are graphs.
#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/measure.cuh"
#include "harness/model_states.hpp"
#include "harness/point_functions.hpp"

namespace bench {
namespace time_steps {

using weft::boundary::edge, weft::boundary::valid, weft::boundary::wrap;

struct three_points {
  WEFT_HD double operator()(weft::window_view<double, 1> u) const {
    return u(0) + 0.2 * (u(-1) + u(1) - 2 * u(0));
  }
};

struct five_points {
  WEFT_HD double operator()(weft::window_view<double, 1, 1> u) const {
    return u(0, 0) + 0.2 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0));
  }
};

/// Smoothing by a star of radius 4.
struct wide_star {
  WEFT_HD float operator()(weft::window_view<float, 4, 4> u) const {
    const auto ring = [&](int r) { return u(-r, 0) + u(r, 0) + u(0, -r) + u(0, r); };
    return 0.5F * u(0, 0) + 0.08F * ring(1) + 0.03F * ring(2) + 0.01F * ring(3) + 0.005F * ring(4);
  }
};

/// Diffusion whose every flux takes an exponential and a division, so that memory is not the limit.
struct costly_fluxes {
  static WEFT_HD float flux(float own, float other) {
    return weft::exp(-other * own) / (1 + other * other) * (other - own);
  }
  WEFT_HD float operator()(weft::window_view<float, 1, 1> u) const {
    const auto from = [&](int i, int j) { return flux(u(0, 0), u(i, j)); };
    return u(0, 0) + 0.1F * (from(-1, 0) + from(1, 0) + from(0, -1) + from(0, 1));
  }
  WEFT_HD float operator()(weft::window_view<float, 1, 1, 1> u) const {
    const auto from = [&](int i, int j, int k) { return flux(u(0, 0, 0), u(i, j, k)); };
    return u(0, 0, 0) + 0.1F * (from(-1, 0, 0) + from(1, 0, 0) + from(0, -1, 0) + from(0, 1, 0) +
                                from(0, 0, -1) + from(0, 0, 1));
  }
};

/// Checks and times `steps` steps from `start`. `read(a)` is the window on an array, and
/// `written(a)` the points that a step computes.
template <class Array>
void compare(std::string_view name, int steps, const Array& start, auto function, auto read,
             auto written) {
  constexpr int rounds = 5;
  Array iterated = start, looped = start, next = start;
  const weft::graph ours = weft::capture([&] { weft::iterate(steps, function, read(iterated)); });
  const weft::graph loop = weft::capture([&] {
    for (int step = 0; step < steps; ++step) {
      weft::map(function, read(looped), weft::into(written(next)));
      swap(looped, next);
    }
  });
  std::vector<contender> contenders{{"weft", [&] { ours.launch(); }},
                                    {"loop", [&] { loop.launch(); }}};
  for (const contender& each : contenders) each.run();
  if (!agree(iterated, looped)) return report_wrong("gpu", name, contenders[0]);
  interleave(contenders, rounds, [&](const contender& each) {
    iterated = looped = start;
    weft::synchronize();
    return wall_seconds(each.run, 1, [] { weft::synchronize(); }) / steps;
  });
  report_times("gpu", name, contenders, 2 * byte_count(start));
}

template <class Function, class T, int Radius, const auto& Rule, int Steps, int... Extents>
void field(std::string_view name) {
  constexpr int rim = Rule.kind == valid.kind ? Radius : 0;
  compare(
      name, Steps, random<T>(Extents...), Function{},
      [](auto& a) { return weft::window<Radius>(a, Rule); },
      [](auto& a) { return a(weft::slice(rim, Extents - rim)...); });
}

template <class Function, int N, auto Make>
void model(std::string_view name) {
  constexpr int side = 2048, steps = 20;
  compare(
      name, steps, Make(side), Function{},
      [](auto& a) { return weft::window<1>(weft::bundled<N>(a), wrap); },
      [](auto& a) { return weft::bundled<N>(a); });
}

}  // namespace time_steps

std::vector<row> time_step_rows() {
  using namespace time_steps;
  constexpr int flat = 96, cube = 24;
  return {{"iterate5", field<five_points, double, 1, wrap, flat, 4096, 4096>},
          {"iterate5_odd_rim", field<five_points, double, 1, valid, flat, 4001, 4203>},
          {"iterate5_odd_edge", field<five_points, double, 1, edge, flat, 4001, 4203>},
          {"iterate7_f64", field<seven_points, double, 1, wrap, cube, 512, 512, 512>},
          {"iterate7_f32", field<seven_points, float, 1, wrap, cube, 512, 512, 512>},
          {"iterate7_f64_odd_rim", field<seven_points, double, 1, valid, cube, 499, 523, 517>},
          {"iterate7_f32_odd_rim", field<seven_points, float, 1, valid, cube, 499, 523, 517>},
          {"iterate3", field<three_points, double, 1, wrap, flat, 1 << 24>},
          {"iterate3_4_steps", field<three_points, double, 1, wrap, 4, 1 << 24>},
          {"iterate5_4_steps", field<five_points, double, 1, wrap, 4, 2048, 2048>},
          {"iterate5_1000", field<five_points, double, 1, wrap, flat, 1000, 1000>},
          {"iterate7_100", field<seven_points, double, 1, wrap, flat, 100, 100, 100>},
          {"iterate27_f32", field<box_points, float, 1, wrap, cube, 512, 512, 512>},
          {"iterate17_radius4", field<wide_star, float, 4, wrap, flat, 4096, 4096>},
          {"iterate25_radius4", field<star_points, float, 4, wrap, 4, 512, 512, 512>},
          {"iterate5_costly", field<costly_fluxes, float, 1, wrap, flat, 4096, 4096>},
          {"iterate7_costly", field<costly_fluxes, float, 1, wrap, cube, 512, 512, 512>},
          {"iterate_euler", model<euler_point, 4, models::euler_state<device>>},
          {"iterate_lbm",
           model<lattice::stream_and_collide, lattice::directions, models::lbm_state<device>>}};
}

}  // namespace bench
