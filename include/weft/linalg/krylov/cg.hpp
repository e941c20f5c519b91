// Conjugate gradients.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include <weft/linalg/krylov/arguments.hpp>
#include <weft/linalg/krylov/cg_on_device.hpp>
#include <weft/linalg/krylov/cg_state.hpp>
#include <weft/ops/division.hpp>

namespace weft {
namespace detail {
namespace sealed {

/// An operator in either form, or none.
template <class V>
struct any_preconditioner {
  any_preconditioner() = default;

  template <krylov::operator_on<V> Apply>
  any_preconditioner(Apply given) {
    if constexpr (std::constructible_from<Apply, std::nullptr_t> &&
                  std::constructible_from<bool, Apply>) {
      if (!given) return;
    }
    apply = [given = std::move(given)](const V& r, V& z) mutable {
      krylov::apply_into("cg", given, r, z, "the preconditioner's result");
    };
  }

  std::function<void(const V&, V&)> apply;
};

}  // namespace sealed
}  // namespace detail

/// The options of `cg`, whose solution is a `V`.
template <krylov_vector V>
struct cg_options {
  /// Of `residual`. The default is the square root of the elements' precision.
  std::optional<double> tolerance{};
  std::int64_t max_iterations = detail::krylov::default_max_iterations;
  /// A first guess. The default is zero.
  std::optional<V> start{};
  /// A Hermitian positive definite operator near the inverse, in either form.
  detail::sealed::any_preconditioner<V> preconditioner{};
  /// A promise that `capture` can record the operator and the preconditioner, and that their host
  /// code need not run again. A device then replays the iterations.
  bool capturable = false;
};

/// What `cg` found.
template <krylov_vector V>
struct cg_result {
  V x;
  bool converged;
  std::int64_t iterations;
  /// `norm(b - A x) / norm(b)`, computed from `x`.
  double residual;
};

namespace detail::krylov {

/// The iteration with its scalars on the host, for any vector.
template <class V, class Apply>
struct host_iteration {
  Apply& apply;
  const std::function<void(const V&, V&)>& precondition;
  V& x;
  V& r;
  V& p;
  V& q;

  /// Iterates until `state` stops.
  void run(cg_state& state) {
    for (double share = 0; state.is_running;) {
      if (precondition) {
        precondition(r, q);
        share = state.take_rz(krylov::real_inner(r, q));
        if (!state.is_running) return;
      }
      krylov::axpby(1, precondition ? q : r, share, p);
      krylov::apply_into("cg", apply, p, q);
      const double length = state.take_pq(krylov::real_inner(p, q));
      if (!state.is_running) return;
      share = state.take_rr(descend(length));
    }
  }

  /// Moves `x` along `p` and `r` along `q = A p`. Returns `<r, r>`.
  double descend(double length) {
    if constexpr (plain_array<V>) {
      const auto step = static_cast<real_of<V>>(length);
      real_of<V> squares = 0;
      const auto next_r = krylov::flat(r) - step * krylov::flat(q);
      weft::fuse(
          weft::store(krylov::flat(x), krylov::flat(x) + step * krylov::flat(p)),
          weft::store(krylov::flat(r), next_r),
          weft::store_sum(weft::wrap(&squares, {1}), weft::real(weft::conj(next_r) * next_r)));
      return squares;
    } else {
      krylov::axpby(length, p, 1, x);
      krylov::axpby(-length, q, 1, r);
      return krylov::real_inner(r, r);
    }
  }
};

template <class V, class Apply>
auto iteration_of(Apply& apply, const cg_options<V>& options, V& x, V& r, V& p, V& q) {
  const auto& precondition = options.preconditioner.apply;
  if constexpr (whole_on_device<V>) {
    return device_iteration<V, Apply>(apply, precondition, options.capturable, x, r, p, q);
  } else {
    return host_iteration<V, Apply>{apply, precondition, x, r, p, q};
  }
}

/// `b` has the norm `length`, which is near 1.
template <class V, class Apply>
cg_result<V> conjugate_gradients(Apply& apply, const V& b, double length, double tolerance,
                                 cg_options<V>& options) {
  const bool has_start = options.start.has_value();
  V x = has_start ? *std::move(options.start) : b;
  V r = has_start ? krylov::blank_like(b) : b;
  V p = b;
  V q = krylov::blank_like(b);
  const auto true_residual = [&] {
    krylov::apply_into("cg", apply, x, r);
    krylov::axpby(1, b, -1, r);
    return krylov::real_inner(r, r);
  };
  double rr = has_start ? true_residual() : 0;
  // A start is worse than none if `b` is lost in the rounding of its image.
  if (!has_start || !math::is_at_most(std::sqrt(rr) * epsilon<V>, length)) {
    if (has_start) x = r = b;
    krylov::axpby(0, b, 0, x);
    rr = length * length;
  }

  // The updated `r` drifts from the true residual. Where that hides a miss, another round starts
  // from the true one and aims lower, until rounding allows no more progress.
  constexpr double lower_aim = 0.25;
  constexpr double least_progress = 0.5;
  auto iteration = krylov::iteration_of(apply, options, x, r, p, q);
  cg_state state{std::max(tolerance, epsilon<V>) * length, options.max_iterations};
  for (double before = std::numeric_limits<double>::infinity();; state.aim *= lower_aim) {
    const double residual = std::sqrt(rr) / length;
    if (residual <= tolerance || state.iterations == options.max_iterations ||
        residual > least_progress * before) {
      return {std::move(x), residual <= tolerance, state.iterations, residual};
    }
    before = residual;
    state.restart(rr);
    iteration.run(state);
    state.check();
    rr = true_residual();
    krylov::check_finite("cg", "the residual", rr);
  }
}

}  // namespace detail::krylov

/// Solves `A x = b` for a Hermitian positive definite `A`, given as `y = apply(x)` or
/// `apply(x, y)`. `b` is an expression or a `krylov_vector`.
template <class B, krylov_vector V = detail::krylov::vector_t<B>,
          detail::krylov::operator_on<V> Apply>
[[nodiscard]] cg_result<V> cg(Apply&& apply, B&& b,
                              cg_options<std::type_identity_t<V>> options = {}) {
  namespace krylov = detail::krylov;
  const double tolerance = krylov::checked_tolerance<V>("cg", options.tolerance, 0.5);
  krylov::check_at_least("cg", "max_iterations", options.max_iterations, 0);
  V right(std::forward<B>(b));
  krylov::check_argument("cg", "b", right);
  if (options.start) {
    krylov::check_shape("cg", "the start", right, *options.start);
    krylov::check_argument("cg", "the start", *options.start);
  }
  const auto [length, unit] = krylov::measure("cg", "b", right);
  if (length == 0) return {std::move(right), true, 0, 0};

  // A power of two keeps every square in range, and rounds nothing.
  const double power = std::ldexp(1.0, std::ilogb(length));
  krylov::scale(right, 1 / power);
  const krylov::magnitude factor = power * unit;
  if (options.start) {
    krylov::scale(*options.start, krylov::measure("cg", "the start", *options.start).unit / factor);
  }
  auto result = krylov::conjugate_gradients(apply, right, length / power, tolerance, options);
  const bool may_underflow = factor < 1 && std::sqrt(krylov::real_inner(result.x, result.x)) *
                                                   factor * krylov::epsilon<V> <
                                               krylov::limits<V>::min();
  krylov::scale(result.x, factor);
  if (factor > 1 && krylov::has_overflowed(result.x, right)) {
    detail::fail<non_finite_error>("cg: the solution is not finite");
  }
  if (may_underflow) {
    // What is left of the solution is judged afresh.
    cg_options<V> left{.max_iterations = 0, .start = result.x};
    krylov::scale(*left.start, 1 / factor);
    result.residual =
        krylov::conjugate_gradients(apply, right, length / power, tolerance, left).residual;
    result.converged = result.residual <= tolerance;
  }
  return result;
}

}  // namespace weft
