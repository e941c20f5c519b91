// Least squares and the pseudo-inverse, from the singular value decomposition.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include <weft/linalg/matmul.hpp>
#include <weft/linalg/svd.hpp>

namespace weft {
namespace detail {

template <array_like E>
auto adjoint_of(const E& e) {
  return weft::conj(weft::matrix_transpose(e));
}

/// Factors for which the pseudo-inverse is the adjoint of `u vh`.
template <class T, class Space, array_like E>
auto pseudo_inverse_factors(const char* operation, const E& a, int gpu,
                            std::optional<double> rcond) {
  using real = real_t<T>;
  if (rcond && !(*rcond >= 0))
    fail<value_error>(operation, ": rcond ", *rcond, " is not 0 or more");
  auto [factors, scales] = detail::scaled_svd<T, Space>(operation, a, gpu, true);
  const double noise = double{std::numeric_limits<real>::epsilon()} *
                       static_cast<double>(std::max(a.shape(-2), a.shape(-1)));
  const launch_scope<Space> scope(detail::gpu_of(factors.vh));
  each_position<Space>::run(
      factors.vh.size() * parts_in<T>,
      divide_rows_step<real>{detail::parts_at(factors.vh.data()), factors.s.data(),
                             factors.s.shape(-1), a.shape(-1) * parts_in<T>,
                             rcond.value_or(noise)});
  scales.restore_inverse_factor(factors.u);
  scales.restore_inverse_factor(factors.vh);
  return std::move(factors);
}

inline void check_right_side(const char* operation, const shape_t<dyn>& a, const shape_t<dyn>& b) {
  bool fits = b.rank() > 0 && extent_from_end(b, std::min(b.rank(), 2)) == extent_from_end(a, 2);
  for (int back = 3; back <= std::min(a.rank(), b.rank()); ++back) {
    const int64_t ours = extent_from_end(a, back);
    const int64_t theirs = extent_from_end(b, back);
    fits = fits && (ours == theirs || ours == 1 || theirs == 1);
  }
  if (!fits) fail<shape_error>(operation, ": a right side of shape ", b, " does not fit shape ", a);
}

}  // namespace detail

/// The shortest `x` that minimises the length of `a x - b`. `b` is a vector at rank 1, and
/// otherwise matrices whose batch axes broadcast with those of `a`. Singular values up to `rcond`
/// times the largest count as 0; the default is epsilon times the larger extent. It waits for the
/// device.
template <array_like A, array_like B>
[[nodiscard]] auto lstsq(const A& a, const B& b, std::optional<double> rcond = {}) {
  using type = detail::factor_t<A, B>;
  using space = detail::settled_space_t<
      detail::common_space_t<detail::operand_space_t<A>, detail::operand_space_t<B>>>;
  static_assert(static_rank_v<B> != 0, "weft: a right side needs at least one axis");
  constexpr auto operation = "lstsq";
  detail::check_matrices(operation, a.shape());
  detail::check_right_side(operation, a.shape(), b.shape());
  const int gpu = detail::common_gpu(operation, detail::gpu_of(a), detail::gpu_of(b));
  const auto factors = detail::pseudo_inverse_factors<type, space>(operation, a, gpu, rcond);

  // A vector goes through the products as a column.
  using matrices = view<type, dyn, space>;
  const auto as_matrices = [&](auto& all) {
    return b.rank() == 1 ? matrices(weft::expand_dims(matrices(all), -1)) : matrices(all);
  };
  auto sides = detail::copy_to_decompose<type, space>(operation, b, gpu);
  const matrices columns = as_matrices(sides);
  if (sides.size() > 0) {
    detail::finite_sizes<space>(operation, columns.shape(), detail::transposes_in(columns),
                                detail::gpu_of(sides), true);
  }
  const auto along = weft::matmul(detail::adjoint_of(factors.u), columns);
  constexpr int rank = static_rank_v<B> == 1
                           ? detail::changed_rank<static_rank_v<A>, -1>
                           : detail::common_rank<static_rank_v<A>, static_rank_v<B>>;
  const shape_t<dyn> shape = b.rank() == 1
                                 ? detail::batch_with(along.shape(), a.shape(-1))
                                 : detail::batch_with(along.shape(), a.shape(-1), b.shape(-1));
  auto x = detail::make_empty<type, space>(operation, shape_t<rank>(shape), gpu);
  weft::matmul(detail::adjoint_of(factors.vh), along, weft::into(as_matrices(x)));
  return x;
}

/// The pseudo-inverse of each matrix. Singular values up to `rcond` times the largest count as 0.
/// The default is NumPy's 1e-15 in double precision, and that of `lstsq` in single, whose rounding
/// errors lie above it. It waits for the device.
template <array_like E>
[[nodiscard]] auto pinv(const E& a, std::optional<double> rcond = {}) {
  using type = detail::factor_t<E>;
  constexpr double numpy_rcond = 1e-15;
  if (!rcond && std::same_as<detail::real_t<type>, double>) rcond = numpy_rcond;
  const auto factors =
      detail::pseudo_inverse_factors<type, space_t<E>>("pinv", a, detail::gpu_of(a), rcond);
  return weft::matmul(detail::adjoint_of(factors.vh), detail::adjoint_of(factors.u));
}

}  // namespace weft
