// The Cholesky decomposition.
#pragma once

#include <cstdint>

#include <weft/kernels/host/linalg/cholesky.hpp>
#include <weft/kernels/linalg/cholesky_steps.hpp>
#include <weft/linalg/findings.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/linalg/cholesky.cuh>
#endif

namespace weft {

/// The lower triangular `l` for which `a = l l^H`, where `a` is Hermitian and positive definite.
/// Only its lower triangle is read. The imaginary part of the diagonal need only be finite. It
/// waits for the device.
template <array_like E>
[[nodiscard]] auto cholesky(const E& a) {
  using type = detail::factor_t<E>;
  using space = space_t<E>;
  constexpr auto operation = "cholesky";
  detail::check_square(operation, a.shape());
  const detail::findings<type, space> call(operation, a.shape(), detail::gpu_of(a));
  auto l = detail::working_copy<type, space>(operation, a, call.gpu());
  if (l.size() == 0) return l;
  const auto all = detail::transposes_in(l);
  const std::int64_t n = all.rows;
  const detail::triangles<type> lower{.stored = {all.data, all.count, n, n},
                                      .is_lower = true,
                                      .has_unit_diagonal = false,
                                      .is_row_major = true};
  detail::each_run<space>(all.count * n, n,
                          detail::check_triangle_step<type>{lower, false, call.flaws()});
  detail::cholesky_routine<space, type>::run(operation, all);
  detail::each_run<space>(all.count * n, n, detail::finish_cholesky_step<type>{all, call.flaws()});
  call.settle();
  return l;
}

}  // namespace weft
