// Gray-Scott reaction and diffusion on a periodic grid: the scheme, and the state it starts from.
#pragma once

#include <numbers>
#include <random>

#include <weft/weft.hpp>

namespace example {

/// One cell's step. The reaction is u + 2v -> 3v, while u is fed in and v is killed off.
struct gray_scott_cell {
  static constexpr float diffusion_u = 0.2F;
  static constexpr float diffusion_v = 0.1F;
  static constexpr float feed = 0.037F;

  using neighbourhood = weft::window_view<float, 1, 1>;

  static WEFT_HD float laplacian(neighbourhood w) {
    return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0);
  }

  WEFT_HD auto operator()(neighbourhood u, neighbourhood v, float kill) const {
    const float reaction = u(0, 0) * v(0, 0) * v(0, 0);
    return weft::outputs{u(0, 0) + diffusion_u * laplacian(u) - reaction + feed * (1 - u(0, 0)),
                         v(0, 0) + diffusion_v * laplacian(v) + reaction - (feed + kill) * v(0, 0)};
  }
};

/// u starts at 1, and v at 0 but for a few drops.
template <class Space>
class gray_scott {
 public:
  using field = weft::array<float, 2, Space>;

  explicit gray_scott(int size)
      : kill_(weft::to<Space>(kill_rates(size))), v_(weft::to<Space>(drops(size))) {}

  void advance(int steps) {
    using weft::boundary::wrap;
    iterate(steps, gray_scott_cell{}, weft::window<1>(u_, wrap), weft::window<1>(v_, wrap), kill_);
  }

  const field& v() const { return v_; }

 private:
  // Holes form where v is killed slowly, then mazes, then spots where it is killed fast.
  static constexpr double kill_in_centre = 0.0575;
  static constexpr double kill_in_corners = 0.0648;

  static weft::array<float, 2> kill_rates(int size) {
    const auto wave = cos(2 * std::numbers::pi / size * weft::arange<float>(size));
    const auto distance = (2 + wave(weft::_, weft::newaxis) + wave) / 4;
    return kill_in_centre + (kill_in_corners - kill_in_centre) * distance;
  }

  /// Square drops at random places, the same in every run.
  static weft::array<float, 2> drops(int size) {
    constexpr int width = 6;
    constexpr int cells_per_drop = 1500;
    std::mt19937 random(1);
    const auto place = [&] { return random() % static_cast<unsigned>(size - width); };
    auto v = weft::zeros<float>({size, size});
    for (int drop = 0; drop <= size * size / cells_per_drop; ++drop) {
      const auto row = place();
      const auto column = place();
      v(weft::slice(row, row + width), weft::slice(column, column + width)) = 0.5F;
    }
    return v;
  }

  field kill_;
  field v_;
  field u_ = weft::ones_like(v_);
};

}  // namespace example
