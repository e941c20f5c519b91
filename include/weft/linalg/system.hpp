// The shapes of a batch of linear systems, which need not be square.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/detail/form/combine.hpp>
#include <weft/linalg/operands.hpp>

namespace weft::detail {

/// The space in which a system is solved.
template <array_like A, array_like B>
using system_space_t = settled_space_t<common_space_t<operand_space_t<A>, operand_space_t<B>>>;

/// The shapes of a batch of systems, checked. The right sides and the solutions are matrices here.
struct system_shapes {
  shape_t<dyn> sides;
  shape_t<dyn> solutions;
  batch_map which_matrix;
  batch_map which_side;

  system_shapes(const char* operation, const shape_t<dyn>& a, const shape_t<dyn>& b)
      : sides(b.rank() == 1 ? shape_t<dyn>{b[0], 1} : b) {
    if (b.rank() == 0 || extent_from_end(sides, 2) != extent_from_end(a, 2)) {
      fail<shape_error>(operation, ": a right side of shape ", b, " does not fit shape ", a);
    }
    solutions = shape_t<dyn>(internal_t{}, operation, std::max(a.rank(), sides.rank()));
    for (int axis = 0, back = solutions.rank(); back > 0; ++axis, --back) {
      const int64_t ours = back > 2 ? extent_from_end(a, back) : 1;
      const int64_t theirs = extent_from_end(sides, back);
      if (ours != 1 && theirs != 1 && ours != theirs) fail_to_broadcast(operation, axis, a, b);
      solutions[axis] = ours == 1 ? theirs : ours;
    }
    solutions[solutions.rank() - 2] = extent_from_end(a, 1);
    which_matrix = map_of(a);
    which_side = map_of(sides);
  }

  /// The shape that the caller gets, where a vector is one again.
  template <array_like A, array_like B>
  auto result_shape(const A& a, const B& b) const {
    static_assert(static_rank_v<B> != 0, "weft: a right side needs at least one axis");
    constexpr int rank = static_rank_v<B> == 1 ? changed_rank<static_rank_v<A>, -1>
                                               : common_rank(static_rank_v<A>, static_rank_v<B>);
    return shape_t<rank>(b.rank() == 1 ? batch_with(solutions, a.shape(-1)) : solutions);
  }

  template <class T>
  matrices<T> solutions_at(T* data) const {
    return {data, element_count(which_side.extents), extent_from_end(solutions, 1),
            extent_from_end(solutions, 2)};
  }

 private:
  batch_map map_of(const shape_t<dyn>& operand) const {
    batch_map map{batch_with(solutions), batch_with(solutions)};
    int64_t stride = 1;
    for (int back = 3; back <= solutions.rank(); stride *= extent_from_end(operand, back++)) {
      map.strides[solutions.rank() - back] = extent_from_end(operand, back) == 1 ? 0 : stride;
    }
    return map;
  }
};

}  // namespace weft::detail
