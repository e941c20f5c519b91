// Scatters and gathers as plain loops, which check nothing.
#pragma once

#include <cstdint>
#include <span>

namespace bench::particle_loops {

/// Sets each of `sums` to the sum of the `values` with its index.
void scatter_add(std::span<double> sums, std::span<const std::int64_t> indices,
                 const double* values);

/// Cloud-in-cell: shares each particle between the two ends of its cell.
void deposit(std::span<double> density, std::span<const double> places);

/// Interpolates `field` at each place.
void gather(double* out, const double* field, std::span<const double> places);

}  // namespace bench::particle_loops
