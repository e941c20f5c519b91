// The GPU rows of tensor networks.
#include <string_view>
#include <vector>

#include "gpu/measure.cuh"
#include "harness/two_sites.hpp"

namespace bench {
namespace {

/// Each call makes a new result, and is timed with the wait for it.
template <int Chi, bool WithBlocks>
void two_sites(std::string_view name) {
  time_two_sites<device>("network", name, Chi, WithBlocks, Chi < 1024 ? 501 : 31,
                         [](const kernel& launch) {
                           return wall_seconds(launch, 1, [] { check(cudaDeviceSynchronize()); });
                         });
}

}  // namespace

std::vector<row> network_rows() {
  return {{"dense_64", two_sites<64, false>},     {"dense_256", two_sites<256, false>},
          {"dense_1024", two_sites<1024, false>}, {"blocks_128", two_sites<128, true>},
          {"blocks_512", two_sites<512, true>},   {"blocks_2048", two_sites<2048, true>}};
}

}  // namespace bench
