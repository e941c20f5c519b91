// The GPU back end of an assignment with deferred reductions: rows in registers, or else in shared
// memory.
#pragma once

#include <cstdint>
#include <optional>

#include <weft/kernels/cuda/driver.cuh>
#include <weft/kernels/cuda/row/in_registers.cuh>
#include <weft/kernels/cuda/row/resident.cuh>
#include <weft/kernels/cuda/row/resident_shape.hpp>
#include <weft/kernels/row_backend.hpp>

namespace weft::detail {

/// A temporary is aligned as its placeholder is, so a plan still holds after `prepare`.
template <>
struct row_backend<device> {
  template <class T, class Leaves, class Node, class Prepare>
  static bool run(const row_job& job, const Node& node, const Prepare& prepare) {
    if (!has_plain_rows(job)) return false;
    if constexpr (gpu::register_traversal<T, Node, Leaves>::is_compiled) {
      if (run_in_registers<gpu::register_traversal<T, Node, Leaves>>(job, node, prepare))
        return true;
    }
    return run_in_tiles<gpu::resident_traversal<T, Node, Leaves>>(job, node, prepare);
  }

 private:
  template <class Traversal, class Node, class Prepare>
  static bool run_in_registers(const row_job& job, const Node& node, const Prepare& prepare) {
    const std::optional<register_shape> shape = shape_registers(job, Traversal::lanes);
    if (!shape || !Traversal::has_steps_of(job)) return false;
    Traversal planned(job, *shape, node);
    if (!planned.follows(job, node)) return false;
    if (prepare()) planned.follows(job, node);
    rehearses("rows", job.loads());
    const auto launch = [&]<int Packs>(std::integral_constant<int, Packs>) {
      gpu::launch_kernel<gpu::register_kernel<Traversal, Packs>, gpu::launch_time::early>(
          blocks_of(job, *shape), shape->threads, planned);
    };
    // The kernel for one pack is far shorter, and has fewer registers.
    if (job.along.extent(0) <= shape->members * Traversal::lanes) {
      launch(std::integral_constant<int, 1>{});
    } else {
      launch(std::integral_constant<int, tuning::rows::most_packs>{});
    }
    return true;
  }

  template <class Traversal, class Node, class Prepare>
  static bool run_in_tiles(const row_job& job, const Node& node, const Prepare& prepare) {
    constexpr auto kernel = gpu::resident_kernel<Traversal>;
    job.rows.pad_to(resident_rank);
    const tile_shaper shaper(job);
    std::optional<resident_shape> shape = shaper.shaped(tuning::rows::most_cluster);
    if (shape && shape->cluster > 1 &&
        gpu::attributes_of(reinterpret_cast<const void*>(kernel)).ptxVersion <
            first_with_clusters) {
      shape = shaper.shaped(1);
    }
    if (!shape) return false;
    Traversal planned(job, *shape, node);
    const int bytes = planned.grid.shared_bytes;
    if (bytes > gpu::attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin)) return false;
    if (prepare())
      resident_planner(job, *shape, planned.grid, planned.tracks, planned.copies).run();
    rehearses("rows", job.loads());
    gpu::launch_kernel<kernel, gpu::launch_time::early>(
        blocks_of(job, *shape), {shape->threads, bytes, shape->cluster}, planned);
    return true;
  }
};

}  // namespace weft::detail
