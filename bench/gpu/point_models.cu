// The GPU rows of the scientific models, as point functions.
#include <string_view>
#include <vector>

#include "gpu/models.cuh"
#include "harness/nbody_models.hpp"
#include "harness/point_models.hpp"

namespace bench {
namespace models::point {

template <template <class> class Model, int Runs = 1>
void run(std::string_view name) {
  time_model<Model>(name, "point", Runs);
}

void run_iterated(std::string_view name) { time_model<iterated_lorenz>(name, "iterated", 1); }

}  // namespace models::point

std::vector<row> point_model_rows() {
  namespace form = models::point;
  using form::run;
  constexpr int small = models::small_runs_a_round;
  return {{"hdiff_64", run<form::hdiff, small>},      {"hdiff_512", run<form::hdiff>},
          {"lbm_256", run<form::lbm, small>},         {"lbm_2048", run<form::lbm>},
          {"euler_256", run<form::euler, small>},     {"euler_2048", run<form::euler>},
          {"nbody_256", run<form::nbody, small>},     {"nbody_8192", run<form::nbody>},
          {"lorenz_65536", run<form::lorenz, small>}, {"lorenz_8388608", run<form::lorenz>},
          {"lorenz_8388608", form::run_iterated}};
}

}  // namespace bench
