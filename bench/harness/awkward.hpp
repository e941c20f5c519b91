// The rows of awkward shapes and of stencils, written once for the programs of both spaces.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "harness/harness.hpp"
#include "harness/permutations.hpp"

// nvcc allows a lambda named captures only if it is for the device alone.
#ifdef __CUDACC__
#define BENCH_IN_SPACE __device__
#else
#define BENCH_IN_SPACE
#endif

namespace bench {

/// Each row states its work twice: with weft, and as the element at a flat index of the result.
/// `Program` has:
///
/// - `space`, and the sides of a large matrix and cube, `side` and `cube`: powers of two;
/// - `random<T>(extents...)`;
/// - `measure(name, bytes, out, ours, element)`, which checks `ours` and times it beside its peers;
/// - `measure_permutation(job, name, ...)`, the same for one of many permutations.
template <class Program>
struct awkward {
  static constexpr unsigned side = Program::side, cube = Program::cube, area = side * side;
  static constexpr unsigned odd_rows = side - 1, odd_columns = side + 1;

  template <class T, class... Extents>
  static auto random(Extents... extents) {
    return Program::template random<T>(extents...);
  }

  template <class T, class... Extents>
  static auto empty(Extents... extents) {
    return weft::empty<T, typename Program::space>({extents...});
  }

  template <class... Arrays>
  static long long bytes_of(const Arrays&... arrays) {
    return (... + (arrays.size() * std::int64_t{sizeof(*arrays.data())}));
  }

  static void odd_broadcast(std::string_view name) {
    const auto a = random<float>(odd_rows, odd_columns), column = random<float>(odd_rows, 1);
    const auto row = random<float>(odd_columns);
    auto out = weft::empty_like(a);
    const auto element = [pa = a.data(), pr = row.data(),
                          pc = column.data()] BENCH_IN_SPACE(unsigned i) {
      return pa[i] * pr[i % odd_columns] + pc[i / odd_columns];
    };
    Program::measure(name, bytes_of(a, out), out, [&] { out = a * row + column; }, element);
  }

  static void odd_transpose(std::string_view name) {
    const auto a = random<float>(odd_rows, odd_columns), b = random<float>(odd_columns, odd_rows);
    auto out = weft::empty_like(a);
    const auto element = [pa = a.data(), pb = b.data()] BENCH_IN_SPACE(unsigned i) {
      return pa[i] + pb[i % odd_columns * odd_rows + i / odd_columns];
    };
    Program::measure(name, bytes_of(a, b, out), out, [&] { out = a + transpose(b); }, element);
  }

  static void misaligned(std::string_view name) {
    constexpr unsigned n = side - 3;
    const auto a = random<float>(side, side), b = random<float>(side, side);
    auto out = empty<float>(n, n);
    const weft::slice early(1, -2), late(3, weft::_);
    const auto element = [pa = a.data(), pb = b.data()] BENCH_IN_SPACE(unsigned at) {
      const unsigned i = at / n, j = at % n;
      return pa[(i + 1) * side + j + 3] + pb[(i + 3) * side + j + 1];
    };
    Program::measure(
        name, 3 * bytes_of(out), out, [&] { out = a(early, late) + b(late, early); }, element);
  }

  static void column_major(std::string_view name) {
    const auto a = random<float>(side, side), b = random<float>(side, side);
    auto out = weft::empty_like(a);
    const auto element = [pa = a.data(), pb = b.data()] BENCH_IN_SPACE(unsigned at) {
      const unsigned i = at % side * side + at / side;
      return pa[i] + pb[i];
    };
    Program::measure(
        name, bytes_of(a, b, out), out, [&] { out = transpose(a) + transpose(b); }, element);
  }

  static void last3(std::string_view name) {
    constexpr unsigned n = area / 4;
    const auto points = random<float>(n, 3), weights = random<float>(n, 1);
    const auto shift = random<float>(3);
    auto out = weft::empty_like(points);
    const auto element = [pp = points.data(), pw = weights.data(),
                          ps = shift.data()] BENCH_IN_SPACE(unsigned i) {
      return pp[i] * pw[i / 3] + ps[i % 3];
    };
    Program::measure(
        name, bytes_of(points, weights, out), out, [&] { out = points * weights + shift; },
        element);
  }

  static void last3_turned(std::string_view name) {
    constexpr unsigned n = area / 4;
    const auto points = random<float>(n, 3);
    auto out = empty<float>(3, n);
    const auto element = [p = points.data()] BENCH_IN_SPACE(unsigned i) {
      return p[i % n * 3 + i / n];
    };
    Program::measure(name, bytes_of(points, out), out, [&] { out = transpose(points); }, element);
  }

  static void last3_sum(std::string_view name) {
    constexpr unsigned n = area / 4;
    const auto points = random<float>(n, 3);
    auto out = empty<float>(n);
    const auto element = [p = points.data()] BENCH_IN_SPACE(unsigned i) {
      return p[3 * i] + p[3 * i + 1] + p[3 * i + 2];
    };
    Program::measure(
        name, bytes_of(points, out), out, [&] { sum(points, 1, weft::into(out)); }, element);
  }

  static void middle(std::string_view name) {
    constexpr unsigned m = cube - 1, n = cube + 1;
    const auto a = random<float>(cube, m, n), b = random<float>(cube, 1, n);
    auto out = weft::empty_like(a);
    const auto element = [pa = a.data(), pb = b.data()] BENCH_IN_SPACE(unsigned i) {
      return pa[i] + pb[i / (m * n) * n + i % n];
    };
    Program::measure(name, bytes_of(a, b, out), out, [&] { out = a + b; }, element);
  }

  /// Six axes, of which no two merge.
  static void dyn_rank(std::string_view name) {
    constexpr unsigned n = 23, first = area / (n * n * n * n * n);
    using dynamic = weft::array<float, weft::dyn, typename Program::space>;
    const dynamic a = random<float>(first, n, n, n, n, n), b = random<float>(n, 1, n, 1, n);
    dynamic out = weft::empty_like(a);
    const auto element = [pa = a.data(), pb = b.data()] BENCH_IN_SPACE(unsigned i) {
      return pa[i] * pb[(i / (n * n * n * n) % n * n + i / (n * n) % n) * n + i % n];
    };
    Program::measure(name, bytes_of(a, b, out), out, [&] { out = a * b; }, element);
  }

  static void periodic(std::string_view name) {
    constexpr unsigned n = side / 2;
    const auto u = random<double>(n, n);
    auto out = weft::empty_like(u);
    const auto ours = [&] {
      out = roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u;
    };
    const auto element = [p = u.data()] BENCH_IN_SPACE(unsigned at) {
      const unsigned i = at / n, j = at % n;
      return p[(i + n - 1) % n * n + j] + p[(i + 1) % n * n + j] + p[i * n + (j + n - 1) % n] +
             p[i * n + (j + 1) % n] - 4 * p[at];
    };
    Program::measure(name, bytes_of(u, out), out, ours, element);
  }

  static void periodic7(std::string_view name) {
    constexpr unsigned n = cube;
    const auto u = random<double>(n, n, n);
    auto out = weft::empty_like(u);
    const auto ours = [&] {
      out = roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) + roll(u, 1, 2) +
            roll(u, -1, 2) - 6 * u;
    };
    const auto element = [p = u.data()] BENCH_IN_SPACE(unsigned at) {
      double sum = 0;
      for (unsigned step = n * n; step > 0; step /= n) {
        const unsigned i = at / step % n, line = at - i * step;
        sum = sum + p[line + (i + n - 1) % n * step] + p[line + (i + 1) % n * step];
      }
      return sum - 6 * p[at];
    };
    Program::measure(name, bytes_of(u, out), out, ours, element);
  }

  static void kron_three(std::string_view name) {
    constexpr unsigned m = 32, n = 16, l = side / (m * n);
    const auto a = random<double>(l, l), b = random<double>(m, m), c = random<double>(n, n);
    auto out = empty<double>(side, side);
    const auto element = [pa = a.data(), pb = b.data(), pc = c.data()] BENCH_IN_SPACE(unsigned at) {
      const unsigned i = at / side, j = at % side;
      return pa[i / (m * n) * l + j / (m * n)] * pb[i / n % m * m + j / n % m] *
             pc[i % n * n + j % n];
    };
    Program::measure(name, bytes_of(out), out, [&] { out = kron(kron(a, b), c); }, element);
  }

  /// The second factor is `N` by `N`.
  template <unsigned N>
  static void kron_odd(std::string_view name) {
    constexpr unsigned m = side / N;
    const auto a = random<double>(m, m), b = random<double>(N, N);
    auto out = empty<double>(m * N, m * N);
    const auto element = [pa = a.data(), pb = b.data()] BENCH_IN_SPACE(unsigned at) {
      const unsigned i = at / (m * N), j = at % (m * N);
      return pa[i / N * m + j / N] * pb[i % N * N + j % N];
    };
    Program::measure(name, bytes_of(a, b, out), out, [&] { out = kron(a, b); }, element);
  }

  template <class T>
  static void permute(std::string_view name, const permutation& job) {
    const auto owner = random<T>(job.size());
    const auto a = reshape(owner, job.extents);
    auto out = weft::empty<T, typename Program::space>(transpose(a, job.order).shape());
    const auto element = [p = owner.data(), source = source_index(job)] BENCH_IN_SPACE(unsigned i) {
      return p[source(i)];
    };
    Program::measure_permutation(
        job, name, bytes_of(owner, out), out, [&] { out = transpose(a, job.order); }, element);
  }

  /// Reports a row `name/seed` for each, of which run.py takes the median and the worst.
  template <class T>
  static void permutations(std::string_view name) {
    constexpr unsigned seeds = 50, least_rank = 3, ranks = 6;
    for (unsigned seed = 0; seed < seeds; ++seed) {
      permute<T>(std::string(name) + '/' + std::to_string(seed),
                 random_permutation(seed, least_rank + seed % ranks, area / 4));
    }
  }

  static void rank24(std::string_view name) {
    constexpr unsigned rank = 24;
    permute<double>(name, random_permutation(0, rank, 1 << rank));
  }

  static void stencil5(std::string_view name) {
    constexpr unsigned n = side, m = n - 2;
    const auto u = random<double>(n, n);
    auto out = empty<double>(m, m);
    const weft::slice mid(1, -1), lo(weft::_, -2), hi(2, weft::_);
    const auto ours = [&] {
      out = u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi) - 4 * u(mid, mid);
    };
    const auto element = [p = u.data()] BENCH_IN_SPACE(unsigned at) {
      const unsigned i = (at / m + 1) * n + at % m + 1;
      return p[i - n] + p[i + n] + p[i - 1] + p[i + 1] - 4 * p[i];
    };
    Program::measure(name, bytes_of(u, out), out, ours, element);
  }

  /// The mean of a box of 27 points, written as nested loops visit them, or from the centre out.
  template <bool Nested>
  static void stencil27(std::string_view name) {
    constexpr unsigned n = cube, m = n - 2, points = 27;
    const auto u = random<double>(n, n, n);
    auto out = empty<double>(m, m, m);
    std::array<unsigned, points> order{};
    std::iota(order.begin(), order.end(), 0);
    if (!Nested) {
      std::ranges::stable_sort(order, {}, [](unsigned k) {
        return int{k / 9 != 1} + int{k / 3 % 3 != 1} + int{k % 3 != 1};
      });
    }
    const auto from = [](unsigned first) { return weft::slice(first, first + m); };
    const auto point = [&](unsigned k) { return u(from(k / 9), from(k / 3 % 3), from(k % 3)); };
    const auto ours = [&]<std::size_t... Ks>(std::index_sequence<Ks...>) {
      out = (... + point(order[Ks])) * (1.0 / points);
    };
    const auto element = [p = u.data()] BENCH_IN_SPACE(unsigned at) {
      const double* corner = p + (at / (m * m) * n + at / m % m) * n + at % m;
      double sum = 0;
      for (unsigned k = 0; k < points; ++k) sum += corner[(k / 9 * n + k / 3 % 3) * n + k % 3];
      return sum * (1.0 / points);
    };
    Program::measure(
        name, bytes_of(u, out), out, [&] { ours(std::make_index_sequence<points>{}); }, element);
  }

  static std::vector<row> rows() {
    return {{"odd_broadcast", odd_broadcast},
            {"odd_transpose", odd_transpose},
            {"misaligned", misaligned},
            {"column_major", column_major},
            {"last3", last3},
            {"last3_turned", last3_turned},
            {"last3_sum", last3_sum},
            {"middle", middle},
            {"dyn_rank", dyn_rank},
            {"periodic", periodic},
            {"periodic7", periodic7},
            {"kron_three", kron_three},
            {"kron_127", kron_odd<127>},
            {"kron_3", kron_odd<3>},
            {"permutations_f64", permutations<double>},
            {"permutations_f32", permutations<float>},
            {"rank24", rank24},
            {"stencil5", stencil5},
            {"stencil27", stencil27<true>},
            {"stencil27_rings", stencil27<false>}};
  }
};

}  // namespace bench
