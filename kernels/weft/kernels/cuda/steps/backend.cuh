// The device's back end of `iterate`.
#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include <weft/kernels/cuda/steps/passes.cuh>

namespace weft::detail {

template <>
struct steps_backend<device> {
  template <class Job>
  static bool run([[maybe_unused]] Job& job) {
    if constexpr (is_compiled<Job, 0>) {
      const std::optional<sweep_grid> grid = detail::sweep_grid_of(job);
      if (!grid) return false;
      const sweep_plan plan = plan_for<Job>(*grid);
      each_shape<Job>([&]<class Shape>(int shape) {
        if (plan.passes > 0 && plan.shape == shape) gpu::launch_sweeps<Shape>(job, *grid, plan);
      });
      return plan.passes > 0;
    } else {
      return false;
    }
  }

 private:
  template <class Job, std::size_t I>
  static constexpr bool is_compiled = sizes_of_sweeps<Job>[I].lanes > 0;

  template <class Job, class Visit>
  static void each_shape(const Visit& visit) {
    visit.template operator()<sweep_shape<Job, sizes_of_sweeps<Job>[0]>>(0);
    if constexpr (is_compiled<Job, 1>) {
      visit.template operator()<sweep_shape<Job, sizes_of_sweeps<Job>[1]>>(1);
    }
  }

  /// CUDA is slow to give the memory's clock.
  static const gpu_limits& limits_of_gpu(int ordinal) {
    static thread_local std::map<int, gpu_limits> known;
    if (!known.contains(ordinal)) {
      // Two transfers a cycle, from kilohertz and bits.
      constexpr double bytes_a_nanosecond = 2 * 1e-6 / 8;
      known[ordinal] = {gpu::attribute_of_gpu(cudaDevAttrMultiProcessorCount),
                        gpu::attribute_of_gpu(cudaDevAttrMaxThreadsPerMultiProcessor),
                        gpu::attribute_of_gpu(cudaDevAttrMaxRegistersPerMultiprocessor),
                        gpu::attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
                        gpu::attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin),
                        gpu::attribute_of_gpu(cudaDevAttrL2CacheSize),
                        bytes_a_nanosecond * gpu::attribute_of_gpu(cudaDevAttrMemoryClockRate) *
                            gpu::attribute_of_gpu(cudaDevAttrGlobalMemoryBusWidth),
                        gpu::attribute_of_gpu(cudaDevAttrSingleToDoublePrecisionPerfRatio)};
    }
    return known[ordinal];
  }

  /// Planning takes longer than a small pass, and a program mostly repeats its last call.
  template <class Job>
  static sweep_plan plan_for(const sweep_grid& grid) {
    static thread_local struct {
      int gpu = no_gpu;
      sweep_grid grid;
      sweep_plan plan;
    } last;
    const int gpu = current_device();
    if (last.gpu != gpu || last.grid != grid) {
      sweep_planner<Job> planner(grid, limits_of_gpu(gpu));
      each_shape<Job>([&]<class Shape>(int shape) {
        const cudaFuncAttributes kernel =
            gpu::attributes_of(reinterpret_cast<const void*>(gpu::kernel_of_sweep<Job, Shape>));
        if (kernel.localSizeBytes <= tuning::sweeps::most_local_bytes) {
          planner.template consider<Shape>(shape, kernel.numRegs);
        }
      });
      last = {gpu, grid, planner.best()};
    }
    return last.plan;
  }
};

}  // namespace weft::detail
