// The CPU rows of point functions, each beside the same arithmetic in a plain loop.
#include <string_view>
#include <vector>

#include "cpu/arrays.hpp"
#include "harness/nbody_models.hpp"
#include "harness/point_models.hpp"
#include "harness/windows.hpp"
#include "peers/cpu_point_loops.hpp"

namespace bench {
namespace points {

using weft::host;

template <class T, int Rank>
void race(std::string_view name, weft::array<T, Rank>& out, const point_loops::loops& loops,
          const kernel& ours) {
  measure_beside_loops(name, reals(out), ours, loops.serial, loops.threaded);
}

struct program {
  using space = host;
  static constexpr int cube = point_loops::cube;

  template <class T, class... Extents>
  static auto random(Extents... extents) {
    return bench::random<T>(extents...);
  }

  template <class Plain, bool Periodic, class T>
  static void measure(std::string_view name, const weft::array<T, 3>& u, weft::array<T, 3>& out,
                      const kernel& ours) {
    race(name, out, point_loops::window<Plain, Periodic>(out.data(), u.data()), ours);
  }
};

void hdiff(std::string_view name) {
  models::hdiff_state<host> state(point_loops::hdiff_size);
  race(name, state.out,
       point_loops::hdiff(state.out.data(), state.field.data(), state.coefficient.data()),
       [&] { models::point::hdiff_step(state); });
}

void lbm(std::string_view name) {
  const auto f = models::lbm_state<host>(point_loops::lbm_size);
  auto out = weft::empty_like(f);
  race(name, out, point_loops::lbm(out.data(), f.data()), [&] {
    models::point::periodic_step<lattice::directions>(lattice::stream_and_collide{}, f, out);
  });
}

void euler(std::string_view name) {
  const auto q = models::euler_state<host>(point_loops::euler_size);
  auto out = weft::empty_like(q);
  race(name, out, point_loops::euler(out.data(), q.data()),
       [&] { models::point::periodic_step<4>(euler_point{}, q, out); });
}

void lorenz(std::string_view name) {
  const auto s = models::lorenz_state<host>(point_loops::lorenz_size);
  auto out = weft::empty_like(s);
  race(name, out, point_loops::lorenz(out.data(), s.data()),
       [&] { models::point::lorenz_step(s, out); });
}

void nbody(std::string_view name) {
  models::nbody_state<host> s(point_loops::nbody_size);
  race(name, s.acceleration,
       point_loops::nbody(s.acceleration.data(), s.position.data(), s.mass.data()),
       [&] { models::point::find_forces(s); });
}

}  // namespace points

std::vector<row> point_rows() {
  std::vector<row> rows = windows<points::program>::rows();
  rows.insert(rows.end(), {{"hdiff", points::hdiff},
                           {"lbm", points::lbm},
                           {"euler", points::euler},
                           {"lorenz", points::lorenz},
                           {"nbody", points::nbody}});
  return rows;
}

}  // namespace bench
