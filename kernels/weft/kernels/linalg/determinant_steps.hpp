// Determinants from LU factors, as steps for `each_position`.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <weft/kernels/linalg/checks.hpp>

namespace weft::detail {

/// Notes each pivot with the sign of its swap.
template <class T>
struct signed_pivot_step {
  matrices<T> lu;
  const int64_t* swaps;
  T* pivots;

  WEFT_HD void operator()(int64_t at) const {
    const int64_t n = lu.rows;
    const int64_t k = at % n;
    const real_t<T> sign = swaps[at] == k + 1 ? 1 : -1;
    detail::store_plain(pivots + at,
                        math::multiply(detail::load_plain(lu.data + at * n + k), sign));
  }
};

/// Multiplies a matrix's pivots, with the exponent kept apart. It writes the product, or its sign
/// and the logarithm of its magnitude if there is a place for that.
template <class T>
struct determinant_step {
  const T* pivots;
  int64_t order;
  T* values;
  real_t<T>* logarithms;
  flaw_word flaws;

  using wide = std::conditional_t<complex_number<T>, plain_complex<double>, double>;

  /// `z` near 1, and the rest of it in `exponent`.
  WEFT_HD static wide reduced(wide z, int64_t& exponent) {
    int own = 0;
    std::frexp(detail::pivot_size(&z), &own);
    exponent += own - 1;
    return detail::times_power_of_two(z, 1 - own);
  }

  WEFT_HD void operator()(int64_t index) const {
    auto product = convert<wide>(1.0);
    int64_t exponent = 0;
    for (int64_t at = index * order; at < (index + 1) * order; ++at) {
      const auto size = detail::pivot_size(pivots + at);
      if (!math::is_finite(size) || size == 0) {
        if (!math::is_finite(size)) flaws.report(flaw::out_of_range, at);
        product = wide{};
        break;
      }
      product =
          reduced(math::multiply(product,
                                 reduced(convert<wide>(detail::load_plain(pivots + at)), exponent)),
                  exponent);
    }
    if (logarithms == nullptr) {
      constexpr int64_t most = 4096;  // Past the range of any type.
      product =
          detail::times_power_of_two(product, static_cast<int>(exponent > most    ? most
                                                               : exponent < -most ? -most
                                                                                  : exponent));
    } else {
      constexpr double log_of_two = 0.6931471805599453;
      const double length = detail::modulus_at(&product);
      logarithms[index] =
          static_cast<real_t<T>>(std::log(length) + static_cast<double>(exponent) * log_of_two);
      if (length > 0) {
        if constexpr (complex_number<T>) {
          product = {product.re / length, product.im / length};
        } else {
          product /= length;
        }
      }
    }
    detail::store_plain(values + index, convert<plain_t<T>>(product));
  }
};

}  // namespace weft::detail
