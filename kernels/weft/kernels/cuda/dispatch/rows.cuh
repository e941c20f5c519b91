// The GPU back end of an assignment with deferred reductions.
#pragma once

#include <optional>

#include <weft/kernels/cuda/driver.cuh>
#include <weft/kernels/cuda/row/resident.cuh>
#include <weft/kernels/cuda/row/resident_shape.hpp>
#include <weft/kernels/row_backend.hpp>

namespace weft::detail {

template <>
struct row_backend<device> {
  template <class T, class Leaves, class Node, class Prepare>
  static bool run(const row_job& job, const Node& node, const Prepare& prepare) {
    using traversal = gpu::resident_traversal<T, Node, Leaves, fold_kinds<Node>>;
    constexpr auto kernel = gpu::resident_kernel<traversal>;
    std::optional<resident_shape> shape = shape_tiles(job, [] {
      return gpu::attributes_of(reinterpret_cast<const void*>(kernel)).ptxVersion >=
             first_with_clusters;
    });
#ifdef WEFT_ROW_PROBE
    if (forced) shape = forced;
#endif
    if (!shape) return false;
    // A temporary is aligned as its placeholder is, so this plan takes the same room as the last.
    const int bytes = traversal(job, *shape, node).grid.shared_bytes;
    if (bytes > gpu::attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin)) return false;
    prepare();
    rehearses("rows", job.loads());
    traversal planned(job, *shape, node);
    const int64_t blocks = blocks_of(job, *shape);
    planned.is_early = gpu::starts_early(blocks);
    gpu::launch_kernel<kernel, gpu::launch_time::early>(
        blocks, {shape->threads, planned.grid.shared_bytes, shape->cluster}, planned);
    return true;
  }
#ifdef WEFT_ROW_PROBE
  static inline std::optional<resident_shape> forced;
#endif
};

}  // namespace weft::detail
