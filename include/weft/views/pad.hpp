// Extending axes at both ends, lazily.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/array/derive.hpp>
#include <weft/detail/form/piece_leaves.hpp>

namespace weft {
namespace detail {

/// A container of pairs of integers, such as `std::vector<std::pair<int, int>>`.
template <class List>
concept pair_list = requires(const List& list) {
  std::size(list);
  requires std::tuple_size<std::remove_cvref_t<decltype(*std::begin(list))>>::value == 2;
};

/// `2`, `{1, 2}`, `{{1, 2}, {0, 3}}` or a container of pairs. One pair serves every axis.
class pad_widths {
 public:
  struct ends {
    constexpr ends(any_integer first, any_integer last) : before(first.value), after(last.value) {}
    int64_t before;
    int64_t after;
  };

  template <integer I>
  pad_widths(I both) : pad_widths(both, both) {}
  // Deduced, so that `{{1}, {2}}`, which in NumPy is a width for each axis, is not read as a pair.
  template <integer I, integer J>
  pad_widths(I before, J after) : before_{before}, after_{after} {}
  pad_widths(std::initializer_list<ends> axes) { read(axes); }
  template <pair_list List>
  pad_widths(const List& axes) {
    read(axes);
  }

  /// `shape` with the widths added, which are checked.
  template <int Rank>
  shape_t<Rank> around(const shape_t<Rank>& shape) const {
    if (before_.rank() != 1 && before_.rank() != shape.rank()) {
      fail<shape_error>("pad: ", before_.rank(), " pairs of widths for shape ", shape);
    }
    shape_t<Rank> padded = shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      for (const int64_t width : {before(axis), after_[pair_of(axis)]}) {
        if (width < 0) fail<value_error>("pad: the width ", width, " is negative");
        if (__builtin_add_overflow(padded[axis], width, &padded[axis])) {
          fail<shape_error>("pad: the width ", width, " gives too many elements to count");
        }
      }
    }
    checked_count("pad", padded);
    return padded;
  }

  int64_t before(int axis) const { return before_[pair_of(axis)]; }

 private:
  int pair_of(int axis) const { return before_.rank() == 1 ? 0 : axis; }

  template <class List>
  void read(const List& axes) {
    before_ = after_ = {internal_t{}, "pad", static_cast<int64_t>(std::size(axes))};
    int axis = 0;
    for (const auto& [first, last] : axes) {
      before_[axis] = any_integer(first).value;
      after_[axis++] = any_integer(last).value;
    }
  }

  shape_t<dyn> before_;
  shape_t<dyn> after_;
};

template <class Form>
auto padded_form(const Form& form, const pad_widths& widths, pad_mode mode,
                 typename Form::value_type fill) {
  // The fields stay clear of the sign, and a reflection's period fits too.
  constexpr int field_bits = 62;
  const auto shape = widths.around(form.shape);
  const auto source = detail::steer<typename Form::value_type>(form, no_axis);
  using leaf_type = padded_leaf<decltype(source.leaf), capacity<Form::static_rank>>;
  auto result = detail::form_around(leaf_type{source, fill, mode, 0, 0, {}, {}}, shape, form.gpu);
  leaf_type& leaf = item_at<0>(result.leaves);
  for (int axis = shape.rank() - 1, shift = 0; axis >= 0; --axis) {
    const int64_t extent = form.shape[axis];
    if (shape[axis] == extent) {
      follow_axis(result, axis, 1, form, axis);
      continue;
    }
    if (extent == 0 && mode != pad_mode::constant) {
      fail<value_error>("pad: only a constant can extend the empty axis ", axis, " of shape ",
                        form.shape);
    }
    const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(shape[axis] - 1)));
    if (shift + bits > field_bits)
      fail<shape_error>("pad: shape ", shape, " has too many elements");
    std::copy_n(form.strides[axis], Form::tracks, leaf.strides[leaf.count]);
    leaf.axes[leaf.count++] = {shift, (int64_t{1} << bits) - 1, widths.before(axis), extent};
    result.strides[axis][0] = int64_t{1} << shift;
    shift += bits;
  }
  return result;
}

}  // namespace detail

/// `e` with more elements before and after each axis. `widths` is one integer, `{before, after}`,
/// or such a pair for each axis, in braces or a container. Only `pad_mode::constant` uses `value`.
template <array_like E, detail::element Value = bool>
[[nodiscard]] auto pad(E&& e, const detail::pad_widths& widths, pad_mode mode = pad_mode::constant,
                       Value value = {}) {
  using type = value_t<E>;
  static_assert(detail::kind_of<Value> <= detail::kind_of<type>,
                "weft: pad's value is of a higher kind (complex, float, integer, bool) than e");
  const auto fill = detail::from_plain<type>(detail::convert_scalar<type>("pad", value));
  return detail::derive(
      [&](const auto& x) {
        return detail::padded_form(detail::access::lazy_form_of(x), widths, mode, fill);
      },
      std::forward<E>(e));
}

}  // namespace weft
