// The half of the mixed program that nvcc compiles.
#include "mixed/shared.hpp"

weft::array<float, 1> formula_in_cu(const weft::array<float, 1>& x) { return host_formula(x); }

void turn_in_cu(device_field& out, const device_field& a) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): both halves must compile a copy
  const device_field copy = a;
  out = copy * std::complex<float>(0, 2);
}
