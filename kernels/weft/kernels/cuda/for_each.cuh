// Calling a functor once for each index, through CUB.
#pragma once

#include <cstdint>

#include <cub/version.cuh>

// Where the kernel is launched directly, the rest of `DeviceFor` would add a second to each build.
#if CUB_VERSION >= 300000 && CUB_VERSION < 300100
#include <cub/device/dispatch/kernels/for_each.cuh>
#include <cub/device/dispatch/tuning/tuning_for.cuh>
#else
#include <cub/device/device_for.cuh>
#endif

#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/cuda/driver.cuh>

namespace weft::detail::gpu {

/// Calls `traversal(i)` for each `i` below `count`, which is from 1 to `launch_limit`, in the
/// kernel of `cub::DeviceFor::Bulk`.
template <class Traversal>
void launch(int64_t count, const Traversal& traversal) {
  const auto items = static_cast<std::uint32_t>(count);
#if CUB_VERSION >= 300000 && CUB_VERSION < 300300
  // Bulk adds a fifth to the time of a small launch. Where its kernel is known, skip the wrapper.
  using hub = cub::detail::for_each::policy_hub_t::MaxPolicy;
  using policy = hub::for_policy_t;
  const int64_t blocks = divide_up(count, policy::block_threads * policy::items_per_thread);
  launch_kernel<cub::detail::for_each::static_kernel<hub, std::uint32_t, awaiting<Traversal>>,
                launch_time::early>(blocks, policy::block_threads, items,
                                    awaiting<Traversal>{traversal, starts_early(blocks)});
#else
  check(cub::DeviceFor::Bulk(items, traversal, current_stream()), "launch");
#endif
}

}  // namespace weft::detail::gpu
