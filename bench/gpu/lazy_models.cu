// The GPU rows of models with every intermediate lazy, beside the same with `eval` placed by hand.
#include <string_view>
#include <vector>

#include "gpu/models.cuh"
#include "harness/written_models.hpp"

namespace bench {
namespace models::lazy {

template <template <class, bool> class Model, bool Lazy>
struct held_as {
  template <class Space>
  using type = Model<Space, Lazy>;
};

template <template <class, bool> class Model, int Runs = 1>
void run(std::string_view name) {
  time_model<held_as<Model, false>::template type>(name, "by hand", Runs);
  time_model<held_as<Model, true>::template type>(name, "lazy", Runs);
}

}  // namespace models::lazy

std::vector<row> lazy_model_rows() {
  namespace form = models::written;
  using models::lazy::run;
  constexpr int small = models::small_runs_a_round;
  return {{"lazy_hdiff_64", run<form::hdiff, small>},
          {"lazy_hdiff_512", run<form::hdiff>},
          {"lazy_euler_256", run<form::euler, small>},
          {"lazy_euler_2048", run<form::euler>},
          {"lazy_lorenz_65536", run<form::lorenz, small>},
          {"lazy_lorenz_8388608", run<form::lorenz>},
          {"lazy_lorenz_apart_65536", run<form::lorenz_apart, small>},
          {"lazy_lorenz_apart_8388608", run<form::lorenz_apart>}};
}

}  // namespace bench
