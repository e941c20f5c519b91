// Gray-Scott reaction and diffusion on a periodic grid: the scheme, and the state it starts from.
#pragma once

#include <numbers>
#include <random>

#include <weft/weft.hpp>

namespace example {

/// The reaction is u + 2v -> 3v, while u is fed in and v is killed off.
template <class Space>
class gray_scott {
 public:
  using field = weft::array<float, 2, Space>;

  explicit gray_scott(int size)
      : kill_(weft::to<Space>(kill_rates(size))), v_(weft::to<Space>(drops(size))) {}

  /// One pass, which reads three fields and writes two.
  void step() {
    const auto reaction = u_ * v_ * v_;
    fuse(store(next_u_, u_ + diffusion_u * laplacian(u_) - reaction + feed * (1 - u_)),
         store(next_v_, v_ + diffusion_v * laplacian(v_) + reaction - (feed + kill_) * v_));
    swap(u_, next_u_);
    swap(v_, next_v_);
  }

  const field& v() const { return v_; }

 private:
  static constexpr double diffusion_u = 0.2;
  static constexpr double diffusion_v = 0.1;
  static constexpr double feed = 0.037;
  // Holes form where v is killed slowly, then mazes, then spots where it is killed fast.
  static constexpr double kill_in_centre = 0.0575;
  static constexpr double kill_in_corners = 0.0648;

  /// Lazy: it becomes part of the one pass of whatever uses it.
  static auto laplacian(const field& a) {
    return roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1) - 4 * a;
  }

  static weft::array<float, 2> kill_rates(int size) {
    const auto wave = cos(2 * std::numbers::pi / size * weft::arange<float>(size));
    const auto distance = (2 + wave(weft::_, weft::newaxis) + wave) / 4;
    return kill_in_centre + (kill_in_corners - kill_in_centre) * distance;
  }

  /// Square drops of v at random places, the same in every run.
  static weft::array<float, 2> drops(int size) {
    constexpr int width = 6;
    constexpr int cells_per_drop = 1500;
    std::mt19937 random(1);
    const auto place = [&] { return random() % static_cast<unsigned>(size - width); };
    auto v = weft::zeros<float>({size, size});
    for (int drop = 0; drop <= size * size / cells_per_drop; ++drop) {
      const auto row = place();
      const auto column = place();
      v(weft::slice(row, row + width), weft::slice(column, column + width)) = 0.5;
    }
    return v;
  }

  field kill_, v_;
  field u_ = weft::ones_like(v_);
  field next_u_ = weft::empty_like(v_);
  field next_v_ = weft::empty_like(v_);
};

}  // namespace example
