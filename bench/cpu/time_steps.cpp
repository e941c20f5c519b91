// The CPU rows of `iterate`: beside plain loops over two arrays, and beside a loop of `map`.
#include <string_view>
#include <vector>

#include "cpu/arrays.hpp"
#include "harness/point_models.hpp"
#include "peers/cpu_step_loops.hpp"
#include "peers/plain_stencils.hpp"

namespace bench {
namespace time_steps {

using weft::host;
using weft::window;
namespace boundary = weft::boundary;

/// Even, so that a loop over two arrays ends in the first.
constexpr int steps = 48;

kernel in_turns(const kernel& there, const kernel& back, int count = steps) {
  return [=] {
    for (int step = 0; step < count; ++step) (step % 2 == 0 ? there : back)();
  };
}

/// `step(to, from)` gives the plain loops of one step.
template <class Array>
void race_loops(std::string_view name, Array& state, const kernel& ours, const auto& step,
                int count = steps) {
  Array other = state;
  const point_loops::loops there = step(other.data(), state.data());
  const point_loops::loops back = step(state.data(), other.data());
  measure_steps(name, reals(state), ours, {"loop", in_turns(there.serial, back.serial, count)},
                {"OpenMP", in_turns(there.threaded, back.threaded, count)});
}

/// `read(a)` is the function's operand, and `written(a)` the points that it computes.
template <class Array>
void race_map(std::string_view name, Array state, auto function, auto read, auto written) {
  Array other = state;
  const kernel maps = in_turns([&] { map(function, read(state), into(written(other))); },
                               [&] { map(function, read(other), into(written(state))); });
  measure_steps(name, reals(state), [&] { iterate(steps, function, read(state)); }, {"map", maps},
                {"map", maps});
}

struct five_points {
  double operator()(weft::window_view<double, 1, 1> u) const {
    return u(0, 0) + 0.2 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0));
  }
};

template <int64_t Side, bool Periodic>
void five(std::string_view name) {
  auto u = random<double>(Side, Side);
  const auto rule = Periodic ? boundary::wrap : boundary::valid;
  race_loops(
      name, u, [&] { iterate(steps, five_points{}, window<1>(u, rule)); },
      [](double* to, const double* from) { return step_loops::five(to, from, Side, Periodic); });
}

void seven(std::string_view name) {
  auto u = random<double>(point_loops::cube, point_loops::cube, point_loops::cube);
  race_loops(
      name, u, [&] { iterate(steps, seven_points{}, window<1>(u, boundary::wrap)); },
      point_loops::window<plain::seven, true, double>);
}

void lorenz(std::string_view name) {
  // Over more steps, chaos would part the loop's fused products from weft's.
  constexpr int few = 20;
  auto s = models::lorenz_state<host>(point_loops::lorenz_size);
  race_loops(
      name, s, [&] { iterate(few, lorenz_point{}, weft::bundled<3>(s)); }, point_loops::lorenz,
      few);
}

template <int N>
void race_periodic(std::string_view name, const weft::array<double, 3>& state, auto function) {
  race_map(
      name, state, function, [](auto& a) { return window<1>(weft::bundled<N>(a), boundary::wrap); },
      [](auto& a) { return weft::bundled<N>(a); });
}

template <int64_t Side>
void euler(std::string_view name) {
  race_periodic<4>(name, models::euler_state<host>(Side), euler_point{});
}

template <int64_t Side>
void lbm(std::string_view name) {
  race_periodic<lattice::directions>(name, models::lbm_state<host>(Side),
                                     lattice::stream_and_collide{});
}

struct star_diffusion {
  float operator()(weft::window_view<float, 4, 4, 4> u) const {
    return u(0, 0, 0) + 0.05F * star_points{}(u);
  }
};

template <int64_t Side>
void star(std::string_view name) {
  const weft::slice inner(4, -4);
  race_map(
      name, random<float>(Side, Side, Side), star_diffusion{},
      [](auto& a) { return window<4>(a, boundary::valid); },
      [&](auto& a) { return a(inner, inner, inner); });
}

}  // namespace time_steps

// The sides of the rows beside `map` are no powers of two, at which `map` is slower.
std::vector<row> time_step_rows() {
  using namespace time_steps;
  return {{"steps_five", five<4096, false>},
          {"steps_five_periodic", five<4096, true>},
          {"steps_five_odd", five<4099, false>},
          {"steps_five_odd_periodic", five<4099, true>},
          {"steps_seven", seven},
          {"steps_lorenz", lorenz},
          {"steps_euler", euler<1000>},
          {"steps_euler_cached", euler<100>},
          {"steps_lbm", lbm<1000>},
          {"steps_lbm_cached", lbm<100>},
          {"steps_star", star<250>},
          {"steps_star_cached", star<60>}};
}

}  // namespace bench
