// The scalars of conjugate gradients, and when its iteration stops. The host or the device keeps
// them, whichever has the inner products.
#pragma once

#include <cmath>
#include <cstdint>

#include <weft/linalg/krylov/arguments.hpp>

namespace weft::detail::krylov {

/// Each `take` gets an inner product, and gives the coefficient for the next pass over the vectors.
/// Once the iteration has stopped, they give `stopped` and change nothing.
struct cg_state {
  /// No coefficient is negative.
  static constexpr double stopped = -1;

  enum class culprit { none, preconditioner, product, residual };

  /// The iteration runs until the residual's norm is at most this.
  double aim;
  std::int64_t max_iterations;
  std::int64_t iterations = 0;
  bool is_running = false;
  double rr = 0;
  double rz = 0;
  double last_rz = 0;
  culprit failed = culprit::none;
  double failed_form = 0;

  /// Starts from a residual with these `squares`. The first direction keeps nothing of an old one.
  WEFT_HD void restart(double squares) {
    last_rz = 0;
    judge(squares);
  }

  /// Takes `<r, z>`, and gives the share of the old direction in the new one.
  WEFT_HD double take_rz(double form) {
    if (!accepts(form, culprit::preconditioner)) return stopped;
    rz = form;
    return last_rz == 0 ? 0 : rz / last_rz;
  }

  /// Takes `<p, A p>`, and gives the length of the step along `p`.
  WEFT_HD double take_pq(double form) {
    return accepts(form, culprit::product) ? rz / form : stopped;
  }

  /// Takes `<r, r>`, which ends an iteration. Without a preconditioner it serves as `<r, z>` too.
  WEFT_HD double take_rr(double squares) {
    if (!is_running) return stopped;
    if (!math::is_finite(squares)) {
      stop(culprit::residual, squares);
      return stopped;
    }
    ++iterations;
    last_rz = rz;
    judge(squares);
    return is_running ? rr / last_rz : stopped;
  }

  /// Throws if the iteration has stopped on a bad inner product.
  void check() const {
    if (failed == culprit::none) return;
    const bool is_product = failed == culprit::product;
    krylov::check_finite("cg",
                         failed == culprit::residual ? "the residual"
                         : is_product                ? operator_result
                                                     : "the preconditioner's result",
                         failed_form);
    fail<indefinite_error>("cg: ", is_product ? "the operator" : "the preconditioner",
                           " is not positive definite: its quadratic form is ", failed_form,
                           " in iteration ", iterations + 1);
  }

 private:
  WEFT_HD void judge(double squares) {
    rz = rr = squares;
    is_running = std::sqrt(rr) > aim && iterations < max_iterations;
  }

  WEFT_HD void stop(culprit cause, double form) {
    is_running = false;
    failed = cause;
    failed_form = form;
  }

  WEFT_HD bool accepts(double form, culprit source) {
    if (is_running && (!math::is_finite(form) || form <= 0)) stop(source, form);
    return is_running;
  }
};

}  // namespace weft::detail::krylov
