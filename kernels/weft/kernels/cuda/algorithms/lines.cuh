// Recurrences along lines on the GPU. A block takes some lines, a tile of steps at a time. All its
// threads compute the operands into shared memory, one thread a line steps through them, and all
// store the results.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <weft/detail/plan/lines.hpp>
#include <weft/kernels/cuda/algorithms/lines_plan.hpp>
#include <weft/kernels/cuda/driver.cuh>
#include <weft/kernels/cuda/fault.cuh>
#include <weft/kernels/cuda/read_nested.cuh>
#include <weft/kernels/line_job.hpp>

namespace weft::detail::gpu {

template <class Result>
struct components_of {
  const Result& result;

  template <std::size_t K>
  __device__ __forceinline__ auto get() const {
    return detail::component<K>(result);
  }
};

/// `from`, element by element, as a `To`.
template <class To, class From>
__device__ __forceinline__ To recast(const From& from) {
  return detail::assembled<To>(components_of<From>{from});
}

template <class Recurrence>
struct kept_by : std::type_identity<bool> {};
template <comes_back Recurrence>
struct kept_by<Recurrence> : std::type_identity<typename Recurrence::kept> {};

/// The kernel's parameter: a job, and how its blocks cover it.
template <class Job>
class line_sweep {
  using recurrence = typename Job::recurrence_type;
  using inputs = typename recurrence::inputs;
  using kept = typename kept_by<recurrence>::type;
  using results = to_cuda_t<typename Job::results>;
  using tuned = tuning::lines;

 public:
  /// A cell holds a point's inputs, then what is kept of them, then its results. Each of its words
  /// lies in a plane of its own, so that neighbouring threads use different banks.
  using word = std::conditional_t<(alignof(inputs) > 4), std::uint64_t, std::uint32_t>;
  template <class T>
  static constexpr int words_in = (sizeof(T) + sizeof(word) - 1) / sizeof(word);
  static constexpr int cell_words = std::max({words_in<inputs>, words_in<kept>, words_in<results>});
  static constexpr int blocks =
      tuned::blocks /
      (sizeof(typename recurrence::state) + sizeof(inputs) > tuned::light_bytes ? 2 : 1);
  /// A line's entries in the table of its tracks.
  static constexpr int table_pitch = Job::tracks | 1;

  line_sweep(const Job& job, const iteration& lines, const line_tiles& tiles, bool reads_along,
             bool writes_along)
      : job_(job),
        lines_(lines.count()),
        width_(tiles.lines),
        steps_(tiles.steps),
        pitch_(tiles.lines | 1),
        plane_(pitch_ * steps_),
        reading_{fast_divisor(reads_along ? steps_ : width_), reads_along},
        writing_{fast_divisor(writes_along ? steps_ : width_), writes_along},
        starts_(lines) {}

  int shared_bytes() const {
    return width_ * table_pitch * int{sizeof(int64_t)} + cell_words * plane_ * int{sizeof(word)};
  }

  /// The words in which a block puts its tiles aside. The last stays in shared memory.
  WEFT_HD int64_t spilled_words() const {
    return comes_back<recurrence> ? (job_.length - 1) / steps_ * words_in<kept> * plane_ : 0;
  }

  __device__ __forceinline__ void run(word* spilled, index_fault* fault,
                                      const char* operation) const {
    const int line = static_cast<int>(threadIdx.x);
    if constexpr (comes_back<recurrence>) spilled += blockIdx.x * spilled_words();
    for (int64_t first = int64_t{blockIdx.x} * width_; first < lines_;
         first += int64_t{gridDim.x} * width_) {
      tile t{static_cast<int>(::min(lines_ - first, int64_t{width_})), 0, 0};
      const bool has_line = line < t.lines;
      typename recurrence::state state{};
      if (has_line) {
        int64_t* const at = tracks_of(line);
        starts_.locate(first + line, at + 1);
        state = job_.recurrence.start(
            gpu::recast<typename recurrence::initial>(gpu::read(job_.initial, at + 1)));
      }
      // From this step on, tiles are put aside in full.
      [[maybe_unused]] int64_t unusual = job_.length;
      for (;; t.first += steps_) {
        t.steps = static_cast<int>(::min(job_.length - t.first, int64_t{steps_}));
        const bool is_last = t.first + t.steps == job_.length;
        __syncthreads();
        load(t);
        __syncthreads();
        if constexpr (comes_back<recurrence>) {
          bool usual = true;
          if (has_line) {
            walk<inputs, 1>(line, t.steps, [&](const inputs& in, int step) {
              const kept value = job_.recurrence.forward(state, in, t.first + step);
              usual &= recurrence::is_usual(value);
              return value;
            });
          }
          if (is_last) break;
          if (__syncthreads_and(usual) == 0) unusual = ::min(unusual, t.first);
          put_aside(spilled, t.first >= unusual);
          spilled += words_in<kept> * plane_;
        } else {
          if (has_line) {
            walk<inputs, 1>(line, t.steps, [&](const inputs& in, int step) {
              return gpu::recast<results>(job_.recurrence.forward(state, in, t.first + step));
            });
          }
          store(t);
          if (is_last) break;
        }
      }
      if constexpr (comes_back<recurrence>) {
        auto back = job_.recurrence.turn(state);
        for (;;) {
          if (has_line) {
            walk<kept, -1>(line, t.steps, [&](const kept& value, int) {
              return gpu::recast<results>(recurrence::backward(back, value));
            });
          }
          store(t);
          if (t.first == 0) break;
          t.first -= t.steps = steps_;
          spilled -= words_in<kept> * plane_;
          __syncthreads();
          take_back(spilled, t.first >= unusual);
          __syncthreads();
        }
        const line_flaw found = recurrence::flaw_of(back);
        if (has_line && found != line_flaw::none && fault != nullptr) {
          gpu::raise(fault, operation, tracks_of(line)[Job::number_track],
                     static_cast<int64_t>(found), limit::extent, job_.recurrence.fail);
        }
      }
      __syncthreads();
    }
  }

 private:
  template <std::size_t Room, std::size_t Bytes>
  static constexpr int items_in = std::clamp<int>(Room / std::max<std::size_t>(Bytes, 1), 1, 8);
  /// Each track takes an address, and then a value.
  static constexpr int loaded_items =
      items_in<tuned::loaded_bytes,
               (Job::outs_track - Job::operands_track) *
                   std::max(sizeof(int64_t), sizeof(inputs) / component_count<inputs>)>;

  struct tile {
    int lines;
    int steps;
    int64_t first;
  };

  /// Whether neighbouring threads take neighbouring steps or lines, and how many of those there
  /// are.
  struct thread_order {
    fast_divisor run;
    bool along;
  };

  struct point {
    int line;
    int step;
  };

  static __device__ __forceinline__ int64_t* tracks_of(int line) {
    extern __shared__ int64_t line_memory[];
    return line_memory + line * table_pitch;
  }

  __device__ __forceinline__ word* cells() const {
    return reinterpret_cast<word*>(tracks_of(width_));
  }

  template <class T>
  __device__ __forceinline__ T get(point p) const {
    word words[room_for(words_in<T>)];
#pragma unroll
    for (int w = 0; w < words_in<T>; ++w) words[w] = cells()[w * plane_ + p.step * pitch_ + p.line];
    T value;
    memcpy(static_cast<void*>(&value), words, sizeof value);
    return value;
  }

  template <class T>
  __device__ __forceinline__ void put(point p, const T& value) const {
    word words[room_for(words_in<T>)] = {};
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (int w = 0; w < words_in<T>; ++w) cells()[w * plane_ + p.step * pitch_ + p.line] = words[w];
  }

  static __device__ __forceinline__ point point_of(const thread_order& order, int number) {
    auto slow = static_cast<std::uint32_t>(number);
    const auto fast = static_cast<int>(order.run.take_digit(slow));
    return order.along ? point{static_cast<int>(slow), fast} : point{fast, static_cast<int>(slow)};
  }

  __device__ __forceinline__ int points_in(const thread_order& order, const tile& t) const {
    return order.along ? t.lines * steps_ : t.steps * width_;
  }

  __device__ __forceinline__ int64_t track_at(int track, const tile& t, point p) const {
    int64_t index = t.first + p.step;
    if constexpr (alternates_ends<recurrence>) {
      index = (index & 1) == 0 ? index >> 1 : job_.length - 1 - (index >> 1);
    }
    return tracks_of(p.line)[track] + index * job_.along[track];
  }

  /// A thread reads several points before it uses any. Past an edge it reads the last one again.
  __device__ __forceinline__ void load(const tile& t) const {
    constexpr int tracks = Job::outs_track - Job::operands_track;
    constexpr int items = loaded_items;
    for (int number = static_cast<int>(threadIdx.x); number < points_in(reading_, t);
         number += items * block_threads) {
      inputs values[items];
#pragma unroll
      for (int i = 0; i < items; ++i) {
        const point p = point_of(reading_, number + i * block_threads);
        int64_t at[room_for(tracks)];
#pragma unroll
        for (int track = 0; track < tracks; ++track) {
          at[track] = track_at(Job::operands_track + track, t,
                               {::min(p.line, t.lines - 1), ::min(p.step, t.steps - 1)});
        }
        to_cuda_t<typename Job::values> read;
        read.results = gpu::read_all(job_.operands, at);
        values[i] = gpu::recast<inputs>(read);
      }
#pragma unroll
      for (int i = 0; i < items; ++i) {
        const point p = point_of(reading_, number + i * block_threads);
        if (p.line < t.lines && p.step < t.steps) put(p, values[i]);
      }
    }
  }

  __device__ __forceinline__ void store(const tile& t) const {
    __syncthreads();
#pragma unroll 2
    for (int number = static_cast<int>(threadIdx.x); number < points_in(writing_, t);
         number += block_threads) {
      const point p = point_of(writing_, number);
      if (p.line < t.lines && p.step < t.steps) {
        store_each(t, p, get<results>(p), indices_below<component_count<results>>{});
      }
    }
  }

  template <std::size_t... Ks>
  __device__ __forceinline__ void store_each(const tile& t, point p, const results& values,
                                             std::index_sequence<Ks...>) const {
    ((static_cast<component_t<Ks, results>*>(job_.outs[Ks])[track_at(Job::outs_track + Ks, t, p)] =
          detail::component<Ks>(values)),
     ...);
  }

  /// Replaces each `T` of a line by `next(it, step)`. A few are read at once, since no read could
  /// pass the writes before it.
  template <class T, int Direction, class Next>
  __device__ __forceinline__ void walk(int line, int steps, const Next& next) const {
    constexpr int batch = items_in<tuned::walked_bytes, words_in<T> * sizeof(word)>;
    int step = Direction > 0 ? 0 : steps - 1;
#pragma unroll 1
    for (; batch > 1 && steps >= batch; steps -= batch) {
      T values[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) values[i] = get<T>({line, step + i * Direction});
#pragma unroll
      for (int i = 0; i < batch; ++i, step += Direction) put({line, step}, next(values[i], step));
    }
#pragma unroll 1
    for (; steps > 0; --steps, step += Direction)
      put({line, step}, next(get<T>({line, step}), step));
  }

  __device__ __forceinline__ int spilled_cells(bool in_full) const {
    constexpr int usual = words_in<kept> * recurrence::usually_kept / kept::size();
    return (in_full ? words_in<kept> : usual) * plane_;
  }

  __device__ __forceinline__ void put_aside(word* spilled, bool in_full) const {
    const int count = spilled_cells(in_full);
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += block_threads) spilled[i] = cells()[i];
  }

  __device__ __forceinline__ void take_back(const word* spilled, bool in_full) const {
    constexpr int items = 8;
    const int count = spilled_cells(in_full);
    for (int first = threadIdx.x; first < words_in<kept> * plane_; first += items * block_threads) {
      word words[items];
#pragma unroll
      for (int i = 0; i < items; ++i) {
        words[i] =
            first + i * block_threads < count ? __ldlu(spilled + first + i * block_threads) : 0;
      }
#pragma unroll
      for (int i = 0; i < items; ++i) {
        if (first + i * block_threads < words_in<kept> * plane_)
          cells()[first + i * block_threads] = words[i];
      }
    }
  }

  Job job_;
  int64_t lines_;
  int width_;
  int steps_;
  int pitch_;
  int plane_;
  thread_order reading_;
  thread_order writing_;
  position_map<Job::tracks - 1> starts_;
};

template <class Job>
__global__ void __launch_bounds__(block_threads, line_sweep<Job>::blocks)
    line_kernel(const __grid_constant__ line_sweep<Job> sweep,
                typename line_sweep<Job>::word* spilled, index_fault* fault,
                const char* operation) {
  sweep.run(spilled, fault, operation);
}

/// Runs `job` on each of `lines`. `scratch(count)` gives room for that many bytes.
template <class Job, class Scratch>
void run_lines(const char* operation, const Job& job, iteration& lines, track_bytes bytes,
               const Scratch& scratch) {
  using sweep_type = line_sweep<Job>;
  using word = typename sweep_type::word;
  const auto lies_along = [&](int first, int last) {
    return lines.rank() == 0 ||
           lies_along_lines(job.along, lines.strides(0), bytes, first, last - first);
  };
  const bool reads_along = lies_along(Job::operands_track, Job::outs_track);
  const bool writes_along = lies_along(Job::outs_track, Job::number_track);
  constexpr bool returns = comes_back<typename Job::recurrence_type>;
  const int64_t resident = sweep_type::blocks * attribute_of_gpu(cudaDevAttrMultiProcessorCount);
  const int64_t shared =
      std::min<int64_t>(int64_t{tuning::lines::shared_bytes},
                        attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  const line_tiles tiles = plan_line_tiles(
      {lines.count(), job.length, sweep_type::cell_words * sizeof(word),
       sweep_type::table_pitch * sizeof(int64_t), reads_along || writes_along, returns},
      resident, shared / sweep_type::blocks);
  const sweep_type sweep(job, lines, tiles, reads_along, writes_along);
  const int64_t spilled_bytes = sweep.spilled_words() * int64_t{sizeof(word)};
  const int64_t blocks =
      line_blocks(divide_up(lines.count(), tiles.lines), resident, spilled_bytes);
  // A user's own graph has nowhere to report to.
  const bool reports =
      returns && (current_recording() != nullptr || !is_capturing(current_stream()));
  const auto spilled = scratch(blocks * spilled_bytes);
  // Started early in a graph, blocks would crowd on the multiprocessors that are free first.
  launch_kernel<line_kernel<Job>>(blocks, {block_threads, sweep.shared_bytes()}, sweep,
                                  reinterpret_cast<word*>(spilled.data()),
                                  reports ? current_fault() : nullptr, operation);
}

}  // namespace weft::detail::gpu
