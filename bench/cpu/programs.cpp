// NumPy-style code on one core: the scientific models as written, and single statements that are
// easily slow. peers/cpu_programs_peer.py times the models in NumPy.
#include <cmath>
#include <cstdint>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/harness.hpp"
#include "harness/written_models.hpp"

namespace bench::cpu_programs {
namespace {

using models::checksum;
using models::noisy;
using std::int64_t;
using weft::host;
using weft::slice;

/// A row's name ends in its size.
int64_t size_of(std::string_view name) {
  return std::stoll(std::string(name.substr(name.rfind('_') + 1)));
}

/// Processor seconds a call.
double seconds_of(const kernel& run, int64_t calls) {
  const std::clock_t start = std::clock();
  for (int64_t call = 0; call < calls; ++call) run();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(calls);
}

/// The peer has the same schedule. The checksum is that of the first round, which is not timed.
template <template <class> class Model>
void model(std::string_view name) {
  constexpr int steps_a_round = 2, rounds = 5;
  constexpr std::string_view table = "cpu_models";
  Model<host> state(size_of(name));
  std::vector<contender> contenders{{"weft", [&] { state.step(); }}};
  seconds_of(contenders[0].run, steps_a_round);
  std::ostringstream digits;
  digits << std::setprecision(std::numeric_limits<double>::max_digits10)
         << checksum(state.result());
  std::cout << R"({"table": ")" << table << R"(", "row": ")" << name
            << R"(", "checksum": {"weft": ")" << digits.str() << "\"}}\n";
  interleave(contenders, rounds,
             [](const contender& each) { return seconds_of(each.run, steps_a_round); });
  report_times(table, name, contenders);
}

/// Times `ours` beside its rival, if it `is_right`. Each has so many `elements`.
void race(std::string_view name, bool is_right, int64_t elements, const kernel& ours,
          const kernel& rival) {
  constexpr int rounds = 9;
  constexpr int64_t elements_a_round = 1 << 23;
  constexpr std::string_view table = "cpu_statements";
  std::vector<contender> contenders{{"weft", ours}, {"rival", rival}};
  if (!is_right) return report_wrong(table, name, contenders[0]);
  interleave(contenders, rounds, [&](const contender& each) {
    return seconds_of(each.run, elements_a_round / elements + 1);
  });
  report_times(table, name, contenders);
}

bool agree(const auto& a, const auto& b) {
  bool is_close = true;
  for (int64_t i = 0; i < a.size(); ++i) {
    is_close &= std::abs(a.data()[i] - b.data()[i]) <= tolerance<double> * std::abs(b.data()[i]);
  }
  return is_close;
}

/// Four temporaries of 1.5 MB, beside the same statements into arrays that exist.
void temporaries(std::string_view name) {
  using vector = weft::array<double, 1>;
  const vector x = noisy<host>({3 << 16}, 1);
  vector out = x, expected = x, k1 = x, k2 = x, k3 = x, k4 = x;
  const kernel ours = [&] {
    const vector t1 = x * x, t2 = t1 * x, t3 = t2 * x, t4 = t3 * x;
    out = t4 * x;
  };
  const kernel rival = [&] {
    k1 = x * x, k2 = k1 * x, k3 = k2 * x, k4 = k3 * x, expected = k4 * x;
  };
  ours(), rival();
  race(name, agree(out, expected), 5 * x.size(), ours, rival);
}

/// `pow` to `Tenths / 10`: beside `square` if that is small, and otherwise beside the C library.
template <int Tenths>
void power(std::string_view name) {
  constexpr double y = Tenths / 10.0;
  const auto x = noisy<host>({1 << 18}, 1, 0.1, 10);
  auto out = x, expected = x;
  const kernel ours = [&] { out = pow(x, y); };
  const kernel library = [&, to = expected.data(), from = x.data()] {
    for (int64_t i = 0; i < x.size(); ++i) to[i] = std::pow(from[i], y);
  };
  ours(), library();
  race(name, agree(out, expected), x.size(), ours,
       Tenths % 5 == 0 ? kernel([&] { out = square(x); }) : library);
}

/// A Gauss-Seidel sweep of a square with an odd side, beside a loop over each colour.
void red_black(std::string_view name) {
  const int64_t n = size_of(name);
  const auto f = noisy<host>({n, n}, 1);
  auto u = noisy<host>({n, n}, 2), expected = u;
  const kernel ours = [&] {
    for (const int corner : {0, 3, 1, 2}) {
      const auto moved = [&](int down, int across) {
        return std::pair(slice(1 + corner / 2 + down, n - 1 + down, 2),
                         slice(1 + corner % 2 + across, n - 1 + across, 2));
      };
      const auto at = [&](auto& a, int down, int across) {
        return a(moved(down, across).first, moved(down, across).second);
      };
      at(u, 0, 0) = 0.25 * (at(u, -1, 0) + at(u, 1, 0) + at(u, 0, -1) + at(u, 0, 1) + at(f, 0, 0));
    }
  };
  const kernel loop = [n, v = expected.data(), source = f.data()] {
    for (int64_t colour = 0; colour < 2; ++colour) {
      for (int64_t i = 1; i < n - 1; ++i) {
        for (int64_t p = i * n + 1 + (i + 1 + colour) % 2; p < (i + 1) * n - 1; p += 2) {
          v[p] = 0.25 * (v[p - n] + v[p + n] + v[p - 1] + v[p + 1] + source[p]);
        }
      }
    }
  };
  ours(), loop();
  race(name, agree(u, expected), n * n, ours, loop);
}

}  // namespace
}  // namespace bench::cpu_programs

int main(int argc, char** argv) {
  using namespace bench;
  using namespace cpu_programs;
  namespace form = models::written;
  report_fact("compiler", WEFT_BENCH_COMPILER);
  const row rows[] = {{"hdiff_64", model<form::hdiff>},
                      {"hdiff_256", model<form::hdiff>},
                      {"lbm_256", model<form::lbm>},
                      {"lbm_1024", model<form::lbm>},
                      {"euler_256", model<form::euler>},
                      {"euler_1024", model<form::euler>},
                      {"lorenz_65536", model<form::lorenz>},
                      {"lorenz_2097152", model<form::lorenz>},
                      {"layernorm_256", model<form::layernorm>},
                      {"layernorm_4096", model<form::layernorm>},
                      {"nbody_256", model<form::nbody>},
                      {"nbody_2048", model<form::nbody>},
                      {"vadv_48", model<form::vadv>},
                      {"vadv_128", model<form::vadv>},
                      {"temporaries", temporaries},
                      {"pow_cube", power<30>},
                      {"pow_three_halves", power<-15>},
                      {"pow_general", power<14>},
                      {"red_black_257", red_black},
                      {"red_black_2049", red_black}};
  return run_rows(rows, argc, argv);
}
