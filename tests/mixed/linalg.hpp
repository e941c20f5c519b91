// Host linear algebra that both halves compile: Eigen is scalar in one and vectorised in the other.
#pragma once

#include <weft/linalg/matmul.hpp>
#include <weft/linalg/solve.hpp>

template <class T>
using host_matrix = weft::array<T, 2>;

host_matrix<float> solve_in_cu(const host_matrix<float>& a, const host_matrix<float>& b);
host_matrix<float> matmul_in_cu(const host_matrix<float>& a, const host_matrix<float>& b);
host_matrix<double> matmul_in_cu(const host_matrix<double>& a, const host_matrix<double>& b);
