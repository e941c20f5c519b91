// The SVD of a diagonal matrix with one full row, from its secular equation.
//
// The matrix has the first row z and the rising diagonal d, with d[0] = 0 left out. Its singular
// values s are the roots of 1 + sum(z^2 / (d^2 - s^2)), one after each d. The method is Gu and
// Eisenstat's: the vectors are those of the z for which the computed roots are exact, so they are
// orthogonal however close the roots lie.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace weft::detail::cpu {

class secular_problem {
 public:
  /// A first z below this counts as 0. Above it, nothing here underflows.
  static constexpr double negligible = 1e-60;

  void clear() { terms_.clear(); }

  /// No d or z may be much over 1. After the first, each z and each step in d is over epsilon.
  void add(double d, double z) { terms_.push_back({d, std::abs(z) < negligible ? 0 : z}); }

  void solve() {
    term* const t = terms_.data();
    const std::int64_t n = std::ssize(terms_);
    for (std::int64_t j = t[0].z == 0 ? 1 : 0; j < n; ++j) find_root(j);
    for (std::int64_t i = 0; i < n; ++i) {
      double square = -distance(t[i], t[n - 1]);
      for (std::int64_t j = 0; j < n - 1; ++j) {
        square *= distance(t[i], t[j]) / gap(t[i].d, t[j < i ? j : j + 1].d);
      }
      t[i].z = std::copysign(std::sqrt(std::abs(square)), t[i].z);
    }
  }

  double value(std::int64_t j) const {
    const term& root = terms_[static_cast<std::size_t>(j)];
    return terms_.size() == 1 ? std::abs(root.z)
                              : std::sqrt(root.origin * root.origin + root.offset);
  }

  /// Writes the unit singular vectors of value `j`.
  void vectors(std::int64_t j, double* left, double* right) const {
    const term* const t = terms_.data();
    const std::int64_t n = std::ssize(terms_);
    double left_squares = 0;
    double right_squares = 0;
    for (std::int64_t i = 0; i < n; ++i) {
      right[i] = t[i].z == 0 ? 0 : t[i].z / distance(t[i], t[j]);
      left[i] = i == 0 ? -1 : t[i].d * right[i];
      // The first column is then zero, and the value too.
      if (j == 0 && t[0].z == 0) right[i] = i == 0 ? 1 : 0;
      left_squares += left[i] * left[i];
      right_squares += right[i] * right[i];
    }
    const double left_scale = 1 / std::sqrt(left_squares);
    const double right_scale = 1 / std::sqrt(right_squares);
    for (std::int64_t i = 0; i < n; ++i) {
      left[i] *= left_scale;
      right[i] *= right_scale;
    }
  }

 private:
  static constexpr double epsilon = std::numeric_limits<double>::epsilon();

  /// A pole, and the root after it: s^2 = origin^2 + offset. The origin is the nearer pole, so that
  /// no distance from a pole cancels.
  struct term {
    double d;
    double z;
    double origin = 0;
    double offset = 0;
  };

  struct partial_sum {
    double value = 0;
    double slope = 0;
  };

  static double gap(double a, double b) { return (a - b) * (a + b); }

  static double distance(const term& pole, const term& root) {
    return gap(pole.d, root.origin) - root.offset;
  }

  static partial_sum sum(const term* first, const term* last, const term& root) {
    partial_sum total;
    for (; first != last; ++first) {
      const double ratio = first->z / distance(*first, root);
      total.value += first->z * ratio;
      total.slope += ratio * ratio;
    }
    return total;
  }

  /// Each step solves a model with the two nearest poles, within a bracket on the offset's size.
  void find_root(std::int64_t j) {
    // The model takes about four steps. Past this it is creeping, and bisection ends the search.
    constexpr int most_model_steps = 40;
    term* const root = terms_.data() + j;
    const term* const next = root + 1;
    const term* const end = terms_.data() + terms_.size();
    double width = 0;
    if (next == end) {
      for (const term& each : terms_) width += 2 * each.z * each.z;
    } else {
      width = gap(next->d, root->d);
    }
    root->origin = root->d;
    root->offset = width / 2;
    double sign = 1;
    double low = 0;
    double high = width / 2;
    for (int step = 0;; ++step) {
      const partial_sum below = sum(terms_.data(), next, *root);
      const partial_sum above = sum(next, end, *root);
      const double residual = 1 + below.value + above.value;
      if (std::abs(residual) <= epsilon * (1 - below.value + above.value)) return;
      if (step == 0) {
        if (residual < 0 && next != end) {
          sign = -1;
          root->origin = next->d;
          root->offset = -high;
        }
        // Nearer than this, the origin's term outweighs all the others.
        const double z = sign > 0 ? root->z : next->z;
        low = z * z * epsilon * epsilon * epsilon;
      }
      const double x = sign * root->offset;
      (sign * residual < 0 ? low : high) = x;
      if (high - low <= 2 * epsilon * high) return;

      // The model is c - p / x + q / (width - x).
      const double near = (sign > 0 ? below : above).slope * x;
      const double far = (sign > 0 ? above : below).slope * (width - x);
      const double c = sign * residual + near - far;
      const double p = near * x;
      const double q = far * (width - x);
      const double b = c * width + p + q;
      const double spread = std::sqrt((c * width - p + q) * (c * width - p + q) + 4 * p * q);
      double guess = b > 0 ? 2 * p * width / (b + spread) : (b - spread) / (2 * c);
      if (std::abs(guess - x) <= epsilon * x) return;
      if (step >= most_model_steps || !(low < guess && guess < high)) {
        guess = high < 2 * low ? (low + high) / 2 : std::sqrt(low) * std::sqrt(high);
      }
      root->offset = sign * guess;
    }
  }

  std::vector<term> terms_;
};

}  // namespace weft::detail::cpu
