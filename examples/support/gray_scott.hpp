// Gray-Scott reaction and diffusion on a periodic grid: the scheme, and the state it starts from.
#pragma once

#include <complex>
#include <numbers>
#include <random>

#include <weft/weft.hpp>

namespace example {

/// One cell's step. The reaction is u + 2v -> 3v, while u is fed in and v is killed off.
struct gray_scott_cell {
  static constexpr float diffusion_u = 0.2F;
  static constexpr float diffusion_v = 0.1F;
  static constexpr float feed = 0.037F;

  /// Takes u and v as one pair, and the sum of the four neighbours' pairs. Only the host passes
  /// `std::complex`, which nvcc cannot know.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class Pair>
  WEFT_HD Pair operator()(Pair here, Pair around, float kill) const {
    const float u = here.real();
    const float v = here.imag();
    const float reaction = u * v * v;
    return {u + diffusion_u * (around.real() - 4 * u) - reaction + feed * (1 - u),
            v + diffusion_v * (around.imag() - 4 * v) + reaction - (feed + kill) * v};
  }
};

/// u and v are the parts of one complex field, so that one index and one load serve both.
template <class Space>
class gray_scott {
 public:
  explicit gray_scott(int size)
      : kill_(weft::to<Space>(kill_rates(size))), pairs_(weft::to<Space>(drops(size))) {}

  /// One pass: the rolls are lazy.
  void step() {
    const auto& z = pairs_;
    const auto around = roll(z, 1, 0) + roll(z, -1, 0) + roll(z, 1, 1) + roll(z, -1, 1);
    next_ = map(gray_scott_cell{}, z, around, kill_);
    swap(pairs_, next_);
  }

  auto v() const { return imag(pairs_); }

 private:
  using pair = std::complex<float>;

  // Holes form where v is killed slowly, then mazes, then spots where it is killed fast.
  static constexpr double kill_in_centre = 0.0575;
  static constexpr double kill_in_corners = 0.0648;

  static weft::array<float, 2> kill_rates(int size) {
    const auto wave = cos(2 * std::numbers::pi / size * weft::arange<float>(size));
    const auto distance = (2 + wave(weft::_, weft::newaxis) + wave) / 4;
    return kill_in_centre + (kill_in_corners - kill_in_centre) * distance;
  }

  /// u is 1, with square drops of v at random places, the same in every run.
  static weft::array<pair, 2> drops(int size) {
    constexpr int width = 6;
    constexpr int cells_per_drop = 1500;
    std::mt19937 random(1);
    const auto place = [&] { return random() % static_cast<unsigned>(size - width); };
    auto pairs = weft::ones<pair>({size, size});
    for (int drop = 0; drop <= size * size / cells_per_drop; ++drop) {
      const auto row = place();
      const auto column = place();
      pairs(weft::slice(row, row + width), weft::slice(column, column + width)) = pair(1, 0.5);
    }
    return pairs;
  }

  weft::array<float, 2, Space> kill_;
  weft::array<pair, 2, Space> pairs_;
  weft::array<pair, 2, Space> next_ = weft::empty_like(pairs_);
};

}  // namespace example
