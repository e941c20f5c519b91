// The host's loop of a recurrence: one step of many lines at a time, vectorised across the lines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include <weft/kernels/host/stage/points.hpp>
#include <weft/kernels/line_job.hpp>

namespace weft::detail::cpu {

/// Where values lie: each of their elements has a row for each step, with a column for each line.
template <class Value, class = indices_below<component_count<Value>>>
struct line_rows;

template <class Value, std::size_t... Ks>
struct line_rows<Value, std::index_sequence<Ks...>> {
  struct plane {
    std::byte* data;
    int64_t pitch;
  };

  struct point {
    const line_rows& rows;
    int64_t line;

    template <std::size_t K>
    WEFT_INLINE auto get() const {
      return load<component_t<K, Value>>(rows.planes[K].data, line);
    }
  };

  plane planes[room_for(sizeof...(Ks))];

  template <class As = Value>
  WEFT_INLINE As get(int64_t line) const {
    return detail::assembled<As>(point{*this, line});
  }

  template <class From>
  WEFT_INLINE void set(int64_t line, const From& value) const {
    (store<component_t<Ks, Value>>(
         planes[Ks].data, line,
         convert<plain_t<component_t<Ks, Value>>>(to_plain(detail::component<Ks>(value)))),
     ...);
  }

  WEFT_INLINE line_rows from([[maybe_unused]] int64_t step) const {
    return {{{planes[Ks].data + step * planes[Ks].pitch, planes[Ks].pitch}...}};
  }

  /// The first `steps` rows, from the last.
  line_rows reversed(int64_t steps) const {
    return {{{planes[Ks].data + (steps - 1) * planes[Ks].pitch, -planes[Ks].pitch}...}};
  }
};

/// Room for `Cells` values.
template <class Value, int64_t Cells, class = indices_below<component_count<Value>>>
struct line_tile;

template <class Value, int64_t Cells, std::size_t... Ks>
struct line_tile<Value, Cells, std::index_sequence<Ks...>> {
  /// Planes a power of two apart would compete for the same sets of the cache.
  tuple<chunk_of<component_t<Ks, Value>, Cells + 8>...> planes;

  line_rows<Value> rows([[maybe_unused]] int64_t pitch) {
    return {{{item_at<Ks>(planes).bytes, pitch * int64_t{sizeof(component_t<Ks, Value>)}}...}};
  }
};

/// Lines of memory for the loop to ask for, a few in each step. All at once would stall it.
struct fetch_list {
  static constexpr int64_t capacity = 1024;

  /// Adds the rectangle that starts `offset` bytes from `data`, if it has runs.
  void add(const void* data, int64_t offset, int64_t across, int64_t down, rectangle size) {
    if (across == 0 || down == 0) return;
    if (std::abs(down) < std::abs(across)) {
      std::swap(across, down);
      size = {size.rows, size.columns};
    }
    if (std::abs(across) > line_bytes) return;
    if (down == size.columns * across) size = {size.columns * size.rows, 1};
    const int64_t span = (size.columns - 1) * across;
    const std::intptr_t low =
        reinterpret_cast<std::intptr_t>(data) + offset + std::min<int64_t>(span, 0);
    const int64_t a_row = ((low & (line_bytes - 1)) + std::abs(span)) / line_bytes + 1 +
                          int64_t{down % line_bytes != 0};
    const int64_t rows = std::min(size.rows, (capacity - count) / a_row);
    std::intptr_t* const to = addresses + std::exchange(count, count + rows * a_row);
    for (int64_t row = 0; row < rows; ++row) {
      WEFT_UNROLL(1)
      for (int64_t i = 0; i < a_row; ++i) to[row * a_row + i] = low + row * down + i * line_bytes;
    }
  }

  int64_t count = 0;
  std::intptr_t addresses[capacity];
};

// clang warns of each loop that it was told about and could not vectorise.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/// Takes `size.rows` steps from number `first` on `size.columns` lines, forward or `Back`. `from`
/// and `to` are the same memory, point for point, or apart.
template <bool Back, class Recurrence, class States, class From, class To>
WEFT_HOST_LOOP void step_lines(const Recurrence& steps, const States states, const From from,
                               const To to, int64_t first, rectangle size, fetch_list& ahead) {
  const loop_copy_t<Recurrence> recurrence = steps;
  const auto advance = [&](auto& state, int64_t step, int64_t line) {
    if constexpr (Back) {
      to.from(step).set(line, recurrence.backward(state, from.from(step).get(line)));
    } else {
      const auto in = from.from(step).template get<typename Recurrence::inputs>(line);
      to.from(step).set(line, recurrence.forward(state, in, first + step));
    }
  };
  const int64_t fetches = std::exchange(ahead.count, 0);
  if (size.columns == 1) {
    // Only the time from one step to the next counts here, so the state stays in registers.
    auto state = states.get(0);
    for (int64_t step = 0; step < size.rows; ++step) advance(state, step, 0);
    return states.set(0, state);
  }
  const int64_t a_step = divide_up(fetches, size.rows);
  for (int64_t step = 0; step < size.rows; ++step) {
    for (int64_t i = step * a_step; i < std::min((step + 1) * a_step, fetches); ++i) {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead.addresses[i]), 0, 2);
    }
    // Hidden from clang, whose one test of overlap for all the steps fails where rows descend.
    int64_t row = step;
    asm("" : "+r"(row));
    WEFT_INDEPENDENT
    for (int64_t line = 0; line < size.columns; ++line) {
      auto state = states.get(line);
      advance(state, row, line);
      states.set(line, state);
    }
  }
}

template <class Work>
WEFT_HOST_LOOP void each_line(int64_t count, const Work work) {
  WEFT_INDEPENDENT
  for (int64_t line = 0; line < count; ++line) work(line);
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

}  // namespace weft::detail::cpu
