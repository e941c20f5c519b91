// The GPU rows of the scientific model that solves tridiagonal systems.
#include <string_view>
#include <vector>

#include "gpu/models.cuh"
#include "harness/line_models.hpp"

namespace bench {
namespace models::line {

template <int Runs>
void run(std::string_view name) {
  time_model<vadv>(name, "point", Runs);
}

}  // namespace models::line

std::vector<row> line_model_rows() {
  return {{"vadv_48", models::line::run<models::small_runs_a_round>},
          {"vadv_256", models::line::run<1>}};
}

}  // namespace bench
