// Abelian symmetries, and the charges that they conserve.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <ostream>
#include <span>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/error.hpp>

namespace weft {

/// The most factors of a symmetry.
inline constexpr int max_factors = 8;

/// The largest magnitude of a charge's component. The sum over any tensor's legs then fits `int`.
inline constexpr int max_charge = 1 << 24;

/// A whole number for each factor of a symmetry: `1`, or `{1, -1}`. `{}` is neutral under any.
class charge {
 public:
  charge() = default;
  template <detail::integer I>
  charge(I value) : values_{static_cast<int>(value)}, size_(1) {
    if (!std::in_range<int>(value)) {
      detail::fail<value_error>("charge: ", value, " is over the limit of ", max_charge);
    }
  }
  template <std::floating_point Real>
  charge(Real) = delete;  // charges are whole: for a spin, use twice Sz
  charge(std::initializer_list<int> values) : charge(std::span(values.begin(), values.size())) {}

  explicit charge(std::span<const int> values) : size_(static_cast<int>(values.size())) {
    if (values.size() > max_factors) {
      detail::fail<value_error>("charge: ", values.size(), " components are over the limit of ",
                                max_factors);
    }
    std::copy(values.begin(), values.end(), values_.begin());
  }

  int size() const { return size_; }
  int operator[](int factor) const { return values_[static_cast<std::size_t>(factor)]; }

  friend bool operator==(const charge& a, const charge& b) { return a.values_ == b.values_; }
  friend bool operator<(const charge& a, const charge& b) { return a.values_ < b.values_; }

  friend std::ostream& operator<<(std::ostream& out, const charge& q) {
    if (q.size() == 1) return out << q[0];
    out << '(';
    for (int factor = 0; factor < q.size(); ++factor) out << (factor > 0 ? ", " : "") << q[factor];
    return out << ')';
  }

 private:
  friend class symmetry;

  std::array<int, max_factors> values_{};
  int size_ = 0;
};

/// A product of groups, as in `symmetry::u1() * symmetry::fermion_parity()`.
class symmetry {
 public:
  /// No symmetry: every block is allowed.
  symmetry() = default;

  /// Charges are whole numbers.
  static symmetry u1() { return {0, false}; }

  /// Charges are whole numbers modulo `n`.
  static symmetry z(int n) {
    if (n < 2 || n > max_charge) {
      detail::fail<value_error>("symmetry: Z_n needs an n from 2 to ", max_charge, ", not ", n);
    }
    return {n, false};
  }

  /// Z_2, whose odd sectors anticommute.
  static symmetry fermion_parity() { return {2, true}; }

  friend symmetry operator*(symmetry a, const symmetry& b) {
    if (a.size_ + b.size_ > max_factors) {
      detail::fail<value_error>("symmetry: ", a.size_ + b.size_, " factors are over the limit of ",
                                max_factors);
    }
    std::copy_n(b.moduli_.begin(), b.size_, a.moduli_.begin() + a.size_);
    a.fermionic_ |= b.fermionic_ << a.size_;
    a.size_ += b.size_;
    return a;
  }

  bool operator==(const symmetry&) const = default;

  /// The number of factors.
  int size() const { return size_; }

  /// The n of Z_n, or 0 for U(1).
  int modulus(int factor) const { return moduli_[static_cast<std::size_t>(factor)]; }

  bool is_fermionic() const { return fermionic_ != 0; }
  bool is_fermionic(int factor) const { return (fermionic_ >> factor & 1) != 0; }

  /// Whether states of this charge anticommute.
  bool is_odd(const charge& q) const {
    int parity = 0;
    for (int factor = 0; factor < size_; ++factor) parity ^= is_fermionic(factor) ? q[factor] : 0;
    return (parity & 1) != 0;
  }

  /// `a + b`, with each Z_n component from 0 to n - 1.
  charge add(const charge& a, const charge& b) const { return combined(a, 1, b); }
  charge subtract(const charge& a, const charge& b) const { return combined(a, -1, b); }

  friend std::ostream& operator<<(std::ostream& out, const symmetry& group) {
    if (group.size_ == 0) return out << "no symmetry";
    for (int factor = 0; factor < group.size_; ++factor) {
      out << (factor > 0 ? " x " : "");
      if (group.is_fermionic(factor)) {
        out << "fermion parity";
      } else if (group.modulus(factor) == 0) {
        out << "U(1)";
      } else {
        out << 'Z' << group.modulus(factor);
      }
    }
    return out;
  }

 private:
  symmetry(int modulus, bool fermionic)
      : moduli_{modulus}, size_(1), fermionic_(fermionic ? 1 : 0) {}

  charge combined(const charge& a, std::int64_t sign, const charge& b) const {
    charge sum;
    sum.size_ = size_;
    for (int factor = 0; factor < size_; ++factor) {
      std::int64_t value = a[factor] + sign * b[factor];
      if (const int n = modulus(factor); n > 0) value = (value % n + n) % n;
      sum.values_[static_cast<std::size_t>(factor)] = static_cast<int>(value);
    }
    return sum;
  }

  std::array<int, max_factors> moduli_{};
  int size_ = 0;
  /// A bit for each factor.
  unsigned fermionic_ = 0;
};

namespace detail::blocks {

/// A user's charge in the form that `group` gives its sums.
inline charge checked_charge(const char* operation, const symmetry& group, const charge& q) {
  if (q.size() != 0 && q.size() != group.size()) {
    fail<value_error>(operation, ": the charge ", q, " does not suit ", group, ", which takes ",
                      group.size(), group.size() == 1 ? " component" : " components");
  }
  const charge reduced = group.add(q, {});
  for (int factor = 0; factor < group.size(); ++factor) {
    if (std::abs(std::int64_t{reduced[factor]}) <= max_charge) continue;
    fail<value_error>(operation, ": the charge ", q, " is over the limit of ", max_charge);
  }
  return reduced;
}

}  // namespace detail::blocks
}  // namespace weft
