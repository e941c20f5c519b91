// The axes of a matrix product, arranged as BLAS wants them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/detail/plan/iteration.hpp>

namespace weft::detail {

/// The tracks of `out = left @ right`.
inline constexpr int out_track = 0;
inline constexpr int left_track = 1;
inline constexpr int right_track = 2;
inline constexpr int product_tracks = 3;

/// How the elements of one matrix lie.
struct matrix_strides {
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;

  matrix_strides transposed() const { return {columns, rows, column_stride, row_stride}; }

  /// The stride of an axis of one element means nothing, but BLAS checks it.
  int64_t leading_dimension() const { return columns == 1 ? rows : column_stride; }

  bool is_column_major() const {
    return (rows == 1 || row_stride == 1) && leading_dimension() >= rows;
  }
  bool is_row_major() const { return transposed().is_column_major(); }
  bool suits_blas() const { return is_column_major() || is_row_major(); }
};

/// The last two axes of a layout.
inline matrix_strides last_matrix(const shape_t<dyn>& shape, const shape_t<dyn>& strides) {
  const int last = shape.rank() - 1;
  return {shape[last - 1], shape[last], strides[last - 1], strides[last]};
}

struct product_axis {
  int64_t extent;
  int64_t strides[product_tracks];
};

struct product_offsets {
  int64_t of[product_tracks];
};

/// Axes, innermost first. Those past the rank are never set or read.
struct product_axes {
  int rank = 0;
  product_axis axes[max_rank];

  int64_t count() const {
    int64_t product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= axes[axis].extent;
    return product;
  }

  WEFT_HD product_offsets offsets_at(int64_t position) const {
    product_offsets offsets{};
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t outer = axis + 1 < rank ? position / axes[axis].extent : 0;
      const int64_t index = position - outer * axes[axis].extent;
      for (int track = 0; track < product_tracks; ++track) {
        offsets.of[track] += index * axes[axis].strides[track];
      }
      position = outer;
    }
    return offsets;
  }
};

/// A batch of products. If the result suits BLAS, it is column-major here.
struct product_plan {
  product_axis rows;
  product_axis columns;
  /// The axis that is summed.
  product_axis depth;
  product_axes batch;
  /// Whether this is the transposed product, whose left operand is the caller's right one.
  bool is_transposed;

  matrix_strides matrix(int track) const {
    const product_axis& down = track == right_track ? depth : rows;
    const product_axis& across = track == left_track ? depth : columns;
    return {down.extent, across.extent, down.strides[track], across.strides[track]};
  }

  int64_t result_count() const { return batch.count() * rows.extent * columns.extent; }

  /// Whether no matrix has more than `most` rows or columns.
  bool is_within(int64_t most) const {
    return std::max({rows.extent, columns.extent, depth.extent}) <= most;
  }

  void transpose() {
    const auto exchange = [](product_axis& axis) {
      std::swap(axis.strides[left_track], axis.strides[right_track]);
    };
    std::swap(rows, columns);
    for (product_axis* axis : {&rows, &columns, &depth}) exchange(*axis);
    std::for_each_n(batch.axes, batch.rank, exchange);
    is_transposed = !is_transposed;
  }
};

/// Makes `outer` a part of `inner`, the rows or the columns, which the operand on `track` has. That
/// takes an axis on which the other operand is constant, and must leave matrices that suit BLAS.
inline bool fold_batch_axis(product_plan& plan, product_axis& inner, int track,
                            const product_axis& outer) {
  const product_axis before = inner;
  for (int each = 0; each < product_tracks; ++each) {
    const bool is_free = before.extent == 1 && (each == out_track || each == track);
    if (!is_free && outer.strides[each] != before.strides[each] * before.extent) return false;
  }
  if (before.extent == 1) inner = outer;
  inner.extent = before.extent * outer.extent;
  if (plan.matrix(out_track).suits_blas() && plan.matrix(track).suits_blas()) return true;
  inner = before;
  return false;
}

/// The plan for operands of rank 2 or more that broadcast to a result with elements.
inline product_plan plan_product(const shape_t<dyn>& out_shape, const shape_t<dyn>& out_strides,
                                 const shape_t<dyn>& a_shape, const shape_t<dyn>& a_strides,
                                 const shape_t<dyn>& b_shape, const shape_t<dyn>& b_strides) {
  const int64_t depth = a_shape[a_shape.rank() - 1];
  // Operands without elements may have no address from which to step.
  const auto step = [depth](const shape_t<dyn>& shape, const shape_t<dyn>& strides, int back) {
    const int axis = shape.rank() - back;
    return depth > 0 && axis >= 0 && shape[axis] > 1 ? strides[axis] : 0;
  };
  const matrix_strides out = last_matrix(out_shape, out_strides);
  product_plan plan;
  plan.rows = {out.rows, {out.row_stride, step(a_shape, a_strides, 2), 0}};
  plan.columns = {out.columns, {out.column_stride, 0, step(b_shape, b_strides, 1)}};
  plan.depth = {depth, {0, step(a_shape, a_strides, 1), step(b_shape, b_strides, 2)}};
  plan.is_transposed = false;

  iteration_for<product_tracks> batch;
  for (int back = 3; back <= out_shape.rank(); ++back) {
    int64_t* const strides = batch.add_axis(out_shape[out_shape.rank() - back]);
    strides[out_track] = out_strides[out_shape.rank() - back];
    strides[left_track] = step(a_shape, a_strides, back);
    strides[right_track] = step(b_shape, b_strides, back);
  }
  batch.sort_by(out_track);
  batch.merge_axes();
  for (int axis = 0; axis < batch.rank(); ++axis) {
    product_axis next{batch.extent(axis), {}};
    std::copy_n(batch.strides(axis), product_tracks, next.strides);
    if (!fold_batch_axis(plan, plan.rows, left_track, next) &&
        !fold_batch_axis(plan, plan.columns, right_track, next)) {
      plan.batch.axes[plan.batch.rank++] = next;
    }
  }

  // A contiguous vector is both, and as a column it is the result of a matrix times a vector.
  const matrix_strides result = plan.matrix(out_track);
  if (!result.is_column_major() || (result.rows == 1 && result.is_row_major())) plan.transpose();
  return plan;
}

}  // namespace weft::detail
