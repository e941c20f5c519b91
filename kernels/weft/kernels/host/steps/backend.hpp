// The host's back end of `iterate`: from a typed job to the tiles, and from a band to the loop.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/host/steps/repeated.hpp>
#include <weft/kernels/host/steps/tiles.hpp>
#include <weft/kernels/host/window/nested.hpp>
#include <weft/kernels/steps_job.hpp>

namespace weft::detail {
namespace cpu {

template <class Job>
class tiled_job;

template <class Call, std::size_t... Fs, class... Fields, std::size_t... Is, class... Leaves,
          int Rank>
class tiled_job<steps_job<Call, slots<std::index_sequence<Fs...>, Fields...>,
                          slots<std::index_sequence<Is...>, Leaves...>, Rank>> {
  using job_type = steps_job<Call, tuple<Fields...>, tuple<Leaves...>, Rank>;
  using whole =
      computed_leaf<typename Call::node_type, tuple<typename Fields::leaf_type..., Leaves...>>;
  static constexpr std::size_t array_count = (... + std::size_t{Fields::members});

 public:
  static bool run(job_type& job) {
    std::array<state_array, array_count> arrays{};
    (describe(item_at<Fs>(job.fields), &arrays[job_type::template component_of<Fs>]), ...);
    steps_grid grid{Rank,
                    {1, 1, 1},
                    {},
                    {},
                    {},
                    job.steps.count,
                    job_type::bytes,
                    (0 + ... + room_for_a_point<Leaves>),
                    has_windows<tuple<Leaves...>>};
    for (int axis = 0; axis < Rank; ++axis) {
      grid.shape[axis_of(axis)] = job.shape[axis];
      grid.radius[axis_of(axis)] = job_type::radius(axis);
      grid.is_open[axis_of(axis)] = {job.steps.is_open(axis, 0), job.steps.is_open(axis, 1)};
    }
    return take_tiled_steps(grid, arrays, {&compute, &job, sizeof...(Leaves)});
  }

 private:
  /// The job's `axis` as one of a grid's three.
  static constexpr std::size_t axis_of(int axis) {
    return axis == Rank - 1 ? 2 : static_cast<std::size_t>(axis);
  }
  /// From one row of a band to the next. A job of rank 1 has bands of one row.
  static constexpr int down_axis = Rank == 3 ? 1 : 0;

  template <class Leaf>
  static constexpr int64_t room_for_a_point = sizeof(typename Leaf::value_type);

  template <class Field>
  static void describe(Field& field, state_array* arrays) {
    constexpr int64_t size = sizeof(typename Field::value_type);
    const auto& own = field.copies[0];
    for (int member = 0; member < Field::members; ++member) {
      state_array& array = arrays[member];
      array.own.data = reinterpret_cast<std::byte*>(own.data + member * own.between);
      array.size = size;
      array.copy = &copy_box<sizeof(typename Field::value_type)>;
      for (int axis = 0; axis < Rank; ++axis) {
        array.own.strides[axis_of(axis)] = own.strides[axis] * size;
        array.radius[axis_of(axis)] = Field::radius(axis);
        for (int side = 0; side < 2; ++side) {
          array.rules[axis_of(axis)][side] = field.rule(axis, side);
          if constexpr (Field::is_window) {
            array.fills[axis_of(axis)][side] =
                reinterpret_cast<std::byte*>(field.leaf.ends[axis][side].fill + member);
          }
        }
      }
    }
  }

  /// The leaf that reads a field in the buffers, where its points have all their neighbours.
  template <class Field>
  static auto leaf_in(const grid_memory* from, const grid_index& first) {
    using value_type = typename Field::value_type;
    constexpr int64_t size = sizeof(value_type);
    const auto* const data = reinterpret_cast<const value_type*>(from->at(first));
    typename Field::leaf_type leaf{};
    if constexpr (Field::is_window) {
      leaf.source.leaf.data = data;
      leaf.source.step[0] = (from[Field::members > 1 ? 1 : 0].data - from->data) / size;
      for (int axis = 0; axis < Rank; ++axis) {
        leaf.first[axis] = Field::radius(axis);
        leaf.extents[axis] = highest<int64_t> / 2;
        leaf.strides[axis][0] = from->strides[axis_of(axis)] / size;
      }
    } else {
      leaf.data = data;
    }
    return leaf;
  }

  static void compute(const void* erased, const band_step& step) {
    const job_type& job = *static_cast<const job_type*>(erased);
    const grid_index& first = step.points.first;
    const rectangle size{step.points.extent(2), step.points.extent(down_axis)};
    const whole functor{
        job.call.at(job.steps.first + step.done),
        {{leaf_in<Fields>(step.from + job_type::template component_of<Fs>, first)}...,
         {item_at<Is>(job.leaves)}...},
        {}};

    // The block starts where the fields' leaves do, so only the other leaves have tracks to move.
    int64_t at[whole::tracks] = {};
    int64_t across[whole::tracks] = {};
    int64_t down[whole::tracks] = {};
    input_rows inputs[sizeof...(Fields) + sizeof...(Leaves)] = {};
    input_rows* input = inputs;
    int track = 0;
    const auto follow_field = [&]<class Field>(const Field&, const grid_memory& from) {
      if constexpr (Field::is_window) {
        across[track + Rank - 1] = 1;
        down[track + down_axis] = Rank > 1;
      }
      constexpr int64_t bytes = sizeof(typename Field::value_type);
      track += Field::leaf_type::tracks;
      across[track - 1] = 1;
      down[track - 1] = from.strides[down_axis] / bytes;
      *input++ = {{from.at(first), bytes}, from.strides[down_axis]};
    };
    (follow_field(item_at<Fs>(job.fields), step.from[job_type::template component_of<Fs>]), ...);

    for (int t = 0; t < track_count<tuple<Leaves...>>; ++t) {
      for (int axis = 0; axis < Rank; ++axis) {
        at[track + t] += step.start[axis_of(axis)] * job.strides[axis][t];
      }
      across[track + t] = job.strides[Rank - 1][t];
      down[track + t] = job.strides[down_axis][t];
    }
    std::byte* room = step.room;
    [[maybe_unused]] const auto stage_leaf = [&]<class Leaf>(const Leaf& leaf) {
      *input++ =
          staged(leaf, block{at + track, across + track, down + track, size.columns, size.rows},
                 staging{room, false, highest<int>});
      room += in_whole_lines(size.columns * size.rows * room_for_a_point<Leaf>);
      track += Leaf::tracks;
    };
    (stage_leaf(item_at<Is>(job.leaves)), ...);

    output_rows outs[array_count];
    for (std::size_t k = 0; k < array_count; ++k) {
      outs[k] = {step.to[k].at(first), step.to[k].strides[down_axis], size.rows, size.columns,
                 false};
    }
    using results =
        decltype(detail::concatenated(members_of<Fields>(indices_below<Fields::members>{})...));
    patch_evaluator<whole, results>::run(&functor, {at, across, down, size.columns, size.rows},
                                         inputs, outs);
  }

  template <class Field, std::size_t>
  using member_type = typename Field::value_type;
  template <class Field, std::size_t... Ms>
  static tuple<member_type<Field, Ms>...> members_of(std::index_sequence<Ms...>) {
    return {};
  }
};

}  // namespace cpu

template <>
struct steps_backend<host> {
  template <class Job>
  static bool run([[maybe_unused]] Job& job) {
    if constexpr (Job::static_rank <= 3) {
      return cpu::tiled_job<Job>::run(job);
    } else {
      return false;
    }
  }
};

}  // namespace weft::detail
