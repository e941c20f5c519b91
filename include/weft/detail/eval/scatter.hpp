// Scattering a normal form by keys: check, make dense, launch.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/detail/eval/dense.hpp>
#include <weft/detail/eval/pass.hpp>
#include <weft/detail/form/combine.hpp>
#include <weft/kernels/host/algorithms/scatter.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/algorithms/scatter.cuh>
#endif

namespace weft::detail {

/// With the right GPU current:
///
/// - `check(operation, indices, count, extent)` makes indices the keys of a `scatter_job`.
/// - `run<Mode>(operation, job)` does one.
/// - `count(size, bin_of, counts, bins)` counts the `bin_of(bin_of.data[k])` that are below `bins`.
template <class Space>
struct scatter_backend : backend<Space> {};

template <>
struct scatter_backend<host> {
  static void check(const char* operation, const dense_input<int64_t, host>& indices, int64_t count,
                    int64_t extent) {
    cpu::check_keys(operation, indices.data, count, extent);
  }
  template <scatter_mode Mode, class T>
  static void run(const char* /*operation*/, const scatter_job<T>& job) {
    cpu::scatter_lines<Mode == scatter_mode::add>(job);
  }
  template <class BinOf>
  static void count(int64_t size, const BinOf& bin_of, int64_t* counts, int64_t bins) {
    cpu::count_bins(size, bin_of, counts, bins);
  }
};

#ifdef __CUDACC__
template <>
struct scatter_backend<device> {
  /// A template, so that only the files that scatter compile its kernel.
  template <class Step = gpu::check_key>
  static void check(const char* operation, dense_input<int64_t, device>& indices, int64_t count,
                    int64_t extent) {
    auto keys = allocate<int64_t, device>(operation, shape_t<1>{count}, no_gpu);
    gpu::each_position(
        count, Step{operation, indices.data, keys.elements.data, extent, gpu::current_fault()});
    indices = {keys.elements.data, std::move(keys.owner)};
  }
  template <scatter_mode Mode, class T>
  static void run(const char* operation, const scatter_job<T>& job) {
    gpu::scatter_lines<Mode>(operation, job);
  }
  template <class BinOf>
  static void count(int64_t size, const BinOf& bin_of, int64_t* counts, int64_t bins) {
    gpu::count_bins(size, bin_of, counts, bins);
  }
};
#endif

/// The elements of `of`, broadcast to `shape`, which is not empty.
template <class T, int From, int To>
strided_elements<T> by_position(const layout<T, From>& of, const shape_t<To>& shape) {
  iteration_for<2> space;
  describe<1>(space, dense_layout(of.data, shape, of.gpu), of.shape, memory_form(of).strides);
  return {of.data, position_map<1>(space)};
}

/// Sends `values`, broadcast as NumPy's `out[..., keys] = values` does, to the elements of the axes
/// `along` that `keys` name. The keys are row-major, lie apart from `out`, and have been checked.
template <scatter_mode Mode, class Space, class T, int Rank, class Key, int KeyRank, class Form>
void scatter_by_keys(const char* operation, const layout<T, Rank>& out, axis_range along,
                     const layout<Key, KeyRank>& keys, const Form& values) {
  const auto shape = with_axes_replaced<dyn>(operation, out.shape, along, keys.shape);
  check_broadcasts_to(operation, shape, values.shape);
  common_gpu(operation, out.gpu, values.gpu);
  if (element_count(out.shape) == 0 || element_count(shape) == 0) return;
  detail::check_distinct_elements(operation, out);
  const launch_scope<Space> scope(out.gpu);
  const auto dense = detail::make_dense<T, Space>(operation, values, out.gpu, region_of(out));
  scatter_backend<Space>::template run<Mode>(
      operation,
      scatter_job<T>{by_position(out, out.shape),
                     by_position(dense_layout(dense.data, values.shape, out.gpu), shape),
                     lines_along(out.shape, along), keys.data, element_count(keys.shape)});
}

}  // namespace weft::detail
