// A dense tensor inside a plan: a buffer, and a stride for each label.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <vector>

#include <weft/detail/plan/product.hpp>
#include <weft/tensor/network/description.hpp>

namespace weft::detail::net {

struct dense_axis {
  std::size_t label;
  int64_t extent;
  int64_t stride;
};

/// Axes of two elements or more, outermost first.
using axis_list = std::vector<dense_axis>;

struct dense_node {
  std::size_t buffer;
  axis_list axes;
};

inline int64_t extent_of(const axis_list& axes) {
  int64_t product = 1;
  for (const dense_axis& axis : axes) product *= axis.extent;
  return product;
}

inline const dense_axis* find_axis(const axis_list& axes, std::size_t label) {
  for (const dense_axis& axis : axes) {
    if (axis.label == label) return &axis;
  }
  return nullptr;
}

/// `axes` with their strides in `other`, which are 0 where it lacks them.
inline axis_list as_in(axis_list axes, const axis_list& other) {
  for (dense_axis& axis : axes) {
    const dense_axis* const found = find_axis(other, axis.label);
    axis.stride = found != nullptr ? found->stride : 0;
  }
  return axes;
}

inline axis_list joined_axes(std::initializer_list<axis_list> parts) {
  axis_list all;
  for (const axis_list& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// `axes` with row-major strides.
inline axis_list packed(axis_list axes) {
  int64_t stride = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    axis->stride = stride;
    stride *= axis->extent;
  }
  return axes;
}

/// Sorts by `key(axis)`, and keeps the order of equal ones.
template <class Key>
void sort_axes(axis_list& axes, const Key& key) {
  for (std::size_t next = 1; next < axes.size(); ++next) {
    for (std::size_t at = next; at > 0 && key(axes[at]) < key(axes[at - 1]); --at) {
      std::swap(axes[at], axes[at - 1]);
    }
  }
}

inline bool continues(const dense_axis& outer, const dense_axis& inner) {
  return outer.stride == inner.stride * inner.extent;
}

/// Whether the axes step as one does: they are then a *run*.
inline bool is_run(const axis_list& axes) {
  for (std::size_t at = 1; at < axes.size(); ++at) {
    if (!continues(axes[at - 1], axes[at])) return false;
  }
  return true;
}

inline int64_t run_stride(const axis_list& run) { return run.empty() ? 0 : run.back().stride; }

/// Whether GEMM can take these axes as rows and columns.
inline bool is_matrix(const axis_list& rows, const axis_list& columns) {
  return is_run(rows) && is_run(columns) &&
         matrix_strides{extent_of(rows), extent_of(columns), run_stride(rows), run_stride(columns)}
             .suits_blas();
}

}  // namespace weft::detail::net
