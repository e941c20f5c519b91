// What the heat examples share: the scheme, the flags, and a solution to check against.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <string>
#include <utility>

#include <weft/weft.hpp>

#include "run.hpp"

namespace example::heat {

/// Diffusivity times the time step over the spacing squared. The scheme is stable up to 0.25.
inline constexpr double rate = 0.2;

struct cell {
  WEFT_HD double operator()(weft::window_view<double, 1, 1> u) const {
    return u(0, 0) + rate * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0));
  }
};

inline description program(std::string name, const std::string& where) {
  return {std::move(name),
          "Steps the heat equation on a periodic grid" + where +
              ". With no input, checks it against a closed form.",
          {{"--steps", "1000", "time steps"},
           {"--input", "", "a .npy file with a two-dimensional field"},
           {"--output", "", "the .npy file for the result, in float64"}}};
}

struct request {
  int steps;
  std::string input;
  std::string output;

  explicit request(const options& given)
      : steps(given.number("--steps", 0)),
        input(given.text("--input")),
        output(given.text("--output")) {
    if (input.empty() != output.empty())
      throw std::runtime_error("--input and --output go together");
  }

  void report_written() const { std::printf("Wrote %s after %d steps\n", output.c_str(), steps); }
};

inline constexpr int wave_size = 64;
inline constexpr double wave_angle = 2 * std::numbers::pi / wave_size;

/// A product of sines is an eigenvector of the scheme, so each step only scales it.
inline weft::array<double, 2> wave() {
  const auto line = sin(wave_angle * weft::arange(wave_size));
  return outer(line, line);
}

/// Throws unless `result` is `wave()` after these steps.
inline void check_closed_form(const weft::array<double, 2>& result, int steps) {
  constexpr double tolerance = 1e-12;
  const auto initial = wave();
  const double expected = std::pow(1 - 4 * rate * (1 - std::cos(wave_angle)), steps);
  double worst = 0;
  for (std::int64_t i = 0; i < result.size(); ++i) {
    const double difference = std::abs(result.data()[i] - expected * initial.data()[i]);
    if (difference > worst || std::isnan(difference)) worst = difference;
  }
  constexpr int crest = wave_size / 4;  // where the initial field is 1
  std::printf("Decay factor after %d steps: %.15f (closed form %.15f)\n", steps,
              result(crest, crest), expected);
  std::printf("Largest error: %.1e\n", worst);
  if (!(worst <= tolerance)) throw std::runtime_error("the result is not the closed form");
}

}  // namespace example::heat
