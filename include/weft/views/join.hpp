// Joining operands along an axis that they have, or along a new one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/array/create.hpp>
#include <weft/detail/form/combine.hpp>
#include <weft/detail/form/piece_leaves.hpp>

namespace weft {
namespace detail {

/// How `concatenate` lays its parts end to end.
struct along_old_axis {
  static constexpr const char* name = "concatenate";
  static constexpr int added_axes = 0;
};

/// How `stack` does: each part first gains an axis of one element.
struct along_new_axis {
  static constexpr const char* name = "stack";
  static constexpr int added_axes = 1;
};

/// The shape of parts joined along an axis, which grows as each is checked against the first.
template <class How, int Rank>
class joined_shape {
 public:
  joined_shape(const shape_t<Rank>& first, any_integer axis)
      : first_(first),
        shape_(internal_t{}, How::name, first.rank() + How::added_axes),
        axis_(checked_axis(How::name, axis, shape_.rank())) {
    for (int a = 0; a < shape_.rank(); ++a) shape_[a] = a == axis_ ? 0 : first[part_axis(a)];
  }

  /// Adds a part, and returns the extent so far.
  int64_t add(const shape_t<Rank>& part) {
    bool fits = part.rank() == first_.rank();
    for (int a = 0; fits && a < shape_.rank(); ++a) {
      fits = a == axis_ || part[part_axis(a)] == shape_[a];
    }
    if (!fits) {
      fail<shape_error>(How::name, ": shapes ", first_, " and ", part, " do not join on axis ",
                        axis_);
    }
    if (__builtin_add_overflow(shape_[axis_], How::added_axes > 0 ? 1 : part[axis_],
                               &shape_[axis_])) {
      fail<shape_error>(How::name, ": shape ", part, " gives too many elements to count");
    }
    checked_count(How::name, shape_);
    return shape_[axis_];
  }

  const auto& shape() const { return shape_; }
  int axis() const { return axis_; }

  /// The axis of the parts that becomes `axis` of the result, or `no_axis`.
  int part_axis(int axis) const {
    return How::added_axes == 0 || axis < axis_ ? axis : axis == axis_ ? no_axis : axis - 1;
  }

 private:
  shape_t<Rank> first_;
  shape_t<changed_rank<Rank, How::added_axes>> shape_;
  int axis_;
};

template <class How, int... Ranks>
constexpr int rank_to_join() {
  constexpr int highest_rank = std::max({Ranks...});
  static_assert((ranks_agree<Ranks, highest_rank> && ...),
                "weft: the operands to join differ in rank");
  static_assert(How::added_axes > 0 || highest_rank != 0,
                "weft: operands of rank 0 have no axis to concatenate; use stack");
  return common_rank(Ranks...);
}

template <class How, std::size_t... Is, class... Forms>
auto joined_form(any_integer axis, std::index_sequence<Is...>, const Forms&... forms) {
  using value_type = type_promote_t<typename Forms::value_type...>;
  joined_shape<How, detail::rank_to_join<How, Forms::static_rank...>()> whole(
      std::get<0>(std::tie(forms...)).shape, axis);
  const int64_t ends[] = {whole.add(forms.shape)...};
  int gpu = no_gpu;
  ((gpu = common_gpu(How::name, gpu, forms.gpu)), ...);
  using leaf_type =
      joined_leaf<value_type, tuple<decltype(detail::as_one_leaf<value_type>(forms))...>>;
  auto result = detail::form_around(
      leaf_type{{{detail::steer<value_type>(forms, whole.part_axis(whole.axis()))}...},
                {0, ends[Is]...}},
      whole.shape(), gpu);
  for (int a = 0; a < result.shape.rank(); ++a) {
    if (a == whole.axis()) {
      result.strides[a][0] = 1;
    } else {
      (follow_axis(result, a, leaf_type::template track_of<Is>, forms, whole.part_axis(a)), ...);
    }
  }
  return result;
}

template <class How, class... Es>
auto join_lazily(any_integer axis, Es&&... parts) {
  return detail::derive(
      [&](const auto&... xs) {
        return detail::joined_form<How>(axis, std::index_sequence_for<Es...>{},
                                        access::lazy_form_of(xs)...);
      },
      std::forward<Es>(parts)...);
}

/// Two or more operands, and then perhaps an axis.
template <class... Xs>
concept parts_then_axis =
    (0 + ... + int{array_like<Xs>}) >= 2 &&
    (0U + ... + unsigned{array_like<Xs>}) +
            unsigned{integer<
                std::remove_cvref_t<std::tuple_element_t<sizeof...(Xs) - 1, std::tuple<Xs...>>>>} ==
        sizeof...(Xs);

template <class How, class... Xs>
auto join_arguments(Xs&&... xs) {
  if constexpr ((array_like<Xs> && ...)) {
    return detail::join_lazily<How>(0, std::forward<Xs>(xs)...);
  } else {
    auto all = std::forward_as_tuple(std::forward<Xs>(xs)...);
    return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      return detail::join_lazily<How>(
          std::get<sizeof...(Is)>(all),
          std::forward<std::tuple_element_t<Is, decltype(all)>>(std::get<Is>(all))...);
    }(std::make_index_sequence<sizeof...(Xs) - 1>{});
  }
}

template <class How, class E, std::size_t... Is>
auto join_braced(E* parts, any_integer axis, std::index_sequence<Is...>) {
  return detail::join_lazily<How>(axis, std::move(parts[Is])...);
}

/// A container or a span of arrays, views or expressions.
template <class Range>
concept range_of_parts = requires(const Range& parts) {
  { std::begin(parts) } -> std::forward_iterator;
  { *std::begin(parts) } -> array_like;
};

template <class How, class Range>
auto join_at_once(const Range& parts, any_integer axis) {
  using part_type = decltype(*std::begin(parts));
  if (std::begin(parts) == std::end(parts)) fail<value_error>(How::name, ": there are no operands");
  joined_shape<How, detail::rank_to_join<How, static_rank_v<part_type>>()> whole(
      (*std::begin(parts)).shape(), axis);
  int gpu = no_gpu;
  for (const auto& part : parts) {
    whole.add(part.shape());
    gpu = common_gpu(How::name, gpu, detail::gpu_of(part));
  }
  auto result = make_empty<value_t<part_type>, space_t<part_type>>(How::name, whole.shape(), gpu);
  if (result.size() == 0) return result;
  const auto& all = access::layout_of(result);
  layout<value_t<part_type>, static_rank_v<part_type>> place{all.data, {}, {}, all.gpu};
  for (const auto& part : parts) {
    place.shape = place.strides = part.shape();
    for (int a = 0; a < all.shape.rank(); ++a) {
      if (whole.part_axis(a) != no_axis) place.strides[whole.part_axis(a)] = all.strides[a];
    }
    detail::write_operand<space_t<part_type>>(How::name, place, part);
    place.data += (How::added_axes > 0 ? 1 : place.shape[whole.axis()]) * all.strides[whole.axis()];
  }
  return result;
}

}  // namespace detail

/// The operands end to end along an axis, lazily, in their promoted type: `concatenate(a, b)`, or
/// with the axis last, `concatenate(a, b, c, -1)`. It defaults to 0.
template <class... Xs>
  requires detail::parts_then_axis<Xs...>
[[nodiscard]] auto concatenate(Xs&&... xs) {
  return detail::join_arguments<detail::along_old_axis>(std::forward<Xs>(xs)...);
}

/// The same for operands of one type. The braces copy an array, and the result owns the copy.
template <array_like E, std::size_t N>
[[nodiscard]] auto concatenate(E (&&parts)[N], detail::any_integer axis = 0) {
  return detail::join_braced<detail::along_old_axis>(parts, axis, std::make_index_sequence<N>{});
}

/// The same for a range such as a `std::vector`, at once, as a new array.
template <detail::range_of_parts Range>
[[nodiscard]] auto concatenate(const Range& parts, detail::any_integer axis = 0) {
  return detail::join_at_once<detail::along_old_axis>(parts, axis);
}

/// Operands of one shape along a new axis, lazily, in their promoted type: `stack(a, b)`, or with
/// the axis last, `stack(a, b, c, -1)`. It defaults to 0.
template <class... Xs>
  requires detail::parts_then_axis<Xs...>
[[nodiscard]] auto stack(Xs&&... xs) {
  return detail::join_arguments<detail::along_new_axis>(std::forward<Xs>(xs)...);
}

/// The same for operands of one type. The braces copy an array, and the result owns the copy.
template <array_like E, std::size_t N>
[[nodiscard]] auto stack(E (&&parts)[N], detail::any_integer axis = 0) {
  return detail::join_braced<detail::along_new_axis>(parts, axis, std::make_index_sequence<N>{});
}

/// The same for a range such as a `std::vector`, at once, as a new array.
template <detail::range_of_parts Range>
[[nodiscard]] auto stack(const Range& parts, detail::any_integer axis = 0) {
  return detail::join_at_once<detail::along_new_axis>(parts, axis);
}

}  // namespace weft
