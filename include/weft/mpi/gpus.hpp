// What MPI and the GPUs must know of each other.
#pragma once

#include <weft/mpi/group.hpp>
#include <weft/runtime/gpu.hpp>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace weft::mpi {

/// Whether MPI says that it takes device memory. Open MPI and MPICH 4 can say so.
[[nodiscard]] inline bool is_cuda_aware() {
  detail::ranks::check_running("is_cuda_aware");
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

#if WEFT_HAS_CUDA
/// Collective. Deals a machine's GPUs out to its ranks in turn, makes this rank's current for the
/// calling thread, and gives its ordinal. Ranks share a GPU where there are too few.
inline int pick_device(MPI_Comm comm) {
  namespace ranks = detail::ranks;
  constexpr auto operation = "pick_device";
  const auto all = ranks::group::of(operation, comm);
  all->agree(operation, "", {});
  const ranks::owned_comm machine(operation, [&](MPI_Comm* made) {
    return MPI_Comm_split_type(all->comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, made);
  });
  int ordinal = 0;
  all->together(operation, "", [&] {
    ranks::check(MPI_Comm_rank(machine.get(), &ordinal), operation);
    const int count = device_count();
    if (count == 0) detail::fail<device_error>(operation, ": no usable GPU");
    ordinal %= count;
    detail::gpu::check(cudaSetDevice(ordinal), operation);
  });
  return ordinal;
}
#endif

}  // namespace weft::mpi
