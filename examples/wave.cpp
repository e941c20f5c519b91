// Sound in two layers of rock: a wave equation with a source and a field of speeds.
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <weft/weft.hpp>

#include "support/picture.hpp"
#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;

/// In cells a step. The scheme is stable up to 0.61.
constexpr float upper_speed = 0.25F;
constexpr float lower_speed = 0.5F;

/// The pulse is (1 - x^2)^4, while x goes from -1 to 1 in twice `half_width` steps.
struct pulse {
  float half_width;

  WEFT_HD float phase(float time) const { return weft::clip(time / half_width - 1, -1.0F, 1.0F); }
  WEFT_HD float operator()(float time) const {
    return weft::square(weft::square(1 - weft::square(phase(time))));
  }
  WEFT_HD float slope(float time) const {
    const float x = phase(time), rest = 1 - x * x;
    return -8 * x * rest * rest * rest / half_width;
  }
};

/// p'' = speed^2 laplacian(p) + source * pulse', to second order in time and fourth in space.
struct acoustic_cell {
  pulse signal;
  /// The steps of the earlier calls of `iterate`.
  std::int64_t done;

  WEFT_HD auto operator()(window_view<float, 2, 2> p, float before, float speed, float source,
                          std::int64_t step) const {
    const float near = p(-1, 0) + p(1, 0) + p(0, -1) + p(0, 1);
    const float far = p(-2, 0) + p(2, 0) + p(0, -2) + p(0, 2);
    const float laplacian = (4.0F / 3) * near - (1.0F / 12) * far - 5 * p(0, 0);
    const float push = source * signal.slope(static_cast<float>(done + step));
    return outputs{2 * p(0, 0) - before + speed * speed * laplacian + push, p(0, 0)};
  }
};

/// Throws unless `p` is what a source along a whole row sends out by `time`: a pulse each way, and
/// the echo and the rest of the one that meets the lower layer.
void check_plane_wave(const array<float, 2>& p, pulse signal, float time, float source,
                      float layer) {
  constexpr double tolerance = 0.01;
  constexpr float echo = (lower_speed - upper_speed) / (lower_speed + upper_speed);
  const auto depth = arange<float>(p.shape(0));
  const auto after = [&](const auto& delay) { return map(signal, time - delay); };
  const auto above = after(abs(depth - source) / upper_speed) +
                     echo * after((2 * layer - depth - source) / upper_speed);
  const auto below =
      (1 + echo) * after((layer - source) / upper_speed + (depth - layer) / lower_speed);
  const array<float, 1> expected = where(depth < layer, above, below) / (2 * upper_speed);
  const double error = item(max(abs(p - expected(_, newaxis)))) / item(max(expected));
  std::printf("Largest difference from the closed form: %.2f%% of its peak\n", 100 * error);
  if (!(error <= tolerance)) throw std::runtime_error("that is too much; try a larger --size");
}

template <class Space>
void wave(const example::options& given) {
  const int size = given.number("--size", 16, 32768);
  const std::string kind = given.text("--source");
  const std::string output = given.text("--output");
  if (kind != "point" && kind != "line") {
    throw std::runtime_error("--source is point or line, not '" + kind + "'");
  }
  // The run ends before any wave meets the top or the bottom.
  const int source_row = 2 * size / 5, lower_row = 11 * size / 20, steps = 7 * size / 5;
  const pulse signal{static_cast<float>(size) / 5};
  std::printf("%d x %d cells, %d steps\n", size, size, steps);

  auto speed = full<float, Space>({size, size}, upper_speed);
  speed(slice(lower_row, _)) = lower_speed;
  auto source = zeros_like(speed);
  source(source_row, kind == "line" ? slice(size) : slice(size / 2, size / 2 + 1)) = 1;

  auto p = zeros_like(speed), before = zeros_like(speed);
  std::int64_t done = 0;
  example::run_with_progress(steps, p, [&](int count) {
    iterate(count, acoustic_cell{signal, done}, window<2>(p, boundary::constant(0), boundary::wrap),
            before, speed, source, step_number);
    done += count;
  });

  const auto result = to<host>(p);
  example::save_picture(output, result);
  std::printf("Wrote %s\n", output.c_str());
  if (kind == "line") {
    check_plane_wave(result, signal, static_cast<float>(steps), static_cast<float>(source_row),
                     static_cast<float>(lower_row) - 0.5F);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "wave",
      "Sends a pulse of sound towards a faster layer, and writes a picture of the pressure.",
      {{"--size", "1024", "cells along each side"},
       {"--source", "point", "point, or line, which is checked against a closed form"},
       {"--output", "wave.png", "the PNG file to write"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { wave<decltype(space)>(given); });
}
