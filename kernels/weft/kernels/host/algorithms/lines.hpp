// Recurrences along lines on the host. A thread takes a group of lines, a tile of steps at a time.
// The loop needs the lines side by side, so operands and results that lie otherwise are turned.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <weft/kernels/host/algorithms/line_loop.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/host/transpose/squares.hpp>
#include <weft/kernels/host/window/nested.hpp>
#include <weft/runtime/buffer.hpp>

namespace weft::detail::cpu {

/// Writes each element of the values of `leaf` in `b` to its plane of `to`.
template <class Node, std::size_t... Is, class... Leaves, class Value, std::size_t... Ks>
void compute_planes(const computed_leaf<Node, slots<std::index_sequence<Is...>, Leaves...>>& leaf,
                    const block& b, const line_rows<Value, std::index_sequence<Ks...>>& to) {
  using whole = computed_leaf<Node, tuple<Leaves...>>;
  constexpr int64_t most = std::max(chunk, 32 * chunk / int64_t{1 + sizeof...(Leaves)});
  [[maybe_unused]] tuple<
      chunk_of<typename Leaves::value_type, is_window_leaf<Leaves> ? 1 : most>...> room;
  const int64_t pitch = to.planes[0].pitch / int64_t{sizeof(component_t<0, Value>)};
  cpu::for_each_chunk<whole, most>(b, pitch, [&](const block& part, int64_t offset) {
    [[maybe_unused]] const auto from = [&](int t) {
      return block{part.at + t, part.across + t, part.down + t, part.columns, part.rows};
    };
    const input_rows inputs[] = {
        staged(item_at<Is>(leaf.leaves), from(start_of<Is, Leaves::tracks...>),
               staging{item_at<Is>(room).data(), false, highest<int>})...,
        {}};
    const output_rows outs[] = {
        {to.planes[Ks].data + offset * int64_t{sizeof(component_t<Ks, Value>)}, to.planes[Ks].pitch,
         part.rows, part.columns, false}...};
    patch_evaluator<whole, tuple<component_t<Ks, Value>...>>::run(&leaf, part, inputs, outs);
  });
}

template <class Leaf>
inline constexpr bool is_constant = false;
template <class T>
inline constexpr bool is_constant<computed_leaf<constant_node<T>, tuple<>>> = true;

template <class Leaf>
inline constexpr bool is_bare_memory = false;
template <class T>
inline constexpr bool is_bare_memory<computed_leaf<input_node<T>, tuple<memory_leaf<T>>>> = true;

template <class Value, std::size_t... Ks>
constexpr int64_t bytes_in(std::index_sequence<Ks...>) {
  return (0 + ... + int64_t{sizeof(component_t<Ks, Value>)});
}

/// The first flaw by the number of its line, so that threads cannot change which is reported.
struct first_flaw {
  void report(int64_t number, line_flaw kind) {
    const std::scoped_lock held(mutex);
    if (number > line) return;
    line = number;
    found = kind;
  }

  std::mutex mutex;
  int64_t line = highest<int64_t>;
  line_flaw found = line_flaw::none;
};

template <class Job, class Operands = typename Job::operands_type>
class line_group;

/// One thread's memory for a group of lines, which lie along axis 0 of an iteration.
template <class Job, std::size_t... Is, class... Operands>
class line_group<Job, slots<std::index_sequence<Is...>, Operands...>> {
  using recurrence = typename Job::recurrence_type;
  using state = typename recurrence::state;
  using values = typename Job::values;
  using results = typename Job::results;
  static constexpr int64_t point_bytes =
      bytes_in<values>(indices_below<component_count<values>>{}) +
      bytes_in<results>(indices_below<component_count<results>>{});
  /// The points of a tile, which shares the first-level cache with the lines that pass through it.
  static constexpr int64_t cells =
      std::clamp<int64_t>((20 << 10) / point_bytes / 64 * 64, 64, 1024);
  /// What stays in the second-level cache.
  static constexpr int64_t cached_bytes = 512 << 10;
  static constexpr int64_t most_lines = std::min<int64_t>(cells, 512);

 public:
  /// The lines of a group.
  static int64_t width_for(const Job& job, const iteration& lines, track_bytes bytes) {
    constexpr int64_t number = std::max<int64_t>(sizeof(real_t<component_t<0, state>>), 4);
    // Some vectors compute while others wait for their last step. A solver's wait is long.
    constexpr int64_t fewest = (comes_back<recurrence> ? 4 : 2) * line_bytes / number;
    // Short lines fill a tile in greater numbers, and lines that lie side by side give longer runs.
    int64_t width = cells / job.length;
    if (!lies_along_lines(job.along, lines.strides(0), bytes, 1, Job::number_track - 1)) {
      width = most_lines;
      if constexpr (comes_back<recurrence>) {
        width = cached_bytes / int64_t{sizeof(typename recurrence::kept)} / job.length;
      }
    }
    width = std::clamp(width / fewest * fewest, fewest, most_lines);
    const int64_t a_thread = divide_up(lines.count(), threads_for(lines.count() * job.length));
    return std::min(
        {width, lines.extent(0), a_thread < fewest ? a_thread : a_thread / fewest * fewest});
  }

  line_group(const char* operation, const Job& job, const iteration& lines, track_bytes bytes,
             int64_t width)
      : job_(job),
        lines_(lines),
        bytes_(bytes),
        width_(width),
        steps_(cells / width),
        fetches_(width > 1 && lines.count() * job.length * point_bytes > cached_bytes) {
    // Whole squares turn fastest.
    if (steps_ > 8) steps_ -= steps_ % 8;
    if constexpr (comes_back<recurrence>) {
      kept_ =
          allocate<std::uint8_t, host>(
              operation,
              shape_t<3>{job.length + 1, width, int64_t{sizeof(typename recurrence::kept)}}, no_gpu)
              .owner;
    }
    (fill_if_constant<Is>(item_at<Is>(job.operands)), ...);
  }

  /// Runs group number `group`.
  void run(int64_t group, [[maybe_unused]] first_flaw& flaws) {
    move_to(group);
    const line_rows<state> states = states_.rows(0);
    start(states);
    const int64_t length = job_.length;
    for (int64_t first = 0; first < length; first += steps_) {
      const rectangle size{count_, std::min(steps_, length - first)};
      line_rows<values> in = values_.rows(width_);
      (load_operand<Is>(item_at<Is>(job_.operands), first, size, in), ...);
      if constexpr (comes_back<recurrence>) {
        cpu::step_lines<false>(job_.recurrence, states, in, kept_rows().from(first), first, size,
                               ahead_);
      } else {
        write(first, size, [&](const line_rows<results>& out) {
          cpu::step_lines<false>(job_.recurrence, states, in, out, first, size, ahead_);
        });
      }
    }
    if constexpr (comes_back<recurrence>) come_back(states, flaws);
  }

 private:
  /// `rows` rows of a tile from `row` on, `every` apart: the points from `index` on in `direction`.
  struct part {
    int64_t row, every, index, direction, rows;

    part reversed() const {
      return {row + (rows - 1) * every, -every, index + (rows - 1) * direction, -direction, rows};
    }
  };

  /// Visits the evenly spaced parts of the tile at step `first`.
  void each_part(int64_t first, int64_t rows, const auto& visit) const {
    if constexpr (alternates_ends<recurrence>) {
      for (int64_t row = 0; row < std::min<int64_t>(rows, 2); ++row) {
        const int64_t step = first + row;
        visit(part{row, 2, step % 2 == 0 ? step / 2 : job_.length - 1 - step / 2,
                   step % 2 == 0 ? 1 : -1, (rows - row + 1) / 2});
      }
    } else {
      visit(part{0, 1, first, 1, rows});
    }
  }

  void move_to(int64_t group) {
    const int64_t groups = divide_up(lines_.extent(0), width_);
    const int64_t first = group % groups * width_;
    count_ = std::min(width_, lines_.extent(0) - first);
    for (int track = 0; track < Job::tracks; ++track) at_[track] = first * lines_.strides(0)[track];
    group /= groups;
    for (int axis = 1; axis < lines_.rank(); group /= lines_.extent(axis++)) {
      const int64_t index = group % lines_.extent(axis);
      for (int track = 0; track < Job::tracks; ++track)
        at_[track] += index * lines_.strides(axis)[track];
    }
  }

  void start(const line_rows<state>& states) {
    using initial = typename decltype(Job::initial)::value_type;
    line_tile<initial, most_lines> tile;
    const line_rows<initial> rows = tile.rows(width_);
    if constexpr (is_constant<decltype(Job::initial)>) {
      for (int64_t line = 0; line < count_; ++line) rows.set(line, job_.initial.node.value);
    } else {
      cpu::compute_planes(job_.initial, {at_ + 1, lines_.strides(0) + 1, job_.along + 1, count_, 1},
                          rows);
    }
    cpu::each_line(count_, [states, rows](int64_t line) {
      states.set(line, recurrence::start(rows.template get<typename recurrence::initial>(line)));
    });
  }

  template <std::size_t I>
  static constexpr int plane_of = start_of<I, component_count<typename Operands::value_type>...>;

  template <std::size_t I, class Operand>
  void fill_if_constant([[maybe_unused]] const Operand& operand) {
    if constexpr (is_constant<Operand>) {
      for (int64_t line = 0; line < width_; ++line) {
        store<typename Operand::value_type>(item_at<plane_of<I>>(values_.planes).bytes, line,
                                            operand.node.value);
      }
    }
  }

  /// The elements of `size` bytes on `track`, in the rows of `p`.
  strided_bytes memory_of(const void* data, int64_t size, int track, const part& p) const {
    return {static_cast<std::byte*>(const_cast<void*>(data)) +
                (at_[track] + p.index * job_.along[track]) * size,
            lines_.strides(0)[track] * size, p.direction * job_.along[track] * size};
  }

  static strided_bytes rows_of(const auto& plane, int64_t size, const part& p) {
    return {plane.data + p.row * plane.pitch, size, p.every * plane.pitch};
  }

  /// Whether the loop can use the memory on `track` where it is.
  bool lies_ready(int track) const {
    return !alternates_ends<recurrence> && (lines_.strides(0)[track] == 1 || count_ == 1);
  }

  /// Plans to fetch the tile that comes after the one at `first`, going in `direction`. Many short
  /// runs are more than the processor follows by itself.
  void fetch_next(const void* data, int64_t size, int track, int64_t first, int64_t direction) {
    if (!fetches_) return;
    first += direction * steps_;
    const bool is_past = first < 0 || first >= job_.length;
    if (is_past) first = direction > 0 ? 0 : last_tile();
    const int64_t across = lines_.strides(0)[track];
    each_part(first, std::min(steps_, job_.length - first), [&](const part& p) {
      ahead_.add(
          data, (at_[track] + (is_past ? width_ * across : 0) + p.index * job_.along[track]) * size,
          across * size, p.direction * job_.along[track] * size, rectangle{width_, p.rows});
    });
  }

  template <std::size_t... Js, class... Leaves>
  void fetch_leaves(const slots<std::index_sequence<Js...>, Leaves...>& leaves,
                    [[maybe_unused]] int track, int64_t first) {
    [[maybe_unused]] const auto fetch = [&]<class Leaf>([[maybe_unused]] const Leaf& leaf,
                                                        [[maybe_unused]] int own) {
      if constexpr (is_memory_leaf<Leaf>) fetch_next(leaf.data, sizeof(*leaf.data), own, first, 1);
    };
    (fetch(item_at<Js>(leaves), track + start_of<Js, Leaves::tracks...>), ...);
  }

  int64_t last_tile() const { return (job_.length - 1) / steps_ * steps_; }

  /// Fills the operand's planes of `in`, or points them at its memory.
  template <std::size_t I, class Operand>
  void load_operand(const Operand& operand, int64_t first, rectangle size, line_rows<values>& in) {
    using value = typename Operand::value_type;
    constexpr int track = Job::operands_track + start_of<I, Operands::tracks...>;
    fetch_leaves(operand.leaves, track, first);
    auto* const planes = in.planes + plane_of<I>;
    each_part(first, size.rows, [&]([[maybe_unused]] const part& p) {
      if constexpr (is_constant<Operand>) {
        planes->pitch = 0;
      } else if constexpr (is_bare_memory<Operand>) {
        const strided_bytes from =
            memory_of(item_at<0>(operand.leaves).data, sizeof(value), track, p);
        if (lies_ready(track)) {
          *planes = {from.data, from.down};
        } else {
          cpu::copy_rectangle<sizeof(value)>(rows_of(*planes, sizeof(value), p), from,
                                             {count_, p.rows});
        }
      } else {
        compute(operand, track, p, planes, indices_below<component_count<value>>{});
      }
    });
  }

  /// An expression is computed in the order of its memory, and turned once.
  template <class Operand, class Plane, std::size_t... Ks>
  void compute(const Operand& operand, int track, part p, const Plane* planes,
               std::index_sequence<Ks...>) {
    using value = typename Operand::value_type;
    int64_t rise = 0;
    for (int t = track; t < track + Operand::tracks; ++t) rise += bytes_[t] * job_.along[t];
    if (rise * p.direction < 0) p = p.reversed();
    int64_t at[room_for(Operand::tracks)];
    int64_t down[room_for(Operand::tracks)];
    for (int t = 0; t < Operand::tracks; ++t) {
      at[t] = at_[track + t] + p.index * job_.along[track + t];
      down[t] = p.direction * job_.along[track + t];
    }
    const int64_t* const across = lines_.strides(0) + track;
    if (count_ > 1 &&
        !lies_along_lines(job_.along, lines_.strides(0), bytes_, track, Operand::tracks)) {
      return cpu::compute_planes(operand, {at, across, down, count_, p.rows},
                                 line_rows<value>{{{planes[Ks].data + p.row * planes[Ks].pitch,
                                                    p.every * planes[Ks].pitch}...}});
    }
    line_tile<value, cells> tile;
    const line_rows<value> turned = tile.rows(p.rows);
    cpu::compute_planes(operand, {at, down, across, p.rows, count_}, turned);
    (cpu::copy_rectangle<sizeof(component_t<Ks, value>)>(
         rows_of(planes[Ks], sizeof(component_t<Ks, value>), p),
         {turned.planes[Ks].data, turned.planes[Ks].pitch, sizeof(component_t<Ks, value>)},
         {count_, p.rows}),
     ...);
  }

  /// Has `fill(rows)` write a tile's results: in place, or to be copied there.
  void write(int64_t first, rectangle size, const auto& fill) {
    [&]<std::size_t... Ks>(std::index_sequence<Ks...>) {
      line_rows<results> out = results_.rows(width_);
      const auto memory = [&](std::size_t k, int64_t bytes, const part& p) {
        return memory_of(job_.outs[k], bytes, Job::outs_track + static_cast<int>(k), p);
      };
      const auto aim = [&](std::size_t k, int64_t bytes) {
        fetch_next(job_.outs[k], bytes, Job::outs_track + static_cast<int>(k), first,
                   comes_back<recurrence> ? -1 : 1);
        each_part(first, size.rows, [&](const part& p) {
          const strided_bytes to = memory(k, bytes, p);
          if (lies_ready(Job::outs_track + static_cast<int>(k))) out.planes[k] = {to.data, to.down};
        });
      };
      (aim(Ks, sizeof(component_t<Ks, results>)), ...);
      fill(out);
      each_part(first, size.rows, [&](const part& p) {
        ((lies_ready(Job::outs_track + int{Ks})
              ? void()
              : cpu::copy_rectangle<sizeof(component_t<Ks, results>)>(
                    memory(Ks, sizeof(component_t<Ks, results>), p),
                    rows_of(out.planes[Ks], sizeof(component_t<Ks, results>), p),
                    {count_, p.rows})),
         ...);
      });
    }(indices_below<component_count<results>>{});
  }

  auto kept_rows() const {
    using kept = typename recurrence::kept;
    constexpr int64_t size = sizeof(typename kept::value_type);
    line_rows<kept> rows;
    // A spare row keeps the planes from being a power of two apart.
    for (int k = 0; k < kept::size(); ++k) {
      rows.planes[k] = {
          static_cast<std::byte*>(kept_.get()) + k * (job_.length + 1) * width_ * size,
          width_ * size};
    }
    return rows;
  }

  void come_back(const line_rows<state>& states, first_flaw& flaws) {
    line_tile<typename recurrence::back_state, most_lines> tile;
    const auto back = tile.rows(0);
    cpu::each_line(count_, [steps = job_.recurrence, states, back](int64_t line) {
      back.set(line, steps.turn(states.get(line)));
    });
    for (int64_t first = last_tile(); first >= 0; first -= steps_) {
      const rectangle size{count_, std::min(steps_, job_.length - first)};
      write(first, size, [&](const line_rows<results>& out) {
        cpu::step_lines<true>(job_.recurrence, back, kept_rows().from(first).reversed(size.rows),
                              out.reversed(size.rows), first, size, ahead_);
      });
    }
    line_flaw found[std::size_t{most_lines}];
    cpu::each_line(count_, [back, &found](int64_t line) {
      found[line] = recurrence::flaw_of(back.get(line));
    });
    for (int64_t line = 0; line < count_; ++line) {
      if (found[line] == line_flaw::none) continue;
      flaws.report(at_[Job::number_track] + line * lines_.strides(0)[Job::number_track],
                   found[line]);
    }
  }

  line_tile<values, cells> values_;
  line_tile<results, cells> results_;
  line_tile<state, most_lines> states_;
  const Job& job_;
  const iteration& lines_;
  track_bytes bytes_;
  int64_t width_;
  int64_t steps_;
  bool fetches_;
  fetch_list ahead_;
  buffer<host> kept_;
  /// The lines of this group, and the tracks at the start of its first.
  int64_t count_ = 0;
  int64_t at_[room_for(Job::tracks)];
};

/// Moves to the front the axis along which lines are grouped: the first that fills a vector.
inline void choose_group_axis(iteration& lines) {
  constexpr int64_t enough = 8;
  lines.pad_to(1);
  int best = 0;
  for (int axis = 1; axis < lines.rank() && lines.extent(best) < enough; ++axis) {
    if (lines.extent(axis) > lines.extent(best)) best = axis;
  }
  lines.move_axis(best, 0);
}

/// Runs `job` on each of `lines`, calls `finish`, and then throws for the first that has a flaw.
template <class Job>
void run_lines(const char* operation, const Job& job, iteration& lines, track_bytes bytes,
               const auto& finish) {
  choose_group_axis(lines);
  const int64_t width = line_group<Job>::width_for(job, lines, bytes);
  first_flaw flaws;
  share(divide_up(lines.extent(0), width) * (lines.count() / lines.extent(0)),
        lines.count() * job.length, [&](int64_t first, int64_t last) {
          if (first == last) return;
          line_group<Job> group(operation, job, lines, bytes, width);
          for (; first < last; ++first) group.run(first, flaws);
        });
  finish();
  if constexpr (comes_back<typename Job::recurrence_type>) {
    if (flaws.found != line_flaw::none) {
      job.recurrence.fail(operation, flaws.line, static_cast<int64_t>(flaws.found));
    }
  }
}

}  // namespace weft::detail::cpu
