// Sums written by hand with CUB, as peers and references for the GPU rows that reduce.
#pragma once

#include <cstddef>
#include <cstdint>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "gpu/measure.cuh"
#include "harness/axis_sums.hpp"

namespace bench {

/// `f(0)`, `f(1)` and so on.
template <class F>
auto values_of(F f) {
  return thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0), f);
}

/// CUB's scratch memory, kept from one call to the next.
class cub_scratch {
 public:
  /// Runs `algorithm(memory, bytes)`, first to ask for the size and then to compute.
  template <class Algorithm>
  void run(const Algorithm& algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes));
    const auto wanted = static_cast<std::int64_t>(bytes);
    if (memory_.size() < wanted) memory_ = weft::empty<std::uint8_t, device>({wanted});
    check(algorithm(memory_.data(), bytes));
  }

  /// Writes the sum of `term(i)` for each `i` below `count`.
  template <class T, class Term>
  void sum(T* out, unsigned count, Term term) {
    run([&](void* memory, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(memory, bytes, values_of(term), out, count);
    });
  }

 private:
  weft::array<std::uint8_t, 1, device> memory_ = weft::empty<std::uint8_t, device>({1});
};

/// One thread's part of one sum. Neighbouring threads read neighbouring elements.
template <class T, class Term>
struct part_sum {
  T* partial;
  Term term;
  unsigned terms, after, parts;

  __device__ void operator()(unsigned thread) const {
    const unsigned k = thread % after, part = thread / after % parts, i = thread / after / parts;
    T total = 0;
#pragma unroll 8
    for (unsigned j = part; j < terms; j += parts) total += term((i * terms + j) * after + k);
    partial[(i * after + k) * parts + part] = total;
  }
};

struct multiple_of {
  unsigned step;
  __host__ __device__ unsigned operator()(unsigned i) const { return i * step; }
};

/// The peer that sums `term(flat index)` along an axis. CUB has no such algorithm, so this cuts
/// each sum into enough parts to fill the GPU, and adds the parts with a segmented reduction.
template <class T, class Term>
class axis_sum_peer {
 public:
  axis_sum_peer(sum_layout layout, Term term)
      : layout_(layout),
        term_(term),
        parts_(parts_for(layout.results())),
        partial_(weft::empty<T, device>({parts_ > 1 ? parts_ * layout.results() : 0})) {}

  void operator()(T* out) const {
    for_each_index(parts_ * layout_.results(),
                   part_sum<T, Term>{parts_ > 1 ? partial_.data() : out, term_,
                                     static_cast<unsigned>(layout_.terms),
                                     static_cast<unsigned>(layout_.after), parts_});
    if (parts_ == 1) return;
    const auto starts = values_of(multiple_of{parts_});
    scratch_.run([&](void* memory, std::size_t& bytes) {
      return cub::DeviceSegmentedReduce::Sum(memory, bytes, partial_.data(), out, layout_.results(),
                                             starts, starts + 1);
    });
  }

 private:
  static unsigned parts_for(std::int64_t results) {
    // A large GPU holds 2^18 threads, and `DeviceFor` gives each two indices.
    constexpr std::int64_t threads = 1 << 18;
    return results >= threads ? 1 : static_cast<unsigned>(2 * threads / results);
  }

  sum_layout layout_;
  Term term_;
  unsigned parts_;
  mutable weft::array<T, 1, device> partial_;
  mutable cub_scratch scratch_;
};

}  // namespace bench
