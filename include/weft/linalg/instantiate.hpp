// Compiles the host's linear algebra once, for a program whose files define WEFT_EXTERN_LINALG.
#pragma once

#include <complex>

#include <weft/kernels/host/linalg/cholesky.hpp>
#include <weft/kernels/host/linalg/eig.hpp>
#include <weft/kernels/host/linalg/eigh.hpp>
#include <weft/kernels/host/linalg/gemm.hpp>
#include <weft/kernels/host/linalg/lu.hpp>
#include <weft/kernels/host/linalg/qr.hpp>
#include <weft/kernels/host/linalg/svd.hpp>
#include <weft/kernels/host/linalg/triangular.hpp>

/// Compiles the routines for `float`, `double` or a `std::complex` of them. Write it once for each
/// type in the program, outside any namespace, with a semicolon.
#define WEFT_INSTANTIATE_LINALG(T)                                 \
  template struct weft::detail::gemm_routine<weft::host, T>;       \
  template struct weft::detail::lu_routine<weft::host, T>;         \
  template struct weft::detail::triangular_routine<weft::host, T>; \
  template struct weft::detail::cholesky_routine<weft::host, T>;   \
  template struct weft::detail::qr_routine<weft::host, T>;         \
  template struct weft::detail::svd_routine<weft::host, T>;        \
  template struct weft::detail::eigh_routine<weft::host, T>;       \
  template struct weft::detail::eig_routine<weft::host, T>
