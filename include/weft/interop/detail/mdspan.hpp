// Conversions between views and any library's mdspan.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/array/wrap.hpp>

namespace weft::detail {

/// `Plain` is the library's default accessor for the elements.
template <class Space, class Plain, class Mdspan>
auto wrap_mdspan(const Mdspan& from) {
  static_assert(std::same_as<typename Mdspan::accessor_type, Plain>,
                "weft: only an mdspan with the default accessor can be viewed");
  static_assert(Mdspan::is_always_strided(),
                "weft: only an mdspan with a strided layout can be viewed");
  constexpr std::size_t rank = Mdspan::rank();
  shape_t<static_cast<int>(rank)> shape;
  shape_t<static_cast<int>(rank)> strides;
  if constexpr (rank > 0) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      shape[axis] = any_integer(from.extent(axis)).value;
      strides[axis] = any_integer(from.stride(axis)).value;
    }
  }
  // A user's layout need not start at offset 0.
  const std::array<typename Mdspan::index_type, rank> origin{};
  auto* const data = from.data_handle();
  return weft::wrap<Space>(from.empty() ? data : data + std::apply(from.mapping(), origin), shape,
                           strides);
}

/// Strides for `layout_stride`, which asks that each be positive, and at least the next smaller one
/// times its extent. Those that reach no second element are free, and are chosen to comply.
template <class T, int Rank>
shape_t<Rank> nested_strides(const char* operation, const layout<T, Rank>& of) {
  if (element_count(of.shape) == 0) return row_major_strides(of.shape);
  std::array<int, static_cast<std::size_t>(Rank)> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  const auto place = [&](int axis) { return std::pair(of.shape[axis] == 1, of.strides[axis]); };
  std::sort(axes.begin(), axes.end(), [&](int a, int b) { return place(a) < place(b); });
  shape_t<Rank> strides = of.strides;
  int64_t least = 1;
  for (const int axis : axes) {
    if (of.shape[axis] == 1) strides[axis] = least;
    if (strides[axis] < least) {
      fail<shape_error>(operation, ": an mdspan cannot hold shape ", of.shape, " with strides ",
                        of.strides, ", where axis ", axis, " needs a stride of at least ", least);
    }
    least = strides[axis] * of.shape[axis];
  }
  return strides;
}

/// `Library` names an implementation's `row_major` and `strided` mdspans, and its `list`.
template <class Library, class T, class E>
auto make_mdspan(const char* operation, const E& e) {
  static_assert(static_rank_v<E> != dyn,
                "weft: an mdspan needs a static rank; convert to view<T, Rank, Space> first");
  constexpr auto rank = static_cast<std::size_t>(std::max(static_rank_v<E>, 0));
  using list = typename Library::template list<rank>;
  const auto listed = [](const auto& values) {
    list result{};
    std::copy(values.begin(), values.end(), result.begin());
    return result;
  };
  const auto& of = access::place_of(e);
  T* const data =
      reinterpret_cast<T*>(access::lend_data(e, std::is_const_v<T> ? use::read : use::write));
  if constexpr (is_array<E>) {
    return typename Library::template row_major<T, rank>(data, listed(of.shape));
  } else {
    using result = typename Library::template strided<T, rank>;
    const typename result::extents_type extents(listed(of.shape));
    const auto strides = listed(detail::nested_strides(operation, of));
    return result(data, typename result::mapping_type(extents, strides));
  }
}

}  // namespace weft::detail
