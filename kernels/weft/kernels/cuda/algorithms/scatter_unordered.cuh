// Scattering in any order on the GPU: one kernel computes the keys and the values, and combines
// them with the target by atomics.
//
// Atomics on one address take turns, so values for one element are combined on the way: in a thread
// while its key stays the same, in a warp where neighbours have one key, and in a block's own table
// where the target fits in shared memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/kernels/cuda/algorithms/indices.cuh>
#include <weft/kernels/cuda/algorithms/scatter_plan.hpp>
#include <weft/kernels/cuda/algorithms/sort.cuh>
#include <weft/kernels/cuda/read_nested.cuh>
#include <weft/kernels/scan_rules.hpp>
#include <weft/kernels/scatter_job.hpp>

namespace weft::detail::gpu {

// A rule `send`s a value to an element, which is in global memory or else in shared. One that
// `combines` can `join` two values first, and has a `neutral` one.
//
// In a kernel that may report an index, and so has a fence, `atomicAdd` fetches the old value even
// where nothing uses it. That costs a third more time, so global memory gets PTX's `red`.

struct storing {
  static constexpr bool combines = false;
  template <bool Global, class T>
  static __device__ void send(T* to, T value) {
    *to = value;
  }
};

struct adding {
  static constexpr bool combines = true;
  template <class T>
  static __device__ T neutral() {
    return convert<T>(running_sum<T>::neutral());
  }
  template <class T>
  static __device__ T join(T a, T b) {
    return math::add(a, b);
  }
  template <bool Global, class T>
  static __device__ void send(T* to, T value) {
    if constexpr (complex_number<T>) {
      send<Global>(reinterpret_cast<real_t<T>*>(to), value.real());
      send<Global>(reinterpret_cast<real_t<T>*>(to) + 1, value.imag());
    } else if constexpr (std::same_as<T, bool>) {
      if (value) *to = true;
    } else if constexpr (!Global) {
      gpu::atomic_add(*to, value);
    } else if constexpr (const auto at = __cvta_generic_to_global(to); std::same_as<T, float>) {
      asm volatile("red.global.add.f32 [%0], %1;" ::"l"(at), "f"(value));
    } else if constexpr (std::same_as<T, double>) {
      asm volatile("red.global.add.f64 [%0], %1;" ::"l"(at), "d"(value));
    } else if constexpr (sizeof(T) == sizeof(std::uint32_t)) {
      asm volatile("red.global.add.u32 [%0], %1;" ::"l"(at), "r"(value));
    } else {
      asm volatile("red.global.add.u64 [%0], %1;" ::"l"(at), "l"(value));
    }
  }
};

struct keeping_greatest {
  static constexpr bool combines = true;
  template <class T>
  static __device__ T neutral() {
    return 0;
  }
  static __device__ std::uint64_t join(std::uint64_t a, std::uint64_t b) { return a < b ? b : a; }
  template <bool Global>
  static __device__ void send(std::uint64_t* to, std::uint64_t value) {
    if constexpr (Global) {
      asm volatile("red.global.max.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(to)), "l"(value));
    } else {
      atomicMax(reinterpret_cast<unsigned long long*>(to), value);
    }
  }
};

/// What a leaf loads, apart from what it computes, so that the loads of several items overlap.
template <class Leaf>
struct loaded {
  read_t<Leaf> own;

  __device__ __forceinline__ void load(const Leaf& leaf, const int64_t* at) {
    own = gpu::read(leaf, at);
  }
  __device__ __forceinline__ auto value(const Leaf& /*leaf*/) const { return own; }
};

template <class Node, class Indices, class... Leaves>
  requires(!has_windows<slots<Indices, Leaves...>>)
struct loaded<computed_leaf<Node, slots<Indices, Leaves...>>> {
  using leaf_type = computed_leaf<Node, slots<Indices, Leaves...>>;
  tuple<read_t<Leaves>...> inputs;

  __device__ __forceinline__ void load(const leaf_type& leaf, const int64_t* at) {
    inputs = gpu::read_all(leaf.leaves, at);
  }
  __device__ __forceinline__ auto value(const leaf_type& leaf) const {
    return walker<Node, 0>::at(leaf.node, inputs);
  }
};

/// An array is read once, and should not push the target out of the second-level cache.
template <class T>
  requires(sizeof(T) >= 4 && !complex_number<T>)
struct loaded<memory_leaf<T>> {
  T own;

  __device__ __forceinline__ void load(const memory_leaf<T>& leaf, const int64_t* at) {
    own = __ldcs(leaf.data + at[0]);
  }
  __device__ __forceinline__ T value(const memory_leaf<T>& /*leaf*/) const { return own; }
};

/// What the kernel needs. `Keys` and `Values` are leaves, and so may be whole expressions.
template <class T, class Keys, class Values>
struct scatter_pass {
  static constexpr int tracks = Keys::tracks + Values::tracks;

  const char* operation;
  index_fault* fault;
  strided_elements<T> target;
  line_extents lines;
  int64_t count;
  scatter_plan plan;
  Keys keys;
  Values values;
  /// From a thread's number in its band: the position in the target of its line's first element,
  /// its first step in the band, and its line's part of the tracks of the keys and the values.
  position_map<2 + tracks> threads;
  /// From the number of a key: the other part of those tracks.
  position_map<tracks> steps;
};

/// The position of a value that goes nowhere.
inline constexpr int64_t nowhere = -1;

template <class T>
__device__ __forceinline__ T from_lane_above(T value, int by) {
  if constexpr (complex_number<T>) {
    return {gpu::from_lane_above(value.real(), by), gpu::from_lane_above(value.imag(), by)};
  } else {
    return static_cast<T>(__shfl_down_sync(every_lane, value, static_cast<unsigned>(by)));
  }
}

template <class T>
__device__ __forceinline__ bool same_bits(T a, T b) {
  if constexpr (complex_number<T>) {
    return gpu::same_bits(a.real(), b.real()) && gpu::same_bits(a.imag(), b.imag());
  } else if constexpr (floating<T>) {
    return __builtin_bit_cast(math::wrapping_t<T>, a) == __builtin_bit_cast(math::wrapping_t<T>, b);
  } else {
    return a == b;
  }
}

template <int Tracks>
__device__ __forceinline__ void locate(const position_map<Tracks>& map, int64_t position,
                                       int64_t* at) {
  map.is_linear() ? map.template locate<true>(position, at) : map.locate(position, at);
}

/// Where lanes that are `apart` from each other have one `position`, leaves their values' sum with
/// the first of them.
template <class Rule, class T>
__device__ __forceinline__ void join_runs(int64_t& position, T& value, int apart) {
  const unsigned lane = 1U << thread_index() % warp_size;
  // The lanes whose run goes on for `by` more.
  unsigned continued =
      __ballot_sync(every_lane,
                    gpu::from_lane_above(position, apart) == position && position != nowhere) &
      (every_lane >> apart);
  if (__popc(continued) < tuning::scatters::fewest_repeats) return;
  if (((continued << apart) & lane) != 0) position = nowhere;
  for (int by = apart; continued != 0;
       continued &= __funnelshift_rc(continued, 0, static_cast<unsigned>(by)), by *= 2) {
    const T other = gpu::from_lane_above(value, by);
    if ((continued & lane) != 0) value = Rule::join(value, other);
  }
}

template <class Rule, class T, class Keys, class Values>
__global__ void __launch_bounds__(tuning::scatters::threads)
    scatter_kernel(const __grid_constant__ scatter_pass<T, Keys, Values> pass) {
  using value_type = to_cuda_t<T>;
  constexpr int threads = tuning::scatters::threads;
  constexpr int items = tuning::scatters::items;
  constexpr int tracks = Keys::tracks + Values::tracks;
  const scatter_plan& plan = pass.plan;
  extern __shared__ double2 scatter_room[];
  auto* const table = reinterpret_cast<value_type*>(scatter_room);
  const int copies = 1 << plan.copy_bits;
  const auto send_to_target = [&](int64_t position, value_type value) {
    int64_t offset = 0;
    gpu::locate(pass.target.positions, position, &offset);
    Rule::template send<true>(reinterpret_cast<value_type*>(pass.target.data + offset), value);
  };
  const auto send = [&](int64_t position, value_type value) {
    if constexpr (Rule::combines) {
      if (pass.lines.inner < warp_size)
        gpu::join_runs<Rule>(position, value, static_cast<int>(pass.lines.inner));
    }
    if (position == nowhere) return;
    if (Rule::combines && plan.kept > 0) {
      Rule::template send<false>(
          table + static_cast<int>(position) * copies + (thread_index() & (copies - 1)), value);
    } else {
      send_to_target(position, value);
    }
  };
  if constexpr (Rule::combines) {
    for (int at = thread_index(); at < plan.kept * copies; at += threads) {
      table[at] = Rule::template neutral<value_type>();
    }
    if (plan.kept > 0) __syncthreads();
  }

  const int64_t thread = int64_t{blockIdx.x} * threads + threadIdx.x;
  const int64_t band = thread / plan.band_threads;
  int64_t line[2 + tracks];
  gpu::locate(pass.threads, thread - band * plan.band_threads, line);
  // Whole warps go on to the end, for their shuffles. A thread that is past it reads the last key.
  int64_t next = band * plan.steps * plan.abreast + line[1];
  int64_t held_for = nowhere;
  value_type held{};
  for (int64_t step = 0; step < plan.steps; step += items, next += items * plan.abreast) {
    loaded<Keys> keys[items];
    loaded<Values> values[items];
    const auto load = [&]<bool Linear>(std::bool_constant<Linear>) {
#pragma unroll
      for (int k = 0; k < items; ++k) {
        int64_t at[room_for(tracks)];
        pass.steps.template locate<Linear>(::min(next + k * plan.abreast, pass.count - 1), at);
#pragma unroll
        for (int track = 0; track < tracks; ++track) at[track] += line[2 + track];
        keys[k].load(pass.keys, at);
        values[k].load(pass.values, at + Keys::tracks);
      }
    };
    pass.steps.is_linear() ? load(std::true_type{}) : load(std::false_type{});
#pragma unroll
    for (int k = 0; k < items; ++k) {
      const auto key = keys[k].value(pass.keys);
      const value_type value = values[k].value(pass.values);
      int64_t position = nowhere;
      if (!detail::is_in_range(key, pass.lines.length)) {
        gpu::raise(pass.fault, pass.operation, detail::reported(key), pass.lines.length);
      } else if (next + k * plan.abreast < pass.count) {
        position = line[0] + static_cast<int64_t>(detail::from_front(key, pass.lines.length)) *
                                 pass.lines.inner;
      }
      if constexpr (Rule::combines) {
        if (__all_sync(every_lane, position == held_for)) {
          held = Rule::join(held, value);
          continue;
        }
      }
      send(held_for, held);
      held_for = position;
      held = value;
    }
  }
  send(held_for, held);

  if constexpr (Rule::combines) {
    if (plan.kept > 0) __syncthreads();
    for (int at = thread_index(); at < plan.kept; at += threads) {
      const auto neutral = Rule::template neutral<value_type>();
      value_type total = neutral;
      // Each lane starts at another copy, and so in another bank.
      for (int copy = 0; copy < copies; ++copy) {
        total = Rule::join(total, table[at * copies + ((at + copy) & (copies - 1))]);
      }
      if (!gpu::same_bits(total, neutral)) send_to_target(at, total);
    }
  }
}

/// Sends `values`, broadcast as in NumPy's `out[..., keys] = values`, to the elements of the axes
/// `along` that `keys` name. Both are forms. Nothing overlaps, and nothing is empty.
template <class Rule, class T, int Rank, class Keys, class Values>
void scatter_unordered(const char* operation, const layout<T, Rank>& out, axis_range along,
                       const Keys& keys, const Values& values) {
  constexpr int tracks = Keys::tracks + Values::tracks;
  const auto shape = with_axes_replaced<dyn>(operation, out.shape, along, keys.shape);
  const line_extents lines = lines_along(out.shape, along);
  const int64_t count = element_count(keys.shape);
  const scatter_plan plan =
      plan_scatter(lines, count, Rule::combines && sizeof(T) > 1 ? sizeof(T) : 0,
                   attribute_of_gpu(cudaDevAttrMultiProcessorCount),
                   attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin));

  // Adds `axis` of the values to `space`, whose last tracks are those of the keys and the values.
  const auto add_axis = [&](iteration& space, int axis) {
    const int64_t inside = space.count();
    int64_t* const strides = space.add_axis(shape[axis]);
    strides[0] = inside;
    const int from = axis + values.shape.rank() - shape.rank();
    if (from >= 0 && values.shape[from] != 1) {
      std::copy_n(values.strides[from], Values::tracks, strides + space.tracks() - Values::tracks);
    }
    return strides;
  };
  const int after_keys = along.first + keys.shape.rank();
  iteration_for<1 + tracks> steps;
  for (int axis = after_keys - 1; axis >= along.first; --axis) {
    std::copy_n(keys.strides[axis - along.first], Keys::tracks, add_axis(steps, axis) + 1);
  }
  steps.merge_axes();
  iteration_for<3 + tracks> threads;
  for (int axis = shape.rank() - 1; axis >= after_keys; --axis) {
    int64_t* const strides = add_axis(threads, axis);
    strides[1] = strides[0];
  }
  if (plan.abreast > 1) {
    int64_t* const strides = threads.add_axis(plan.abreast);
    strides[0] = lines.inner;
    strides[2] = 1;
  }
  for (int axis = along.first - 1; axis >= 0; --axis) {
    int64_t* const strides = add_axis(threads, axis);
    strides[1] = strides[0] / plan.abreast * lines.length;
  }
  threads.merge_axes();

  auto key_leaf = detail::as_one_leaf<typename Keys::value_type>(keys);
  auto value_leaf = detail::as_one_leaf<T>(values);
  launch_kernel<scatter_kernel<Rule, T, decltype(key_leaf), decltype(value_leaf)>>(
      plan.blocks, {tuning::scatters::threads, (plan.kept << plan.copy_bits) * int{sizeof(T)}},
      scatter_pass<T, decltype(key_leaf), decltype(value_leaf)>{
          operation, current_fault(), detail::by_position(out, out.shape), lines, count, plan,
          key_leaf, value_leaf, position_map<2 + tracks>(threads), position_map<tracks>(steps)});
}

}  // namespace weft::detail::gpu
