// The rows of awkward shapes as nested loops with constant bounds.
#include "peers/cpu_awkward_loops.hpp"

#include <cstddef>
#include <functional>
#include <map>
#include <utility>

namespace bench {
namespace awkward_loops {
namespace {

using std::int64_t;
constexpr int64_t whole = awkward_side, cube = awkward_cube, area = whole * whole;
constexpr int64_t odd_rows = whole - 1, odd_columns = whole + 1;

/// Writes `element(i, j, ...)` for each index of these extents, in row-major order.
template <int64_t First, int64_t... Rest, class T>
void fill(T* __restrict out, const auto& element) {
  for (int64_t i = 0; i < First; ++i) {
    if constexpr (sizeof...(Rest) == 0) {
      out[i] = element(i);
    } else {
      fill<Rest...>(out + i * (Rest * ...), [&](auto... rest) { return element(i, rest...); });
    }
  }
}

void odd_broadcast(float* out, const float* a, const float* column, const float* row) {
  fill<odd_rows, odd_columns>(
      out, [=](int64_t i, int64_t j) { return a[i * odd_columns + j] * row[j] + column[i]; });
}

void odd_transpose(float* out, const float* a, const float* b) {
  fill<odd_rows, odd_columns>(
      out, [=](int64_t i, int64_t j) { return a[i * odd_columns + j] + b[j * odd_rows + i]; });
}

void misaligned(float* out, const float* a, const float* b) {
  fill<whole - 3, whole - 3>(out, [=](int64_t i, int64_t j) {
    return a[(i + 1) * whole + j + 3] + b[(i + 3) * whole + j + 1];
  });
}

void column_major(float* out, const float* a, const float* b) {
  fill<whole, whole>(out,
                     [=](int64_t i, int64_t j) { return a[j * whole + i] + b[j * whole + i]; });
}

void last3(float* out, const float* points, const float* weights, const float* shift) {
  fill<area / 4, 3>(
      out, [=](int64_t i, int64_t j) { return points[i * 3 + j] * weights[i] + shift[j]; });
}

void last3_turned(float* __restrict out, const float* points) {
  constexpr int64_t n = area / 4;
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < 3; ++j) out[j * n + i] = points[i * 3 + j];
  }
}

void last3_sum(float* out, const float* p) {
  fill<area / 4>(out, [=](int64_t i) { return p[3 * i] + p[3 * i + 1] + p[3 * i + 2]; });
}

void middle(float* out, const float* a, const float* b) {
  constexpr int64_t m = cube - 1, n = cube + 1;
  fill<cube, m, n>(
      out, [=](int64_t i, int64_t j, int64_t k) { return a[(i * m + j) * n + k] + b[i * n + k]; });
}

void dyn_rank(float* out, const float* a, const float* b) {
  constexpr int64_t n = 23;
  fill<area / (n * n * n * n * n), n, n, n, n, n>(
      out, [=](int64_t h, int64_t i, int64_t j, int64_t k, int64_t l, int64_t m) {
        return a[((((h * n + i) * n + j) * n + k) * n + l) * n + m] * b[(i * n + k) * n + m];
      });
}

/// Writes `element(j, j - 1, j + 1)` along a periodic row, with the ends set apart.
template <int64_t N>
void fill_ring(double* __restrict out, const auto& element) {
  out[0] = element(0, N - 1, 1);
  for (int64_t j = 1; j < N - 1; ++j) out[j] = element(j, j - 1, j + 1);
  out[N - 1] = element(N - 1, N - 2, 0);
}

void periodic(double* out, const double* u) {
  constexpr int64_t n = whole / 2;
  for (int64_t i = 0; i < n; ++i) {
    const double *row = u + i * n, *up = u + (i + n - 1) % n * n, *down = u + (i + 1) % n * n;
    fill_ring<n>(out + i * n, [=](int64_t j, int64_t left, int64_t right) {
      return up[j] + down[j] + row[left] + row[right] - 4 * row[j];
    });
  }
}

void periodic7(double* out, const double* u) {
  constexpr int64_t n = cube;
  const auto at = [=](int64_t i, int64_t j) { return u + ((i + n) % n * n + (j + n) % n) * n; };
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      const double *row = at(i, j), *front = at(i - 1, j), *back = at(i + 1, j);
      const double *up = at(i, j - 1), *down = at(i, j + 1);
      fill_ring<n>(out + (i * n + j) * n, [=](int64_t k, int64_t left, int64_t right) {
        return front[k] + back[k] + up[k] + down[k] + row[left] + row[right] - 6 * row[k];
      });
    }
  }
}

void kron_three(double* out, const double* a, const double* b, const double* c) {
  constexpr int64_t m = 32, n = 16, l = whole / (m * n);
  fill<l, m, n, l, m, n>(out,
                         [=](int64_t h, int64_t i, int64_t j, int64_t x, int64_t y, int64_t z) {
                           return a[h * l + x] * b[i * m + y] * c[j * n + z];
                         });
}

template <int64_t N>
void kron_odd(double* out, const double* a, const double* b) {
  constexpr int64_t m = whole / N;
  fill<m, N, m, N>(
      out, [=](int64_t i, int64_t j, int64_t x, int64_t y) { return a[i * m + x] * b[j * N + y]; });
}

void stencil5(double* out, const double* u) {
  fill<whole - 2, whole - 2>(out, [=](int64_t i, int64_t j) {
    const double* p = u + (i + 1) * whole + j + 1;
    return p[-whole] + p[whole] + p[-1] + p[1] - 4 * p[0];
  });
}

void stencil27(double* out, const double* u) {
  fill<cube - 2, cube - 2, cube - 2>(out, [=](int64_t i, int64_t j, int64_t k) {
    const auto line = [](const double* p) { return p[0] + p[1] + p[2]; };
    const auto plane = [&](const double* p) {
      return line(p) + line(p + cube) + line(p + 2 * cube);
    };
    const double* p = u + (i * cube + j) * cube + k;
    return (plane(p) + plane(p + cube * cube) + plane(p + 2 * cube * cube)) * (1.0 / 27);
  });
}

using operand_list = std::vector<const void*>;

template <class T, class... Operands>
auto erased(void (*loop)(T*, const Operands*...)) {
  return [loop](void* out, const operand_list& operands) {
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      loop(static_cast<T*>(out), static_cast<const T*>(operands[Is])...);
    }(std::index_sequence_for<Operands...>{});
  };
}

template <class T>
T* permute(T* __restrict out, const T* in, const int64_t* extents, const int64_t* strides,
           std::size_t rank) {
  if (rank > 2) {
    for (int64_t i = 0; i < extents[0]; ++i) {
      out = permute(out, in + i * strides[0], extents + 1, strides + 1, rank - 1);
    }
    return out;
  }
  const int64_t rows = extents[0], columns = extents[1], down = strides[0], across = strides[1];
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) *out++ = in[i * down + j * across];
  }
  return out;
}

}  // namespace
}  // namespace awkward_loops

kernel awkward_loop(std::string_view name, void* out, const std::vector<const void*>& operands) {
  using namespace awkward_loops;
  const std::map<std::string_view, std::function<void(void*, const operand_list&)>> all{
      {"odd_broadcast", erased(odd_broadcast)},
      {"odd_transpose", erased(odd_transpose)},
      {"misaligned", erased(misaligned)},
      {"column_major", erased(column_major)},
      {"last3", erased(last3)},
      {"last3_turned", erased(last3_turned)},
      {"last3_sum", erased(last3_sum)},
      {"middle", erased(middle)},
      {"dyn_rank", erased(dyn_rank)},
      {"periodic", erased(periodic)},
      {"periodic7", erased(periodic7)},
      {"kron_three", erased(kron_three)},
      {"kron_127", erased(kron_odd<127>)},
      {"kron_3", erased(kron_odd<3>)},
      {"stencil5", erased(stencil5)},
      {"stencil27", erased(stencil27)},
      {"stencil27_rings", erased(stencil27)}};
  return [loop = all.at(name), out, operands] { loop(out, operands); };
}

kernel permuting_loop(float* out, const float* in, const std::vector<std::int64_t>& extents,
                      const std::vector<std::int64_t>& strides) {
  return [=] { awkward_loops::permute(out, in, extents.data(), strides.data(), extents.size()); };
}
kernel permuting_loop(double* out, const double* in, const std::vector<std::int64_t>& extents,
                      const std::vector<std::int64_t>& strides) {
  return [=] { awkward_loops::permute(out, in, extents.data(), strides.data(), extents.size()); };
}

}  // namespace bench
