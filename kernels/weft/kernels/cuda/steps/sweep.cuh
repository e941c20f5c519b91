// The kernel that takes several steps in one pass over memory.
//
// A block moves along the planes in chunks, and takes all the steps on a chunk before the next. A
// step cannot compute the chunk's last planes, whose neighbours have not come, but it can compute
// those that the chunk before left. So the chunk slides back by a radius at each step, and nothing
// is computed twice along the planes. Along the other axes, tiles overlap and shrink.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/early_start.cuh>
#include <weft/kernels/cuda/steps/call.cuh>
#include <weft/kernels/cuda/steps/operands.cuh>

namespace weft::detail::gpu {

template <class Job, class Shape, class Fields = typename Job::fields_type,
          class Leaves = typename Job::leaves_type>
struct sweep;

template <class Job, class Shape, std::size_t... Fs, class... Fields, std::size_t... Is,
          class... Leaves>
struct sweep<Job, Shape, slots<std::index_sequence<Fs...>, Fields...>,
             slots<std::index_sequence<Is...>, Leaves...>> {
  typename Job::call_type::node_type node;
  tuple<swept_field<Fields>...> fields;
  tuple<swept_leaf<Leaves>...> leaves;
  sweep_axis axes[sweep_axes];
  int64_t first_step;
  int depth;
  int groups;
  /// Whether any axis does.
  bool pads;

  template <class Await>
  __device__ __forceinline__ void run(std::byte* shared, const Await& await) const {
    tile_axis tile[sweep_axes];
    locate(tile);
    states_type states{{{item_at<Fs>(fields), axes, tile}}...};
    [[maybe_unused]] operands_type operands{{{item_at<Is>(leaves), axes, tile}}...};
    const auto fetch = [&](int chunk) {
      (item_at<Fs>(states).fetch(chunk), ...);
      (item_at<Is>(operands).fetch(chunk), ...);
    };
    const lifetimes lives(axes, tile);
    constexpr int planes = Shape::planes;
    std::byte* const slots = shared + 2 * Shape::body_bytes(groups);
    int body = 0;
    int slot_out = 0;
    int slot_in = 2;
    await();
    fetch(tile[along_planes].origin);
#pragma unroll 1
    for (int chunk = tile[along_planes].origin;; chunk += planes) {
      (item_at<Fs>(states).take_fetched(), ...);
      (item_at<Is>(operands).take_fetched(), ...);
      const bool has_more =
          Shape::has(along_planes) && chunk + planes <= tile[along_planes].last_needed;
      if (has_more) fetch(chunk + planes);
      int first = chunk;
#pragma unroll 1
      for (int done = 0; done < depth; ++done, first -= skew) {
        const step_room<Shape> room{slots + slot_in * Shape::slot_bytes(groups), shared + body,
                                    slots + slot_out * Shape::slot_bytes(groups)};
        step(states, operands, tile, lives, room, first, done);
        body = Shape::body_bytes(groups) - body;
        slot_out = slot_out > depth ? 0 : slot_out + 1;
        slot_in = slot_in > depth ? 0 : slot_in + 1;
      }
      (item_at<Fs>(states).store(first), ...);
      if (!has_more) return;
    }
  }

 private:
  static constexpr int skew = Shape::radius(along_planes);
  using states_type = tuple<state_patch<Shape, Fields, Shape::template place_in_line<Fs>>...>;
  using operands_type = tuple<operand_patch<Shape, Leaves>...>;

  /// How many steps compute each row and each column of the thread's patch.
  struct lifetimes {
    int rows[room_for(Shape::rows)];
    int columns[room_for(Shape::columns)];

    __device__ __forceinline__ lifetimes(const sweep_axis* axes, const tile_axis* tile) {
      const auto steps_at = [&](int along, int at) {
        if (!Shape::has(along)) return highest<int>;
        return held(tile[along].steps_at(axes[along], Shape::radius(along), at));
      };
#pragma unroll
      for (int at = 0; at < Shape::rows; ++at) rows[at] = steps_at(along_rows, at);
#pragma unroll
      for (int at = 0; at < Shape::columns; ++at) columns[at] = steps_at(along_columns, at);
    }

    /// Any point beyond an end is one.
    __device__ __forceinline__ bool has_idle_points() const {
      return rows[0] == 0 || rows[Shape::rows - 1] == 0 || columns[0] == 0 ||
             columns[Shape::columns - 1] == 0;
    }
  };

  __device__ __forceinline__ void locate(tile_axis* tile) const {
    const auto lane = static_cast<int>(threadIdx.x % Shape::lanes);
    const auto group = static_cast<int>(threadIdx.x / Shape::lanes);
    const int own[] = {0, Shape::has(along_rows) ? held(group * Shape::rows) : 0,
                       lane * Shape::columns};
    unsigned block = blockIdx.x;
#pragma unroll
    for (int along = sweep_axes - 1; along >= 0; --along) {
      tile[along] = {0, 1, 0, 0, 0};
      if (!Shape::has(along)) continue;
      const sweep_axis& axis = axes[along];
      const auto tiles = static_cast<unsigned>(axis.tiles);
      const bool is_outermost = Shape::grid_axis(along) == 0;
      const int first =
          axis.first_written + static_cast<int>(is_outermost ? block : block % tiles) * axis.core;
      const int last = ::min(first + axis.core, axis.last_written);
      const int reach = depth * Shape::radius(along);
      tile[along] = {first, last, first - reach, last + reach - 1, own[along]};
      block /= tiles;
    }
  }

  /// One step of a chunk whose first plane is `first`, after `done` steps.
  __device__ __forceinline__ void step(states_type& states, operands_type& operands,
                                       const tile_axis* tile, const lifetimes& lives,
                                       const step_room<Shape>& room, int first, int done) const {
    const step_room<Shape> own = room.from(tile[along_rows].own);
    (item_at<Fs>(states).publish(own), ...);
    (item_at<Is>(operands).begin_step(first), ...);
    __syncthreads();
    if (pads) {
      const bool has_padded_planes = pad<along_planes>(states, room, first, done);
      bool has_padded = pad<along_rows>(states, room, tile[along_rows].origin, done);
      has_padded |= pad<along_columns>(states, room, tile[along_columns].origin, done);
      if (has_padded_planes || (has_padded && lives.has_idle_points())) {
        (item_at<Fs>(states).template collect<true>(own), ...);
      }
    }
    (item_at<Fs>(states).template collect<false>(own), ...);

    // The points of the patch that this step computes. Any other would see values that the loop
    // never has, which the function may not bear.
    const sweep_axis& axis = axes[along_planes];
    const int reach = (depth - 1 - done) * skew;
    const int low = ::max(tile[along_planes].first - reach, axis.first + done * axis.recedes[0]);
    const int high = ::min(tile[along_planes].last + reach, axis.last - done * axis.recedes[1]);
    const auto has = [&](int along, int at) {
      if (!Shape::has(along)) return true;
      if (along == along_planes) return first - skew + at >= low && first - skew + at < high;
      return done < (along == along_rows ? lives.rows[at] : lives.columns[at]);
    };
    const auto compute = [&](int at, int row, int column) {
      const tuple<decltype(item_at<Fs>(states).input(own, 0, 0, 0))..., read_t<Leaves>...> values{
          {item_at<Fs>(states).input(own, at, row, column)}...,
          {item_at<Is>(operands).input(first, at, row, column)}...};
      const auto result = step_walker<typename Job::call_type>::at(node, first_step + done, values);
      (item_at<Fs>(states).template set<Job::template component_of<Fs>>(at, row, column, result),
       ...);
    };
    const auto keep = [&](int at, int row, int column) {
      (item_at<Fs>(states).keep(at, row, column), ...);
    };
    // Without a branch between them, points share their loads and overlap their latencies.
    constexpr int together = Shape::rank == 1 ? Shape::columns : 1;
    const bool is_whole =
        has(along_planes, 0) && has(along_planes, Shape::planes - 1) && has(along_rows, 0) &&
        has(along_rows, Shape::rows - 1) &&
        (Shape::rank > 1 || (has(along_columns, 0) && has(along_columns, Shape::columns - 1)));
    if (is_whole) {
#pragma unroll
      for (int part = 0; part < Shape::columns / together; ++part) {
        if (Shape::rank == 1 || has(along_columns, part)) {
          each_point<Shape>([&](int at, int row, int column) {
            if (column / together == part) compute(at, row, column);
          });
        } else {
          each_point<Shape>([&](int at, int row, int column) {
            if (column / together == part) keep(at, row, column);
          });
        }
      }
    } else {
      each_point<Shape>(keep);
      if (!Shape::has(along_planes) ||
          (first - skew < high && first - skew + Shape::planes > low)) {
        each_point<Shape>([&](int at, int row, int column) {
          if (has(along_planes, at) && has(along_rows, row) && has(along_columns, column)) {
            compute(at, row, column);
          }
        });
      }
    }
    (item_at<Fs>(states).end_step(), ...);
    (item_at<Is>(operands).end_step(), ...);
  }

  /// Applies the rules of one axis, if `room`, which starts at `origin`, reaches past an end. One
  /// axis after another gives the corners of `numpy.pad`.
  template <int Along>
  __device__ __forceinline__ bool pad(const states_type& states, const step_room<Shape>& room,
                                      int origin, int done) const {
    const sweep_axis& axis = axes[Along];
    const bool is_inside = origin >= (Along == along_planes ? Shape::carried : 0) &&
                           origin + Shape::tile_extent(Along, groups) <= axis.extent;
    if (Shape::radius(Along) == 0 || is_inside || !(done == 0 ? axis.pads : axis.mirrors)) {
      return false;
    }
    (item_at<Fs>(states).template pad<Along>(room, groups, origin, done == 0), ...);
    __syncthreads();
    return true;
  }
};

template <class Sweep, int Threads, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks)
    sweep_kernel(const __grid_constant__ awaiting<Sweep> launched) {
  extern __shared__ double2 sweep_room[];
  const int start = held(static_cast<int>(__cvta_generic_to_shared(sweep_room)));
  launched.traversal.run(
      static_cast<std::byte*>(__cvta_shared_to_generic(static_cast<unsigned>(start))),
      [&] { launched.await(); });
}

}  // namespace weft::detail::gpu
