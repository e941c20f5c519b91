// Scatters and counts on the host. Each element takes its values in the order of their indices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <type_traits>
#include <vector>

#include <weft/detail/math/complex.hpp>
#include <weft/kernels/host/algorithms/crowded_keys.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/loop_hints.hpp>
#include <weft/kernels/scatter_job.hpp>
#include <weft/runtime/fault.hpp>

namespace weft::detail::cpu {

inline void check_keys(const char* operation, const int64_t* keys, int64_t count, int64_t extent) {
  for (int64_t j = 0; j < count; ++j) {
    if (keys[j] < -extent || keys[j] >= extent) fail_index(operation, keys[j], extent);
  }
}

/// Elements that are evenly spaced, as `strided_elements` that need no division.
template <class T>
struct spaced_elements {
  explicit spaced_elements(const strided_elements<T>& elements) : data(elements.data) {
    elements.positions.locate(1, &step);
  }
  T* at(int64_t position) const { return data + position * step; }

  T* data;
  int64_t step = 0;
};

/// `total + term`, where `lost` is what rounding has left out of the total so far.
template <class T>
WEFT_INLINE T add_keeping_error(T total, T term, T& lost) {
  if constexpr (complex_number<T>) {
    return {cpu::add_keeping_error(total.re, term.re, lost.re),
            cpu::add_keeping_error(total.im, term.im, lost.im)};
  } else {
    term = math::add(term, lost);
    const T sum = math::add(total, term);
    const T taken = math::subtract(sum, total);
    const T error =
        math::add(math::subtract(total, math::subtract(sum, taken)), math::subtract(term, taken));
    lost = math::is_finite(error) ? error : 0;
    return sum;
  }
}

/// Scatters `width` neighbouring lines.
template <bool Adds, class T, class Target, class Values>
void scatter_strip(const scatter_job<T>& job, const Target& target, const Values& values,
                   const crowded_keys& crowded, int64_t outer, int64_t column, int64_t width) {
  const line_extents lines = job.lines;
  const int64_t count = job.count;
  const auto each_value = [&, keys = job.keys](const auto& combine) {
    const auto send = [&](int64_t j, int64_t key, int64_t i) {
      T& element = *target.at((outer * lines.length + key) * lines.inner + column + i);
      const T value = *values.at((outer * count + j) * lines.inner + column + i);
      element = from_plain<T>(combine(to_plain(element), to_plain(value), key, i));
    };
    for (int64_t j = 0; j < count; ++j) {
      const int64_t key = keys[j] + (keys[j] < 0 ? lines.length : 0);
      if (key == lines.length) continue;
      // Without a loop around it, the processor runs further ahead of a cache miss.
      send(j, key, 0);
      for (int64_t i = 1; i < width; ++i) send(j, key, i);
    }
  };
  if constexpr (Adds && kind_of<T> > kind::integer) {
    if (crowded.slots() > 0) {
      std::vector<plain_t<T>> lost(static_cast<std::size_t>(crowded.slots() * width));
      return each_value([&](plain_t<T> old, plain_t<T> value, int64_t key, int64_t i) {
        const int64_t slot = crowded.slot_of(key);
        if (slot == crowded_keys::no_slot) return math::add(old, value);
        return cpu::add_keeping_error(old, value, lost.data()[slot * width + i]);
      });
    }
  }
  each_value([](plain_t<T> old, plain_t<T> value, int64_t, int64_t) {
    return Adds ? math::add(old, value) : value;
  });
}

template <bool Adds, class T>
void scatter_lines(const scatter_job<T>& job) {
  // Threads take different lines, in strips of whole cache lines.
  constexpr int64_t narrowest = 64;
  const line_extents& lines = job.lines;
  const int64_t size = lines.lines() * job.count;
  const int64_t width = std::max(narrowest, divide_up(lines.lines(), threads_for(size)));
  const int64_t strips = divide_up(lines.inner, width);
  constexpr bool rounds = Adds && kind_of<T> > kind::integer;
  const crowded_keys crowded(rounds ? job.count : 0, lines.length, [&](int64_t j) {
    return job.keys[j] + (job.keys[j] < 0 ? lines.length : 0);
  });
  const auto run = [&](const auto& target, const auto& values) {
    share(lines.outer * strips, size, [&](int64_t first, int64_t last) {
      for (; first < last; ++first) {
        const int64_t column = first % strips * width;
        cpu::scatter_strip<Adds>(job, target, values, crowded, first / strips, column,
                                 std::min(width, lines.inner - column));
      }
    });
  };
  if (job.target.positions.is_linear() && job.values.positions.is_linear()) {
    run(spaced_elements(job.target), spaced_elements(job.values));
  } else {
    run(job.target, job.values);
  }
}

/// Whether each of `bins + 1` computed edges is above the last, rounded as an assignment would.
template <class Edge, class EdgeAt>
WEFT_HOST_LOOP bool edges_rise(const EdgeAt& edge_at, int64_t bins) {
  for (int64_t k = 0; k < bins; ++k) {
    if (!math::is_less(static_cast<Edge>(edge_at(k)), static_cast<Edge>(edge_at(k + 1))))
      return false;
  }
  return true;
}

/// Adds 1 to the bin of each of `size` elements, unless that bin is `bins`.
template <class BinOf>
void count_bins(int64_t size, const BinOf& bin_of, int64_t* counts, int64_t bins) {
  const auto count_into = [&](int64_t* own, int64_t first, int64_t last) {
    for (const BinOf local = bin_of; first < last; ++first) {
      if (const int64_t bin = local(local.data[first]); bin != bins) ++own[bin];
    }
  };
  // Counters for each thread pay only if they are fewer than its elements.
  const int64_t threads = threads_for(size);
  if (threads == 1 || bins > size / threads) return count_into(counts, 0, size);
  std::mutex merging;
  share(size, size, [&](int64_t first, int64_t last) {
    std::vector<int64_t> own(static_cast<std::size_t>(bins));
    count_into(own.data(), first, last);
    const std::scoped_lock lock(merging);
    for (int64_t bin = 0; bin < bins; ++bin) counts[bin] += own.data()[bin];
  });
}

}  // namespace weft::detail::cpu
