// Shapes: a fixed-size list of extents, at a static or a run-time rank.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <ostream>
#include <utility>

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/error.hpp>
#include <weft/core/tuple.hpp>

namespace weft {

/// The rank of an array whose number of axes is known only at run time.
inline constexpr int dyn = -1;

/// The most axes that an array can have.
inline constexpr int max_rank = 32;

namespace detail {

using std::int64_t;

/// The most axes that an array of this static rank can have.
template <int Rank>
inline constexpr int capacity = Rank == dyn ? max_rank : Rank;

/// Operands of these static ranks may have the same rank.
template <int A, int B>
inline constexpr bool ranks_agree = A == B || A == dyn || B == dyn;

/// `Rank + Change`, where `dyn` stays `dyn`.
template <int Rank, int Change>
inline constexpr int changed_rank = Rank == dyn ? dyn : Rank + Change;

/// An extent, index or axis, from an integer of any type.
struct any_integer {
  int64_t value;

  template <integer I>
  constexpr any_integer(I from) : value(static_cast<int64_t>(from)) {
    if (!std::in_range<int64_t>(from)) {
      fail<value_error>("the extent or index ", from, " does not fit int64");
    }
  }
};

/// A container of integers, such as `std::vector<int>` or a shape.
template <class List>
concept integer_list = requires(const List& list) {
  std::size(list);
  requires integer<std::remove_cvref_t<decltype(*std::begin(list))>>;
};

}  // namespace detail

/// One signed 64-bit number for each axis: extents, or strides.
template <int Rank = dyn>
class shape_t {
  static_assert(Rank >= dyn && Rank <= max_rank, "weft: a rank is dyn, or from 0 to 32");

 public:
  using value_type = std::int64_t;
  static constexpr int static_rank = Rank;

  /// Zeros at a static rank; no axes at `dyn`.
  constexpr shape_t() : values_{} {}

  constexpr shape_t(std::initializer_list<detail::any_integer> values) : values_{} { read(values); }

  template <detail::integer_list List>
  constexpr explicit shape_t(const List& values) : values_{} {
    read(values);
  }

  /// Between a static and a run-time rank, checked.
  template <int Other>
    requires(Other != Rank && (Other == dyn || Rank == dyn))
  constexpr shape_t(const shape_t<Other>& other) : values_{} {
    read(other);
  }

  /// Zeros on `rank` axes.
  constexpr shape_t(detail::internal_t, const char* operation, std::int64_t rank) : values_{} {
    set_rank(operation, rank);
  }

  /// `rank` axes for the caller to set. At `dyn`, clearing or copying all 32 takes longer than the
  /// rest of a small assignment.
  WEFT_INLINE shape_t(detail::internal_t, int rank) : rank_(rank) {
    if constexpr (Rank == 0) values_[0] = 0;
  }

  WEFT_HD constexpr int rank() const { return Rank == dyn ? rank_ : Rank; }
  WEFT_HD constexpr std::size_t size() const { return static_cast<std::size_t>(rank()); }

  template <std::integral I>
  WEFT_HD constexpr std::int64_t operator[](I axis) const {
    return values_[axis];
  }
  template <std::integral I>
  WEFT_HD constexpr std::int64_t& operator[](I axis) {
    return values_[axis];
  }

  WEFT_HD constexpr const std::int64_t* data() const { return values_; }
  WEFT_HD constexpr const std::int64_t* begin() const { return values_; }
  WEFT_HD constexpr const std::int64_t* end() const { return values_ + rank(); }

  /// For `auto [rows, columns] = a.shape()`.
  template <std::size_t I>
  constexpr std::int64_t get() const {
    return values_[I];
  }

  template <detail::integer_list List>
  constexpr bool operator==(const List& other) const {
    if (std::size(other) != size()) return false;
    const std::int64_t* mine = values_;
    for (const auto value : other) {
      if (!std::cmp_equal(*mine++, value)) return false;
    }
    return true;
  }

  /// Prints as NumPy does: `(3, 4)`, `(3,)`, `()`.
  friend std::ostream& operator<<(std::ostream& out, const shape_t& shape) {
    out << '(';
    for (int axis = 0; axis < shape.rank(); ++axis) out << (axis > 0 ? ", " : "") << shape[axis];
    return out << (shape.rank() == 1 ? ",)" : ")");
  }

 private:
  constexpr void set_rank(const char* operation, std::int64_t rank) {
    if (Rank != dyn && rank != Rank) {
      detail::fail<shape_error>(operation, ": rank ", rank, " where rank ", Rank, " is needed");
    }
    if (rank > max_rank) {
      detail::fail<shape_error>(operation, ": rank ", rank, " is over the limit of ", max_rank);
    }
    rank_ = static_cast<int>(rank);
  }

  template <class List>
  constexpr void read(const List& values) {
    set_rank("shape", static_cast<std::int64_t>(std::size(values)));
    auto next = std::begin(values);
    for (int axis = 0; axis < rank(); ++axis) values_[axis] = detail::any_integer(*next++).value;
  }

  std::int64_t values_[detail::room_for(detail::capacity<Rank>)];
  int rank_ = Rank == dyn ? 0 : Rank;
};

namespace detail {

/// The parameter type that takes `{2, 3}` and deduces its length.
template <std::size_t N>
using braced = any_integer[N];

/// A shape or a list of axes that is not written in braces: a container, or one integer.
template <class List>
concept shape_like = integer_list<List> || integer<List>;

template <std::size_t N>
constexpr shape_t<static_cast<int>(N)> to_shape(const braced<N>& values) {
  shape_t<static_cast<int>(N)> shape;
  for (std::size_t axis = 0; axis < N; ++axis) shape[axis] = values[axis].value;
  return shape;
}

template <int Rank>
constexpr shape_t<Rank> to_shape(const shape_t<Rank>& shape) {
  return shape;
}

template <integer_list List>
constexpr shape_t<dyn> to_shape(const List& values) {
  return shape_t<dyn>(values);
}

template <integer I>
constexpr shape_t<1> to_shape(I value) {
  return {value};
}

/// The number of elements of a shape that `checked_count` has passed.
template <int Rank>
WEFT_HD constexpr int64_t element_count(const shape_t<Rank>& shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) count *= shape[axis];
  return count;
}

/// The number of elements. As in NumPy, the extents other than 0 must have a product that fits,
/// so that every stride does.
template <int Rank>
constexpr int64_t checked_count(const char* operation, const shape_t<Rank>& shape) {
  int64_t product = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) fail<shape_error>(operation, ": shape ", shape, " has a negative extent");
    if (__builtin_mul_overflow(product, std::max<int64_t>(extent, 1), &product)) {
      fail<shape_error>(operation, ": shape ", shape, " has too many elements to count");
    }
  }
  return element_count(shape);
}

template <int Rank>
constexpr shape_t<Rank> row_major_strides(const shape_t<Rank>& shape) {
  shape_t<Rank> strides = shape;
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

/// `axis` counted from the front.
constexpr int checked_axis(const char* operation, any_integer axis, int rank) {
  if (axis.value < -rank || axis.value >= rank) {
    fail<index_error>(operation, ": axis ", axis.value, " is out of range for rank ", rank);
  }
  return static_cast<int>(axis.value < 0 ? axis.value + rank : axis.value);
}

}  // namespace detail
}  // namespace weft

template <int Rank>
  requires(Rank != weft::dyn)
struct std::tuple_size<weft::shape_t<Rank>>
    : std::integral_constant<std::size_t, static_cast<std::size_t>(Rank)> {};

template <std::size_t I, int Rank>
struct std::tuple_element<I, weft::shape_t<Rank>> {
  using type = std::int64_t;
};
