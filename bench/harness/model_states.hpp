// The first states of the scientific models, and the checksum of a result.
// peers/gpu_models_schemes.py has the same, bit for bit.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <weft/weft.hpp>

namespace bench::models {

using std::int64_t;

/// A number in [0, 1) that looks random. It is computed in integers, so every library agrees.
inline double noise(int64_t index, int64_t seed) {
  constexpr int64_t modulus = 1'000'003, seed_spacing = 7919;
  const int64_t x = (index + seed_spacing * seed) % modulus;
  return static_cast<double>((31 * x + 17) * x % modulus) / modulus;
}

/// The array whose element at each flat index `i` is `element(i)`.
template <class Space, class T = double, std::size_t Rank>
auto tabulated(const int64_t (&shape)[Rank], const auto& element) {
  weft::array<T, int{Rank}> made = weft::empty<T>(shape);
  T* const out = made.data();
  for (int64_t i = 0, count = made.size(); i < count; ++i) out[i] = static_cast<T>(element(i));
  return weft::to<Space>(made);
}

/// Noise in [`low`, `low + width`).
template <class Space, class T = double, std::size_t Rank>
auto noisy(const int64_t (&shape)[Rank], int64_t seed, double low = 0, double width = 1) {
  return tabulated<Space, T>(shape, [=](int64_t i) { return low + width * noise(i, seed); });
}

/// The mean magnitude, with weights that repeat, so that a misplaced element counts too.
template <class T, int Rank, class Space>
double checksum(const weft::array<T, Rank, Space>& a) {
  constexpr int64_t period = 7;
  const auto copy = weft::to<weft::host>(a);
  const T* const values = copy.data();
  double total = 0;
  for (int64_t i = 0, count = copy.size(); i < count; ++i) {
    total += static_cast<double>(1 + i % period) * std::abs(static_cast<double>(values[i]));
  }
  return total / static_cast<double>(copy.size());
}

/// The operands of a horizontal diffusion of `n` by `n` columns. The field has a rim of two.
template <class Space>
struct hdiff_state {
  explicit hdiff_state(int64_t n)
      : field(noisy<Space>({n + 4, n + 4, n / 4}, 1)),
        coefficient(noisy<Space>({n, n, n / 4}, 2)),
        out(weft::empty_like(coefficient)) {}

  weft::array<double, 3, Space> field, coefficient, out;
};

inline constexpr std::array lattice_weights{4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                                            1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};

/// Nine populations, near rest.
template <class Space>
auto lbm_state(int64_t n) {
  return tabulated<Space>({9, n, n}, [n](int64_t i) {
    return lattice_weights[static_cast<std::size_t>(i / (n * n))] * (1 + 0.1 * noise(i, 1));
  });
}

/// Density, two momenta and energy, near a uniform flow.
template <class Space>
auto euler_state(int64_t n) {
  return tabulated<Space>({4, n, n}, [n](int64_t i) {
    constexpr double flow[] = {1, 0.2, -0.3, 2.5};
    return flow[i / (n * n)] + 0.2 * noise(i, 1);
  });
}

/// The three coordinates of `n` systems.
template <class Space>
auto lorenz_state(int64_t n) {
  return noisy<Space>({3, n}, 1, 1, 10);
}

}  // namespace bench::models
