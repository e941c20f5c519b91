// Stable sorts of rows on the host: short ones by counting, and long ones digit by digit.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/loop_hints.hpp>
#include <weft/kernels/sort_job.hpp>
#include <weft/runtime/buffer.hpp>

namespace weft::detail::cpu {

/// Up to this length, comparing every pair without a branch is faster than passes over counters.
inline constexpr int counted_row_limit = 64;

template <class T>
WEFT_HOST_LOOP void sort_short_rows(const sort_job<T>& job, int64_t first, int64_t last) {
  using key = math::wrapping_t<T>;
  const auto length = static_cast<int>(job.length);
  for (int64_t at = first * length; at < last * length; at += length) {
    key keys[counted_row_limit];
    for (int k = 0; k < length; ++k) keys[k] = detail::sort_key(job.in[at + k]);
    for (int k = 0; k < length; ++k) {
      key place = 0;
      for (int other = 0; other < length; ++other) {
        place += key{keys[other] < keys[k]} | (key{keys[other] == keys[k]} & key{other < k});
      }
      if (job.values != nullptr) (job.values + at)[place] = job.in[at + k];
      if (job.order != nullptr) (job.order + at)[place] = k;
    }
  }
}

/// Sorts one row at a time, on all the threads that it can have.
template <class T>
class radix_sorter {
 public:
  radix_sorter(const char* operation, const sort_job<T>& job)
      : job_(job),
        spare_(allocate<T, host>(operation, shape_t<2>{job.values != nullptr ? 1 : 2, job.length},
                                 no_gpu)),
        spare_order_(allocate<int64_t, host>(
            operation, shape_t<1>{job.order != nullptr ? job.length : 0}, no_gpu)),
        places_(static_cast<std::size_t>(threads_for(job.length))) {}

  void sort_row(int64_t row) {
    const int64_t at = row * job_.length;
    T* const spare = spare_.elements.data;
    T* const values[] = {job_.values != nullptr ? job_.values + at : spare + job_.length, spare};
    int64_t* const orders[] = {job_.order != nullptr ? job_.order + at : nullptr,
                               spare_order_.elements.data};
    sort_pass<T> pass{job_.in + at, nullptr, nullptr, nullptr, 0};

    // Digits that are the same throughout need no pass, but one pass must move the row.
    math::wrapping_t<T> varying = 0;
    const auto first_key = detail::sort_key(pass.from[0]);
    for (int64_t k = 1; k < job_.length; ++k) varying |= detail::sort_key(pass.from[k]) ^ first_key;
    if (varying == 0) varying = 1;
    int shifts[sizeof(T)];
    int remaining = 0;
    for (int shift = (int{sizeof(T)} - 1) * sort_digit_bits; shift >= 0; shift -= sort_digit_bits) {
      if ((varying >> shift) % sort_radix != 0) shifts[remaining++] = shift;
    }

    while (remaining-- > 0) {
      pass.to = values[remaining % 2];
      pass.to_order = orders[remaining % 2];
      pass.shift = shifts[remaining];
      distribute(pass);
      pass.from = pass.to;
      pass.from_order = pass.to_order;
    }
  }

 private:
  using counters = std::array<int64_t, sort_radix>;

  template <class Work>
  void each_part(const Work& work) {
    const int64_t parts = std::ssize(places_);
    share(parts, job_.length, [&](int64_t first, int64_t last) {
      for (; first < last; ++first) {
        work(places_.data()[first], job_.length * first / parts, job_.length * (first + 1) / parts);
      }
    });
  }

  void distribute(const sort_pass<T>& shared) {
    each_part([&](counters& counts, int64_t first, int64_t last) {
      const sort_pass<T> pass = shared;
      counts = {};
      for (; first < last; ++first) ++counts[detail::sort_digit(pass.from[first], pass.shift)];
    });
    int64_t next = 0;
    for (std::size_t value = 0; value < sort_radix; ++value) {
      for (counters& part : places_) next += std::exchange(part[value], next);
    }
    each_part([&](counters& places, int64_t first, int64_t last) {
      const sort_pass<T> pass = shared;
      for (; first < last; ++first) {
        const T value = pass.from[first];
        const int64_t place = places[detail::sort_digit(value, pass.shift)]++;
        pass.to[place] = value;
        if (pass.to_order == nullptr) continue;
        pass.to_order[place] = pass.from_order != nullptr ? pass.from_order[first] : first;
      }
    });
  }

  sort_job<T> job_;
  storage<T, 2, host> spare_;
  storage<int64_t, 1, host> spare_order_;
  std::vector<counters> places_;
};

template <class T>
void sort_rows(const char* operation, const sort_job<T>& job) {
  const auto some_rows = [&](int64_t first, int64_t last) {
    if (first == last) return;
    if (job.length <= counted_row_limit) return cpu::sort_short_rows(job, first, last);
    radix_sorter<T> sorter(operation, job);
    for (; first < last; ++first) sorter.sort_row(first);
  };
  if (job.rows < threads_for(job.length)) {
    some_rows(0, job.rows);
  } else {
    share(job.rows, job.rows * job.length, some_rows);
  }
}

}  // namespace weft::detail::cpu
