// A thread's patch of one field of the state during a sweep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/kernels/cuda/steps/tile.cuh>
#include <weft/kernels/cuda/window/read.cuh>

namespace weft::detail::gpu {

/// A field as a kernel gets it, on the axes of a sweep. Offsets within a plane fit an `int`.
template <class Field>
struct swept_field {
  using value_type = to_cuda_t<typename Field::value_type>;

  struct copy {
    value_type* data;
    int64_t between;
    int strides[sweep_axes];
  };
  struct end {
    end_kind rule;
    int rim;
    /// A mirror takes the point `slope * distance - lag` inside the end for one at `distance`
    /// outside.
    int slope;
    int lag;
    plain_t<typename Field::value_type> fill[room_for(Field::members)];
  };

  copy from;
  copy to;
  end ends[sweep_axes][2];
  index_fault* fault;
};

/// Calls `visit(plane, row, column)` on the patch's points in `Planes` planes, last plane first.
template <class Shape, int Planes = Shape::planes, class Visit>
__device__ __forceinline__ void each_point(const Visit& visit) {
#pragma unroll
  for (int k = 0; k < Planes * Shape::rows * Shape::columns; ++k) {
    visit(Planes - 1 - k / (Shape::rows * Shape::columns), k / Shape::columns % Shape::rows,
          k % Shape::columns);
  }
}

/// `Offset` is the field's place in a line of shared memory.
template <class Shape, class Field, int Offset>
class state_patch {
  using T = to_cuda_t<typename Field::value_type>;
  using point = T[room_for(Field::members)];
  using plane = point[room_for(Shape::rows)][room_for(Shape::columns)];
  static constexpr int carried = Shape::carried;
  /// A step moves the patch back by this many planes.
  static constexpr int skew = carried / 2;

 public:
  __device__ __forceinline__ state_patch(const swept_field<Field>& field, const sweep_axis* axes,
                                         const tile_axis* tile)
      : field_(field), axes_(axes), tile_(tile) {
    each_point<Shape, 1>([&](int, int row, int column) {
      const int y = index_of(along_rows, row);
      const int x = index_of(along_columns, column);
      from_[row][column] = held(readable(along_rows, y) * field.from.strides[along_rows] +
                                readable(along_columns, x) * field.from.strides[along_columns]);
      to_[row][column] =
          held(is_written(along_rows, y) && is_written(along_columns, x)
                   ? y * field.to.strides[along_rows] + x * field.to.strides[along_columns]
                   : unwritten);
    });
  }

  /// Starts to load the chunk whose first plane is `first`.
  __device__ __forceinline__ void fetch(int first) {
    each_point<Shape>([&](int at, int row, int column) {
      each_member([&](int k) {
        ahead_[at][row][column][k] =
            plane_of(field_.from, readable(along_planes, first + at), k)[from_[row][column]];
      });
    });
  }

  __device__ __forceinline__ void take_fetched() { copy_planes(ahead_); }

  /// Puts what other threads or the next chunk read into shared memory.
  __device__ __forceinline__ void publish(const step_room<Shape>& own) const {
    each_point<Shape>([&](int at, int row, int column) {
      if (!Field::is_window && at < Shape::planes - skew) return;
      each_member(
          [&](int k) { *shared(own, at, row, column, k) = seen_[carried + at][row][column][k]; });
    });
  }

  /// Takes the patch's own points of the carried planes, and with `Again` those of all planes.
  template <bool Again>
  __device__ __forceinline__ void collect(const step_room<Shape>& own) {
    each_point<Shape, Again ? Shape::planes* int{Field::is_window} : carried>(
        [&](int at, int row, int column) {
          if (Again) at += carried;
          if (!Field::is_window && at < skew) return;
          each_member([&](int k) {
            seen_[at][row][column][k] = *shared(own, at - carried, row, column, k);
          });
        });
  }

  /// What the function gets at a point of the patch, as it will lie after this step.
  __device__ __forceinline__ auto input(const step_room<Shape>& own, int at, int row,
                                        int column) const {
    if constexpr (Field::is_window) {
      return place<typename Field::leaf_type::view_type>{this, &own, {at - skew, row, column}};
    } else {
      return seen_[at + skew][row][column][0];
    }
  }

  /// Takes the field's members, from `First` on, of a point's `result`.
  template <int First, class Result>
  __device__ __forceinline__ void set(int at, int row, int column, const Result& result) {
    set<First>(next_[at][row][column], result, indices_below<Field::members>{});
  }

  /// A point that is not computed keeps its value, as a rim and a constant must.
  __device__ __forceinline__ void keep(int at, int row, int column) {
    each_member([&](int k) { next_[at][row][column][k] = seen_[at + skew][row][column][k]; });
  }

  __device__ __forceinline__ void end_step() { copy_planes(next_); }

  /// Writes the block's share of the patch, whose first plane is now `first`.
  __device__ __forceinline__ void store(int first) const {
    each_point<Shape>([&](int at, int row, int column) {
      each_member([&](int k) {
        T* const to = plane_of(field_.to, first + at, k);
        if (is_written(along_planes, first + at) && to_[row][column] != unwritten) {
          to[to_[row][column]] = seen_[carried + at][row][column][k];
        }
      });
    });
  }

  /// The whole block sets the points beyond the ends of axis `Along` that lie in `room`, whose
  /// first point has index `origin` there. Constants are set only `with_constants`, and then kept.
  template <int Along>
  __device__ __forceinline__ void pad([[maybe_unused]] const step_room<Shape>& room,
                                      [[maybe_unused]] int groups, [[maybe_unused]] int origin,
                                      [[maybe_unused]] bool with_constants) const {
    constexpr int radius = Shape::template radius<Field>(Along);
    if constexpr (radius > 0) {
      const int lowest = Along == along_planes ? -carried : 0;
      const auto is_here = [&](int at) {
        return at >= lowest && at < Shape::tile_extent(Along, groups);
      };
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        const auto& end = field_.ends[Along][side];
        const bool is_constant = end.rule == end_kind::constant;
        const int edge = side * (axes_[Along].extent - 1) - origin;
        const int outwards = 2 * side - 1;
        if (end.rule == end_kind::valid || (is_constant && !with_constants)) continue;
#pragma unroll 1
        for (int distance = 1; distance <= radius; ++distance) {
          const int to = edge + outwards * distance;
          const int from = edge - outwards * (end.slope * distance - end.lag);
          if (!is_here(to) || !(is_constant || is_here(from))) continue;
          each_across<Along>(room, groups, [&](const auto& address) {
            each_member([&](int k) {
              *address(to, k) = is_constant ? convert<T>(end.fill[k]) : *address(from, k);
            });
          });
        }
      }
    }
  }

 private:
  static constexpr int unwritten = -highest<int> - 1;

  template <class View>
  struct place;

  /// A window whose centre is `at` in the patch.
  template <class Value, int... Radii>
  struct place<window_view<Value, Radii...>> {
    const state_patch* patch;
    const step_room<Shape>* own;
    int at[sweep_axes];

    __device__ __forceinline__ operator window_view<to_cuda_t<Value>, Radii...>() const {
      return {internal_t{}, &read, this};
    }

    static __device__ __forceinline__ to_cuda_t<Value> read(const void* erased,
                                                            offset_t<Radii>... offsets) {
      const auto& self = *static_cast<const place*>(erased);
      const int moves[] = {checked_offset(self.patch->field_.fault, offsets, Radii)...};
      const auto moved = [&](int along) {
        return self.at[along] + (Shape::has(along) ? moves[::max(Shape::grid_axis(along), 0)] : 0);
      };
      const int at = moved(along_planes);
      const int row = moved(along_rows);
      const int column = moved(along_columns);
      const bool is_own = row >= 0 && row < Shape::rows && column >= 0 && column < Shape::columns;
      const auto member = [&](int k) {
        return is_own ? self.patch->seen_[carried + at][row][column][k]
                      : *self.patch->shared(*self.own, at, row, column, k);
      };
      if constexpr (is_bundle<Value>) {
        to_cuda_t<Value> value;
        each_member([&](int k) { value[k] = member(k); });
        return value;
      } else {
        return member(0);
      }
    }
  };

  template <class Visit>
  static __device__ __forceinline__ void each_member(const Visit& visit) {
#pragma unroll
    for (int k = 0; k < Field::members; ++k) visit(k);
  }

  template <int First, class Result, std::size_t... Ks>
  static __device__ __forceinline__ void set(point& to, const Result& result,
                                             std::index_sequence<Ks...>) {
    ((to[Ks] = convert<T>(detail::component<First + Ks>(result))), ...);
  }

  __device__ __forceinline__ void copy_planes(const plane* from) {
    each_point<Shape>([&](int at, int row, int column) {
      each_member([&](int k) { seen_[carried + at][row][column][k] = from[at][row][column][k]; });
    });
  }

  static __device__ __forceinline__ T* plane_of(const typename swept_field<Field>::copy& copy,
                                                int index, int member) {
    return held(copy.data + int64_t{index} * copy.strides[along_planes] + member * copy.between);
  }

  __device__ __forceinline__ int index_of(int along, int in_patch) const {
    return tile_[along].origin + tile_[along].own + in_patch;
  }

  __device__ __forceinline__ int readable(int along, int index) const {
    if (!Shape::has(along)) return 0;
    return tile_[along].readable(axes_[along], index, -field_.ends[along][0].rim,
                                 axes_[along].extent - 1 + field_.ends[along][1].rim);
  }

  __device__ __forceinline__ bool is_written(int along, int index) const {
    return !Shape::has(along) ||
           (index >= ::max(tile_[along].first, -field_.ends[along][0].rim) &&
            index < ::min(tile_[along].last, axes_[along].extent + field_.ends[along][1].rim));
  }

  /// Member `k` at `column` of a line. The columns that are alike in all patches lie together, so
  /// that a warp's accesses do.
  static __device__ __forceinline__ T* in_line(std::byte* line, int column, int k) {
    const int in_patch = (column % Shape::columns + Shape::columns) % Shape::columns;
    return reinterpret_cast<T*>(line + Offset) + k * Shape::width + in_patch * Shape::lanes +
           (column - in_patch) / Shape::columns;
  }

  /// A point that is counted from the patch's first.
  __device__ __forceinline__ T* shared(const step_room<Shape>& own, int at, int row, int column,
                                       int k) const {
    return in_line(own.line(at, row), column, k) + lane_;
  }

  /// Shares the lines through `room` along axis `Along` among the threads. `visit` gets a function
  /// from an index on the line and a member to its address.
  template <int Along, class Visit>
  static __device__ __forceinline__ void each_across(const step_room<Shape>& room, int groups,
                                                     const Visit& visit) {
    constexpr int planes = Along == along_planes ? 1 : carried + Shape::planes;
    const int rows = Along == along_rows ? 1 : Shape::tile_extent(along_rows, groups);
    constexpr int columns = Along == along_columns ? 1 : Shape::width;
#pragma unroll 1
    for (auto cell = static_cast<int>(threadIdx.x); cell < planes * rows * columns;
         cell += Shape::lanes * groups) {
      const int line = cell / columns;
      visit([&](int index, int k) {
        const int at = Along == along_planes ? index : line % planes - carried;
        const int row = Along == along_rows ? index : line / planes;
        return in_line(room.line(at, row), Along == along_columns ? index : cell % columns, k);
      });
    }
  }

  const swept_field<Field>& field_;
  const sweep_axis* axes_;
  const tile_axis* tile_;
  int lane_ = held(static_cast<int>(threadIdx.x % Shape::lanes));
  /// The offsets within a plane.
  int from_[room_for(Shape::rows)][room_for(Shape::columns)];
  int to_[room_for(Shape::rows)][room_for(Shape::columns)];
  /// The carried planes, and then the patch.
  plane seen_[room_for(carried + Shape::planes)];
  plane next_[room_for(Shape::planes)];
  plane ahead_[room_for(Shape::planes)];
};

}  // namespace weft::detail::gpu
