// The GPU rows of the scientific models, as a user of NumPy writes them.
#include <string_view>
#include <vector>

#include "gpu/models.cuh"
#include "harness/written_models.hpp"

namespace bench {
namespace models::written {

template <template <class> class Model, int Runs = 1>
void run(std::string_view name) {
  time_model<Model>(name, "written", Runs);
}

}  // namespace models::written

std::vector<row> written_model_rows() {
  namespace form = models::written;
  using form::run;
  constexpr int small = models::small_runs_a_round;
  return {{"hdiff_64", run<form::hdiff, small>},
          {"hdiff_512", run<form::hdiff>},
          {"lbm_256", run<form::lbm, small>},
          {"lbm_2048", run<form::lbm>},
          {"euler_256", run<form::euler, small>},
          {"euler_2048", run<form::euler>},
          {"lorenz_65536", run<form::lorenz, small>},
          {"lorenz_8388608", run<form::lorenz>},
          {"layernorm_256", run<form::layernorm, small>},
          {"layernorm_8192", run<form::layernorm>},
          {"nbody_256", run<form::nbody, small>},
          {"nbody_8192", run<form::nbody>},
          {"vadv_48", run<form::vadv, small>},
          {"vadv_256", run<form::vadv>}};
}

}  // namespace bench
