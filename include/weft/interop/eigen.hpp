// Eigen's dense objects, both ways: `wrap` and `as_eigen`.
#pragma once

#include <concepts>
#include <type_traits>

#include <weft/array/wrap.hpp>
#include <weft/detail/simd/eigen_core.hpp>

namespace weft {
namespace detail {

/// Deduction also finds the base of a user's class that derives from a matrix.
template <class Derived>
void is_eigen_dense(const Eigen::DenseBase<Derived>&);
template <class Derived>
void may_own_elements(const Eigen::PlainObjectBase<Derived>&);
/// It holds a copy of an argument whose layout does not fit.
template <class Plain, int Options, class Stride>
void may_own_elements(const Eigen::Ref<const Plain, Options, Stride>&);

template <class M>
concept eigen_dense = requires(M& m) { detail::is_eigen_dense(m); };

template <class M>
concept eigen_owner = requires(M& m) { detail::may_own_elements(m); };

/// `Eigen::Ref` reads a stride of 0 as "the default", and would reach the wrong elements.
template <class T, int Rank>
Eigen::Index eigen_stride(const layout<T, Rank>& of, int axis) {
  if (of.strides[axis] != 0) return of.strides[axis];
  if (of.shape[axis] > 1 && element_count(of.shape) > 0) {
    fail<shape_error>("as_eigen: shape ", of.shape, " with strides ", of.strides,
                      " repeats elements, which Eigen cannot describe");
  }
  return 1;
}

}  // namespace detail

/// A view of an Eigen matrix, array, map, block or other object whose elements are in memory. Its
/// rank is 1 if the type is a vector, and otherwise 2.
template <detail::memory_space Space = host, detail::eigen_dense M>
[[nodiscard]] auto wrap(M&& m) {
  using type = std::remove_cvref_t<M>;
  static_assert(std::is_lvalue_reference_v<M> || !detail::eigen_owner<M>,
                "weft: a view of a temporary Eigen matrix would dangle; give the matrix a name");
  static_assert((type::Flags & Eigen::DirectAccessBit) != 0,
                "weft: this Eigen expression has no elements in memory; assign it to a matrix");
  if constexpr (type::IsVectorAtCompileTime != 0) {
    return weft::wrap<Space>(m.data(), {m.size()}, {m.innerStride()});
  } else {
    return weft::wrap<Space>(m.data(), {m.rows(), m.cols()}, {m.rowStride(), m.colStride()});
  }
}

/// An `Eigen::Map` of a named host array or a view: a column vector at rank 1, and a row-major
/// matrix at rank 2. That of a view has run-time strides.
template <detail::viewable E>
[[nodiscard]] auto as_eigen(E&& e) {
  constexpr int rank = static_rank_v<E>;
  static_assert(std::same_as<space_t<E>, host>, "weft: Eigen cannot reach device memory");
  static_assert(rank == 1 || rank == 2,
                "weft: Eigen needs a static rank of 1 or 2; convert to view<T, Rank> first");
  using plain = std::conditional_t<
      rank == 1, Eigen::Matrix<value_t<E>, Eigen::Dynamic, 1>,
      Eigen::Matrix<value_t<E>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
  using matrix = std::conditional_t<std::is_const_v<detail::viewed_t<E>>, const plain, plain>;
  const auto& of = detail::access::place_of(e);
  if constexpr (detail::is_array<E>) {
    return Eigen::Map<matrix>(e.data(), of.shape[0], rank == 1 ? 1 : of.shape[rank - 1]);
  } else if constexpr (rank == 1) {
    using stride = Eigen::InnerStride<>;
    return Eigen::Map<matrix, Eigen::Unaligned, stride>(e.data(), of.shape[0],
                                                        stride(detail::eigen_stride(of, 0)));
  } else {
    using strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    return Eigen::Map<matrix, Eigen::Unaligned, strides>(
        e.data(), of.shape[0], of.shape[1],
        strides(detail::eigen_stride(of, 0), detail::eigen_stride(of, 1)));
  }
}

}  // namespace weft
