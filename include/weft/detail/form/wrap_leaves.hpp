// Rearrangements that strides cannot express. They commute with the functor, so each wraps the
// leaves and keeps the functor as it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/leaves.hpp>
#include <weft/detail/form/normal_form.hpp>

namespace weft::detail {

/// The values that `track` takes in `form`. Where it is a memory leaf's, they bound what is read.
template <class Form>
reach track_reach(const Form& form, int track) {
  reach offsets;
  for (int axis = 0; axis < form.shape.rank(); ++axis) {
    offsets.extend(form.shape[axis], form.strides[axis][track]);
  }
  return offsets;
}

template <class Leaf, class Form>
rolled_leaf<Leaf> roll_leaf(const Leaf& leaf, const Form& form, int first, int axis,
                            int64_t shift) {
  rolled_leaf<Leaf> result{leaf, track_reach(form, first), shift, {}, {}};
  for (int track = 0; track < Leaf::tracks; ++track) {
    const int64_t stride = form.strides[axis][first + track];
    result.before[track] = (form.shape[axis] - shift) * stride;
    result.after[track] = -shift * stride;
  }
  return result;
}

/// `form` rotated by `shift`, which is from 0 to the extent of `axis`.
template <class Node, std::size_t... Is, class... Leaves, int Rank>
auto rolled_form(const normal_form<Node, slots<std::index_sequence<Is...>, Leaves...>, Rank>& form,
                 int axis, int64_t shift) {
  normal_form<Node, tuple<rolled_leaf<Leaves>...>, Rank> result(
      form.node,
      {{roll_leaf(item_at<Is>(form.leaves), form, start_of<Is, Leaves::tracks...>, axis,
                  shift)}...},
      form.shape, form.gpu);
  int from = 0;
  int to = 0;
  for (const int tracks : {Leaves::tracks...}) {
    result.strides[axis][to++] = 1;
    for (int track = 0; track < tracks; ++track, ++from, ++to) {
      for (int a = 0; a < form.shape.rank(); ++a) result.strides[a][to] = form.strides[a][from];
    }
  }
  return result;
}

template <class Leaf, class Form, int Rank>
auto remap_leaf(const Leaf& leaf, const Form& form, int first, const shape_t<Rank>& divisors) {
  remapped_leaf<Leaf, capacity<Rank>> result{leaf, track_reach(form, first), 0, 0, {}, {}};
  for (int axis = form.shape.rank() - 1; axis >= 0; --axis) {
    const int64_t* strides = form.strides[axis] + first;
    const int last = result.count - 1;
    bool matters = false;
    bool continues =
        last >= 0 && divisors[axis] == result.digits[last].divisor * result.digits[last].extent;
    for (int track = 0; track < Leaf::tracks; ++track) {
      matters = matters || strides[track] != 0;
      continues =
          continues && strides[track] == result.strides[last][track] * result.digits[last].extent;
    }
    if (!matters || form.shape[axis] <= 1) continue;
    if (continues) {
      result.digits[last].extent *= form.shape[axis];
    } else {
      result.digits[result.count] = {divisors[axis], form.shape[axis]};
      std::copy_n(strides, Leaf::tracks, result.strides[result.count++]);
    }
  }
  return result;
}

/// `form` under a new `shape`: the index on its old axis `a` is the row-major position in `shape`,
/// divided by `divisors[a]`, modulo that axis's extent.
template <class Node, std::size_t... Is, class... Leaves, int From, int To>
auto remapped_form(
    const normal_form<Node, slots<std::index_sequence<Is...>, Leaves...>, From>& form,
    const shape_t<From>& divisors, const shape_t<To>& shape) {
  normal_form<Node, tuple<remapped_leaf<Leaves, capacity<From>>...>, To> result(
      form.node,
      {{remap_leaf(item_at<Is>(form.leaves), form, start_of<Is, Leaves::tracks...>, divisors)}...},
      shape, form.gpu);
  const shape_t<To> strides = row_major_strides(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    for (int64_t& stride : result.strides[axis]) stride = strides[axis];
  }
  return result;
}

}  // namespace weft::detail
