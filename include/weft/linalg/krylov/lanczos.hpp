// The lowest eigenpairs of a Hermitian operator, by thick-restart Lanczos.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <weft/linalg/eigh.hpp>
#include <weft/linalg/krylov/basis.hpp>

namespace weft {

/// The options of `lanczos`.
struct lanczos_options {
  /// How many eigenpairs.
  std::int64_t count = 1;
  /// Of each residual, relative to its value, or as near to that as rounding allows. The default is
  /// the elements' precision to the power 2/3.
  std::optional<double> tolerance{};
  /// The most products with the operator.
  std::int64_t max_iterations = detail::krylov::default_max_iterations;
  /// The vectors at which the basis restarts: more than `count`. The default is `2 * count + 20`.
  std::optional<std::int64_t> basis_size{};
};

/// What `lanczos` found: `count` pairs, or fewer if it has not converged.
template <krylov_vector V>
struct lanczos_result {
  /// Rising.
  std::vector<double> values;
  /// Orthonormal.
  std::vector<V> vectors;
  bool converged;
  std::int64_t iterations;
  /// For each pair, an estimate of `norm(A v - value * v)` that includes rounding.
  std::vector<double> residuals;
};

namespace detail::krylov {

template <class V, class Apply>
lanczos_result<V> thick_restart_lanczos(Apply& apply, basis<V>& space, std::size_t count,
                                        double tolerance, int64_t max_iterations,
                                        std::size_t basis_size) {
  // The projected problem is solved at every step up to this size, and ever more seldom beyond.
  constexpr std::size_t cheap_size = 32;
  // The lower triangle of the operator in the basis. It is real, as the couplings are norms.
  auto projected = weft::zeros<double>({basis_size, basis_size});
  lanczos_result<V> result{{}, {}, false, 0, {}};
  double operator_norm = 0;
  // How far the products have strayed from that matrix: rounding, if the operator is Hermitian.
  double defect = 0;
  for (double restarts = 0;;) {
    const double coupling = space.extend(apply, against::last_two_then_all);
    const std::size_t size = space.size();
    const std::size_t last = size - 1;
    projected(last, last) = std::real(space.column()[last]);
    double strayed = 0;
    for (std::size_t i = 0; i < size; ++i) {
      strayed = std::hypot(strayed, std::abs(space.column()[i] - projected(last, i)));
    }
    defect = std::max(defect, strayed);

    const bool must_end = ++result.iterations == max_iterations || coupling == 0;
    if (!must_end && size < basis_size) {
      projected(size, last) = coupling;
      if (size < count || size % (1 + size / cheap_size) != 0) continue;
    }
    const auto ritz = weft::eigh(projected(slice(size), slice(size)));
    operator_norm = std::max({operator_norm, -ritz.values(0), ritz.values(last)});
    const double precision = epsilon<V> * operator_norm;
    const double rounding =
        std::hypot(noise_roundings * std::max(defect, precision), std::sqrt(restarts) * precision);

    const std::size_t found = std::min(count, size);
    const auto outside = [&](std::size_t j) { return coupling * ritz.vectors(last, j); };
    double worst = 0;
    bool is_near = found == count;
    for (std::size_t j = 0; j < found; ++j) {
      worst = std::max(worst, std::abs(outside(j)));
      is_near = is_near &&
                std::abs(outside(j)) <= std::max(tolerance * std::abs(ritz.values(j)), rounding);
    }
    result.converged = is_near && std::hypot(worst, rounding) <= tolerance * operator_norm;
    if (result.converged || must_end || worst <= precision) {
      space.recombine(found, ritz.vectors);
      for (std::size_t j = 0; j < found; ++j) {
        result.values.push_back(ritz.values(j));
        result.vectors.push_back(std::move(space[j]));
        result.residuals.push_back(std::hypot(outside(j), rounding));
      }
      return result;
    }

    if (size == basis_size) {
      // The pairs just above the wanted ones widen the gap that sets the rate.
      const std::size_t kept = count + (size - count) / 3;
      space.recombine(kept, ritz.vectors);
      space.keep(kept);
      projected = 0;
      for (std::size_t j = 0; j < kept; ++j) {
        projected(j, j) = ritz.values(j);
        projected(kept, j) = outside(j);
      }
      ++restarts;
    }
  }
}

}  // namespace detail::krylov

/// The lowest eigenpairs that `start` has a share of, for a Hermitian operator given as
/// `y = apply(x)` or `apply(x, y)`. `start` is an expression or a `krylov_vector`.
template <class Start, krylov_vector V = detail::krylov::vector_t<Start>,
          detail::krylov::operator_on<V> Apply>
[[nodiscard]] lanczos_result<V> lanczos(Apply&& apply, Start&& start,
                                        const lanczos_options& options = {}) {
  namespace krylov = detail::krylov;
  constexpr auto name = "lanczos";
  const double tolerance = krylov::checked_tolerance<V>(name, options.tolerance, 2.0 / 3);
  // More than any memory holds, and safe to double.
  const std::int64_t count = std::min(options.count, std::int64_t{1} << 60);
  const std::int64_t basis_size =
      options.basis_size.value_or(2 * std::max<std::int64_t>(count, 0) + 20);
  krylov::check_at_least(name, "count", count, 1);
  krylov::check_at_least(name, "max_iterations", options.max_iterations, 1);
  krylov::check_at_least(name, "basis_size", basis_size, count + 1);
  krylov::basis<V> space(name, V(std::forward<Start>(start)));
  if (krylov::normalise(name, "the start", space[0]) == 0) {
    detail::fail<value_error>("lanczos: the start is zero");
  }
  return krylov::thick_restart_lanczos(
      apply, space, static_cast<std::size_t>(count), tolerance, options.max_iterations,
      static_cast<std::size_t>(std::min(basis_size, options.max_iterations)));
}

}  // namespace weft
