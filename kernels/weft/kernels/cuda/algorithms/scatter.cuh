// Scatters and counts on the GPU. Where the order of the values for one element matters, the keys
// are sorted first, so that every run gives the same bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include <weft/kernels/cuda/algorithms/scatter_unordered.cuh>
#include <weft/kernels/cuda/algorithms/sort.cuh>
#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/cuda/fault.cuh>
#include <weft/kernels/scatter_job.hpp>

namespace weft::detail::gpu {

/// Counts a negative index from the end, and has one out of range reported and skipped: its key
/// is `extent`. Without `keys` it only checks.
struct check_key {
  const char* operation;
  const int64_t* indices;
  int64_t* keys;
  int64_t extent;
  index_fault* fault;

  __device__ void operator()(int64_t j) const {
    const bool holds = detail::is_in_range(indices[j], extent);
    if (!holds) gpu::raise(fault, operation, indices[j], extent);
    if (keys != nullptr)
      keys[j] = holds ? static_cast<int64_t>(from_front(indices[j], extent)) : extent;
  }
};

/// A place in one of several lines of equal length.
struct line_place {
  __device__ __forceinline__ line_place(int64_t position, const line_extents& lines, int64_t length)
      : along(position) {
    if (lines.inner > 1) {
      inner = along % lines.inner;
      along /= lines.inner;
    }
    if (lines.outer > 1) {
      outer = along / length;
      along %= length;
    }
  }

  /// The position of element `index` of the same line, among lines of `length`.
  __device__ __forceinline__ int64_t at(int64_t index, const line_extents& lines,
                                        int64_t length) const {
    return (outer * length + index) * lines.inner + inner;
  }

  int64_t outer = 0;
  int64_t along;
  int64_t inner = 0;
};

template <class T>
struct scatter_access {
  using value_type = to_cuda_t<T>;
  scatter_job<T> job;

  __device__ __forceinline__ value_type* target(const line_place& line, int64_t key) const {
    return reinterpret_cast<value_type*>(job.target.at(line.at(key, job.lines, job.lines.length)));
  }
  __device__ __forceinline__ value_type value(const line_place& line, int64_t j) const {
    return *reinterpret_cast<const value_type*>(job.values.at(line.at(j, job.lines, job.count)));
  }
};

/// The last of each run of sorted keys stores its value.
template <class T>
struct put_sorted : scatter_access<T> {
  const int64_t* order;

  __device__ void operator()(int64_t position) const {
    const scatter_job<T>& job = this->job;
    const line_place place(position, job.lines, job.count);
    const int64_t at = place.along;
    const int64_t key = job.keys[at];
    if (key == job.lines.length || (at + 1 < job.count && job.keys[at + 1] == key)) return;
    *this->target(place, key) = this->value(place, order[at]);
  }
};

/// Sums runs of sorted keys through a tree. Level 0 is the values. A node of a higher level covers
/// `fan_in` of the level below, and holds the sum of those that have the key of its first.
template <class T>
struct add_sorted : scatter_access<T> {
  using value_type = to_cuda_t<T>;
  static constexpr int fan_in_bits = 4;
  static constexpr int most_levels = 64 / fan_in_bits;

  const int64_t* order;
  value_type* sums[most_levels];
  /// The level to fill from those below it; or, if `finishes`, the number of levels.
  int level;
  bool finishes;

  WEFT_HD int64_t nodes(int of_level) const {
    return ((this->job.count - 1) >> (fan_in_bits * of_level)) + 1;
  }

  __device__ void operator()(int64_t position) const {
    const scatter_job<T>& job = this->job;
    const line_place place(position, job.lines, finishes ? job.count : nodes(level));
    const int shift = finishes ? 0 : fan_in_bits * level;
    int64_t at = place.along << shift;
    const int64_t end = finishes ? job.count : ::min(at + (int64_t{1} << shift), job.count);
    const int64_t key = job.keys[at];
    if (key == job.lines.length || (finishes && at > 0 && job.keys[at - 1] == key)) return;

    value_type sum = convert<value_type>(running_sum<T>::neutral());
    do {
      // The highest node that starts here.
      const int top = at == 0 ? level - 1 : ::min((__ffsll(at) - 1) / fan_in_bits, level - 1);
      const int64_t node = at >> (fan_in_bits * top);
      sum = math::add(sum, top == 0 ? this->value(place, order[at])
                                    : sums[top][place.at(node, job.lines, nodes(top))]);
      at += int64_t{1} << (fan_in_bits * top);
    } while (at < end && job.keys[at] == key);

    if (finishes) {
      *this->target(place, key) = math::add(*this->target(place, key), sum);
    } else {
      sums[level][position] = sum;
    }
  }
};

template <class T>
void add_runs(const char* operation, const scatter_job<T>& job, const int64_t* order) {
  add_sorted<T> step{{job}, order, {}, 1, false};
  constexpr int64_t fan_in = 1 << add_sorted<T>::fan_in_bits;
  int64_t nodes = 0;
  for (int level = 1; step.nodes(level - 1) > fan_in; ++level) nodes += step.nodes(level);
  const auto tree = allocate<T, device>(operation, shape_t<2>{nodes, job.lines.lines()}, no_gpu);
  auto* next = reinterpret_cast<to_cuda_t<T>*>(tree.elements.data);
  for (; step.nodes(step.level - 1) > fan_in; ++step.level) {
    const int64_t count = step.nodes(step.level) * job.lines.lines();
    step.sums[step.level] = next;
    next += count;
    gpu::each_position(count, step);
  }
  step.finishes = true;
  gpu::each_position(job.count * job.lines.lines(), step);
}

/// Each element takes the value at the `latest` position with its key, counted from 1, if any.
template <class T>
struct put_latest : scatter_access<T> {
  const std::uint64_t* latest;

  __device__ void operator()(int64_t position) const {
    const line_place place(position, this->job.lines, this->job.lines.length);
    if (const auto j = static_cast<int64_t>(latest[place.along]); j != 0) {
      *this->target(place, place.along) = this->value(place, j - 1);
    }
  }
};

/// A `put` that finds the last position of each key by atomics, in place of sorting.
template <class T>
void put_by_latest(const char* operation, const scatter_job<T>& job) {
  const int64_t length = job.lines.length;
  const auto latest = allocate<std::uint64_t, device>(operation, shape_t<1>{length}, no_gpu);
  std::uint64_t* const table = latest.elements.data;
  check(
      cudaMemsetAsync(table, 0, static_cast<std::size_t>(length) * sizeof *table, current_stream()),
      operation);
  const auto keys = memory_form(layout<const int64_t, 1>{job.keys, {job.count}, {1}, no_gpu});
  const auto positions = leaf_form(counter_leaf{1}, keys.shape, shape_t<1>{1}, no_gpu);
  gpu::scatter_unordered<keeping_greatest>(operation, latest.elements, {0, 1}, keys, positions);
  gpu::each_position(job.lines.count(), put_latest<T>{{job}, table});
}

/// Does a job whose keys have not been checked.
template <bool Adds, class T>
void scatter_in_order(const char* operation, scatter_job<T> job) {
  if constexpr (!Adds) {
    if (job.lines.length <= job.count * tuning::scatters::elements_a_key) {
      return gpu::put_by_latest(operation, job);
    }
  }
  const auto room = allocate<int64_t, device>(operation, shape_t<2>{3, job.count}, no_gpu);
  int64_t* const checked = room.elements.data;
  int64_t* const sorted = checked + job.count;
  int64_t* const order = sorted + job.count;
  gpu::each_position(job.count,
                     check_key{operation, job.keys, checked, job.lines.length, current_fault()});
  // The keys are not negative, so the passes over their low bits order them.
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(job.lines.length)));
  gpu::sort_rows(operation, sort_job<int64_t>{checked, sorted, order, 1, job.count, bits});
  job.keys = sorted;
  if constexpr (Adds) {
    gpu::add_runs(operation, job, order);
  } else {
    gpu::each_position(job.count * job.lines.lines(), put_sorted<T>{{job}, order});
  }
}

/// The most bins that a block counts in shared memory.
inline constexpr int shared_bins = tuning::algorithms::shared_bins;

template <class BinOf>
__global__ void __launch_bounds__(block_threads)
    count_bins_kernel(int64_t size, int64_t share, BinOf bin_of, unsigned long long* counts,
                      int64_t bins) {
  __shared__ unsigned own[shared_bins];
  const int kept = bins <= shared_bins ? static_cast<int>(bins) : 0;
  for (int bin = thread_index(); bin < kept; bin += block_threads) own[bin] = 0;
  __syncthreads();
  constexpr int batch = 4;
  const int64_t end = ::min((blockIdx.x + int64_t{1}) * share, size);
  for (int64_t first = blockIdx.x * share; first < end; first += batch * block_threads) {
    int64_t at = first + threadIdx.x;
    typename BinOf::value_type values[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) values[k] = bin_of.data[::min(at + k * block_threads, end - 1)];
#pragma unroll
    for (int k = 0; k < batch; ++k, at += block_threads) {
      int64_t bin = at < end ? bin_of(values[k]) : bins;
      if (kept > 0) {
        if (bin < kept) atomicAdd(own + bin, 1U);
        continue;
      }
      unsigned count = 1;
      gpu::join_runs<adding>(bin, count, 1);
      if (bin != nowhere && bin < bins)
        atomicAdd(counts + bin, static_cast<unsigned long long>(count));
    }
  }
  __syncthreads();
  for (int bin = thread_index(); bin < kept; bin += block_threads) {
    if (own[bin] != 0) atomicAdd(counts + bin, static_cast<unsigned long long>(own[bin]));
  }
}

/// Adds 1 to the bin of each of `size` elements, unless that bin is `bins`.
template <class BinOf>
void count_bins(int64_t size, const BinOf& bin_of, int64_t* counts, int64_t bins) {
  // Few enough blocks that merging their counters costs little, and a share that fits 32 bits.
  constexpr int64_t most_blocks = 2048;
  const int64_t share = std::clamp<int64_t>(
      divide_up(size, most_blocks * block_threads) * block_threads, shared_bins, launch_limit);
  launch_kernel<count_bins_kernel<BinOf>>(divide_up(size, share), block_threads, size, share,
                                          bin_of, reinterpret_cast<unsigned long long*>(counts),
                                          bins);
}

}  // namespace weft::detail::gpu
