// The trace and the norms of matrices.
#pragma once

#include <weft/linalg/svd.hpp>
#include <weft/reduce/moments.hpp>

namespace weft {
namespace detail {

enum class norm_kind { frobenius, nuclear, one, two, inf };

namespace sealed {

template <norm_kind Kind>
struct norm_tag {};

}  // namespace sealed
}  // namespace detail

/// The choices of `matrix_norm`.
namespace norms {

/// The root of the sum of the squared magnitudes.
inline constexpr detail::sealed::norm_tag<detail::norm_kind::frobenius> frobenius{};
/// The sum of the singular values.
inline constexpr detail::sealed::norm_tag<detail::norm_kind::nuclear> nuclear{};
/// The largest sum of the magnitudes in a column.
inline constexpr detail::sealed::norm_tag<detail::norm_kind::one> one{};
/// The largest singular value.
inline constexpr detail::sealed::norm_tag<detail::norm_kind::two> two{};
/// The largest sum of the magnitudes in a row.
inline constexpr detail::sealed::norm_tag<detail::norm_kind::inf> inf{};

}  // namespace norms

/// The sum of the elements `(i, i + offset)` of the last two axes.
template <array_like E>
[[nodiscard]] auto trace(const E& a, detail::any_integer offset = 0) {
  detail::check_matrices("trace", a.shape());
  return weft::sum(weft::diagonal(a, offset, -2, -1), -1);
}

/// A norm over the last two axes: one of `norms`, or else Frobenius's. An empty matrix gives 0.
/// Only `norms::two` and `norms::nuclear` wait for the device.
template <array_like E, detail::norm_kind Kind = detail::norm_kind::frobenius>
[[nodiscard]] auto matrix_norm(const E& a, detail::sealed::norm_tag<Kind> /*which*/ = {}) {
  using detail::norm_kind;
  constexpr auto operation = "matrix_norm";
  detail::check_matrices(operation, a.shape());
  if constexpr (Kind == norm_kind::frobenius) {
    return weft::norm(a, {-2, -1});
  } else if constexpr (Kind == norm_kind::nuclear) {
    return weft::sum(detail::svd_of(operation, a, false).s, -1);
  } else if constexpr (Kind == norm_kind::two) {
    return detail::greatest_in_rows(operation, detail::svd_of(operation, a, false).s);
  } else {
    const auto magnitudes = weft::abs(weft::cast<detail::factor_t<E>>(a));
    return detail::greatest_in_rows(operation,
                                    weft::sum(magnitudes, Kind == norm_kind::one ? -2 : -1));
  }
}

}  // namespace weft
