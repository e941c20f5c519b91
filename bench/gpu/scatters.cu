// The GPU rows of `scatter_add` in any order, whose peer is PyTorch's `index_add_`.
#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/measure.cuh"

namespace bench {
namespace scatters {

constexpr std::int64_t values = 1 << 24;

/// A row's name says its case, as in gpu_peers.py: scatter_f32_few_sorted_rows.
template <class T>
void run(std::string_view name) {
  const auto says = [&](std::string_view word) { return name.find(word) != name.npos; };
  const std::int64_t width = says("rows") ? 64 : 1;
  const std::int64_t bins = (says("few") ? 1024 : 1 << 22) / width;
  const std::int64_t count = values / width;
  auto indices = weft::empty<std::int64_t, device>({count});
  if (says("sorted")) {
    indices = floor_divide(weft::arange(count) * bins, count);
  } else {
    indices =
        weft::cast<std::int64_t>((random<double>(count) - 1) * static_cast<double>(bins)) % bins;
  }
  // Whole numbers, whose sums are exact in any order.
  const weft::array<T, 2, device> x = random<int>(count, width);
  auto sums = weft::zeros<T, device>({bins, width});
  auto expected = weft::zeros_like(sums);
  std::vector<contender> ours{{"weft", [&] { scatter_add(sums, indices, x, 0, weft::unordered); }}};
  ours[0].run();
  for_each_index(
      values, [to = expected.data(), at = indices.data(), from = x.data(), width]
      __device__(unsigned i) { atomicAdd(to + at[i / width] * width + i % width, from[i]); });
  if (!agree(sums, expected)) return report_wrong("gpu", name, ours[0]);
  time_row(name, byte_count(indices) + byte_count(x), ours);
}

}  // namespace scatters

std::vector<row> scatter_rows() {
  constexpr auto f32 = scatters::run<float>, f64 = scatters::run<double>;
  return {{"scatter_f32_few_random", f32},       {"scatter_f32_few_sorted", f32},
          {"scatter_f32_many_random", f32},      {"scatter_f32_many_sorted", f32},
          {"scatter_f32_few_random_rows", f32},  {"scatter_f32_few_sorted_rows", f32},
          {"scatter_f32_many_random_rows", f32}, {"scatter_f32_many_sorted_rows", f32},
          {"scatter_f64_few_random", f64},       {"scatter_f64_few_sorted", f64},
          {"scatter_f64_many_random", f64},      {"scatter_f64_many_sorted", f64},
          {"scatter_f64_few_random_rows", f64},  {"scatter_f64_few_sorted_rows", f64},
          {"scatter_f64_many_random_rows", f64}, {"scatter_f64_many_sorted_rows", f64}};
}

}  // namespace bench
