// Matrix products: NumPy's rules, every layout against a plain loop, and what is copied.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include <weft/linalg/matmul.hpp>

#include "support/numpy.hpp"
#include "support/support.hpp"

#ifdef __CUDACC__
#include "support/graph_nodes.hpp"
#endif

namespace matmul_tests {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;
using c64 = std::complex<float>;
using c128 = std::complex<double>;
using extents = list<int64_t>;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

#ifdef __CUDACC__
/// The bytes that `work` allocates, apart from cuBLAS's workspace.
template <class Work>
std::size_t bytes_allocated(const Work& work) {
  const shared_graph graph = own_capture(work);
  std::size_t total = 0;
  for (cudaGraphNode_t node : nodes_of(graph, cudaGraphNodeTypeMemAlloc)) {
    cudaMemAllocNodeParams asked{};
    REQUIRE(cudaGraphMemAllocNodeGetParams(node, &asked) == cudaSuccess);
    if (asked.bytesize != detail::gpu::workspace_bytes) total += asked.bytesize;
  }
  return total;
}
#else
// With the pool empty, an array's memory comes through the aligned, non-throwing operator new.
std::atomic<std::size_t> bytes_so_far = 0;

template <class Work>
std::size_t bytes_allocated(const Work& work) {
  trim_pool<host>();
  const std::size_t before = bytes_so_far;
  work();
  return bytes_so_far - before;
}

}  // namespace
}  // namespace matmul_tests

void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  matmul_tests::bytes_so_far += size;
  try {
    return ::operator new(size, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

namespace matmul_tests {
namespace {
#endif

/// Where a stack of matrices lies in a buffer.
struct placement {
  extents shape;
  extents strides;
  int64_t start;
  int64_t end;

  /// The offset of an element of matrix `index` of `batch`, to which this stack is broadcast.
  std::size_t at(const extents& batch, int64_t index, int64_t row, int64_t column) const {
    int64_t offset = start + row * strides.end()[-2] + column * strides.back();
    for (int back = 1; back <= std::ssize(shape) - 2; ++back) {
      if (shape.end()[-2 - back] > 1)
        offset += index % batch.end()[-back] * strides.end()[-2 - back];
      index /= batch.end()[-back];
    }
    return static_cast<std::size_t>(offset);
  }
};

/// A product with random extents, whose axes are ordered, padded, stepped, flipped and broadcast
/// at random. All three lie in one buffer, and the result sometimes on an operand.
class random_product {
 public:
  random_product(unsigned seed, unsigned long_sums_in) : random_(seed) {
    const bool is_tiny = one_in(4);
    const auto extent = [&] { return is_tiny ? pick({1, 2, 3, 4}) : pick({1, 2, 9, 13, 13}); };
    rows = one_in(30) ? 131 : extent();
    columns = rows < 100 && one_in(30) ? 131 : extent();
    // Thin matrices reach the libraries and the tiled kernels only with a long sum.
    const int64_t area = rows * columns;
    depth = one_in(15) ? 0 : area > 30 || is_tiny ? extent() : pick({2, 70, area > 4 ? 70 : 130});
    if (area < 200 && one_in(long_sums_in)) depth = 530;
    extents left, right;
    for (int64_t axis = std::max({rows, columns, depth}) > 100 ? pick({0, 1}) : pick({0, 1, 2, 3});
         axis > 0; --axis) {
      batch.push_back(pick({1, 2, 2, 3}));
      const int64_t lacking = pick({0, 1, 2});
      if (lacking != 1 || !left.empty()) left.push_back(lacking == 1 ? 1 : batch.back());
      if (lacking != 2 || !right.empty()) right.push_back(lacking == 2 ? 1 : batch.back());
    }
    a = place(left, rows, depth, 0, true);
    b = place(right, depth, columns, a.end, true);
    out = place(batch, rows, columns, one_in(5) ? pick({0, 1, a.end}) : b.end, false);
  }

  bool one_in(unsigned cases) { return random_() % cases == 0; }
  int64_t pick(const extents& choices) { return choices[random_() % choices.size()]; }

  extents batch;
  int64_t rows, columns, depth;
  placement a, b, out;

 private:
  placement place(extents shape, int64_t height, int64_t width, int64_t first, bool may_repeat) {
    shape.insert(shape.end(), {height, width});
    list<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (one_in(2)) std::swap(order[0], order[1]);
    if (one_in(5)) std::shuffle(order.begin(), order.end(), random_);
    placement made{shape, shape, first + pick({0, 1}), 0};
    int64_t span = one_in(8) ? 2 : 1;
    for (const std::size_t axis : order) {
      made.strides[axis] = may_repeat && one_in(12) ? 0 : span;
      if (shape[axis] > 0 && one_in(12)) {
        made.start += (shape[axis] - 1) * made.strides[axis];
        made.strides[axis] *= -1;
      }
      if (shape[axis] == 1) made.strides[axis] = pick({0, 1, -5, span});
      span = span * std::max<int64_t>(shape[axis], 1) + (one_in(4) ? 1 : 0);
    }
    made.end = first + 1 + span;
    return made;
  }

  std::mt19937 random_;
};

/// The elements are small whole numbers, so every sum is exact, and those of integers wrap.
template <class T>
T from_exact(c128 value) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(std::llround(value.real()));
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

template <class T>
void check_random_products(unsigned count) {
  constexpr bool is_complex = detail::complex_number<T>;
  for (unsigned seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    random_product p(seed, std::integral<T> ? 3 : 60);
    const auto number = [&p] {
      if (std::same_as<T, bool>) return c128(p.one_in(4) ? 1 : 0);
      const auto part = [&p] { return static_cast<double>(p.pick({-9, -2, -1, 0, 1, 3, 8})); };
      return c128{part(), is_complex ? part() : 0};
    };
    list<c128> before(static_cast<std::size_t>(std::max(p.b.end, p.out.end)));
    std::generate(before.begin(), before.end(), number);
    const c128 alpha = p.one_in(2) ? 1 : number();
    const c128 beta = p.one_in(2) ? 0 : number();
    const bool conjugates_a = is_complex && p.one_in(2);
    const bool conjugates_b = is_complex && p.one_in(2);

    list<T> expected(before.size());
    std::transform(before.begin(), before.end(), expected.begin(), from_exact<T>);
    auto buffer = from_values(expected);
    const int64_t matrices =
        std::reduce(p.batch.begin(), p.batch.end(), int64_t{1}, std::multiplies());
    for (int64_t at = 0; at < matrices * p.rows * p.columns; ++at) {
      const int64_t index = at / p.columns / p.rows, i = at / p.columns % p.rows,
                    j = at % p.columns;
      c128 sum = 0;
      for (int64_t k = 0; k < p.depth; ++k) {
        const c128 x = before[p.a.at(p.batch, index, i, k)];
        const c128 y = before[p.b.at(p.batch, index, k, j)];
        sum += (conjugates_a ? std::conj(x) : x) * (conjugates_b ? std::conj(y) : y);
      }
      const std::size_t place = p.out.at(p.batch, index, i, j);
      expected[place] = from_exact<T>(alpha * sum + beta * before[place]);
    }

    const auto in_buffer = [&](const placement& where) {
      return wrap<space>(buffer.data() + where.start, where.shape, where.strides);
    };
    const auto with = [&]([[maybe_unused]] bool conjugates, const placement& where,
                          const auto& use) {
      if constexpr (is_complex) {
        if (conjugates) return use(conj(in_buffer(where)));
      }
      use(in_buffer(where));
    };
    with(conjugates_a, p.a, [&](const auto& a) {
      with(conjugates_b, p.b, [&](const auto& b) {
        matmul(a, b, into(in_buffer(p.out)), from_exact<T>(alpha), from_exact<T>(beta));
      });
    });
    REQUIRE(values(buffer) == expected);
  }
}

TEST_CASE("matmul equals a plain loop at any strides, and writes nothing else") {
  check_random_products<c128>(500);
  check_random_products<double>(200);
  check_random_products<c64>(100);
  check_random_products<float>(100);
  check_random_products<int64_t>(150);
  check_random_products<std::int8_t>(100);
  check_random_products<bool>(100);
}

TEST_CASE("matmul has NumPy's ranks and broadcasting") {
  const list<std::pair<extents, extents>> shapes{{{200}, {200}},
                                                 {{11}, {11, 9}},
                                                 {{9, 11}, {11}},
                                                 {{11}, {2, 3, 11, 9}},
                                                 {{2, 9, 11}, {11}},
                                                 {{70, 150}, {150, 33}},
                                                 {{4, 9, 11}, {11, 10}},
                                                 {{9, 11}, {4, 11, 1}},
                                                 {{2, 1, 9, 11}, {3, 11, 10}},
                                                 {{500, 3, 3}, {3, 3}},
                                                 {{1}, {1}},
                                                 {{2, 0}, {0, 2}},
                                                 {{0}, {0}},
                                                 {{0, 3}, {3, 2}},
                                                 {{0, 2, 3}, {1, 3, 2}},
                                                 {{2, 20, 0}, {0, 20}},
                                                 {{20, 1}, {1, 20}},
                                                 {{3, 2}, {2, 0}}};
  numpy_check numpy;
  for (const auto& [left, right] : shapes) {
    const auto a = seeded<double>(left, 1), b = seeded<double>(right, 2);
    numpy.let("a", a);
    numpy.let("b", b);
    numpy.expect("a @ b", matmul(a, b), 16);
  }
  CHECK(numpy.agrees());

  const array_of<double, 1> vector{1, 2};
  const array_of<double, 3> stack{{{1, 2}, {3, 4}}};
  static_assert(std::same_as<decltype(matmul(vector, vector)), array_of<double, 0>>);
  static_assert(std::same_as<decltype(matmul(stack(0), vector)), array_of<double, 1>>);
  static_assert(std::same_as<decltype(matmul(vector, stack)), array_of<double, 2>>);
  static_assert(std::same_as<decltype(matmul(stack, stack(0))), array_of<double, 3>>);
  static_assert(std::same_as<decltype(matmul(stack, squeeze(stack))), array_of<double>>);
  CHECK(item(matmul(vector, vector)) == 5);
  CHECK(values(matmul(vector, stack)) == list<double>{7, 10});

  const auto deepest = seeded<double>(extents(max_rank, 1), 3);
  CHECK(matmul(deepest, vector(slice(1))).rank() == max_rank - 1);
  CHECK(values(matmul(vector(slice(1)), deepest)) == values(deepest));
}

TEST_CASE("matmul promotes as NumPy does, and takes any expression") {
  const auto x = seeded<double>({12, 12}, 1);
  const auto z = seeded<c64>({12, 12}, 2);
  const auto n = seeded<int64_t>({12, 300}, 3, -2'000'000'000, 2'000'000'000);
  const auto flags = seeded<bool>({300, 12}, 4);
  numpy_check numpy;
  numpy.let("x", x);
  numpy.let("z", z);
  numpy.let("n", n);
  numpy.let("flags", flags);
  numpy.expect("x @ z", matmul(x, z), 16);
  numpy.expect("n @ n.T", matmul(n, transpose(n)));
  numpy.expect("n @ flags", matmul(n, flags));
  numpy.expect("x @ np.arange(12.)", matmul(x, arange<double>(12)), 16);
  auto wide = seeded<c128>({12, 12}, 5);
  numpy.let("old", wide);
  // The old elements keep the precision that the product lacks.
  numpy.expect("2 ** -40 * (z @ z).astype(complex) + 2j * old",
               matmul(z, z, into(wide), 0x1p-40, c128(0, 2)), 4);
  numpy.expect("(x @ x).astype(complex)", matmul(x, x, into(wide)), 16);
  CHECK(numpy.agrees());

  const array_of<c128, 2> a{{c128(0, 1), 2}, {0, 1}};
  CHECK(values(matmul(conj(a), transpose(a))) == list<c128>{5, 2, 2, 1});
}

TEST_CASE("a beta of 0 ignores NaN in the destination, and nothing ignores it in an operand") {
  const auto count_nan = [](const auto& e) {
    return std::ranges::count_if(values(e), [](double x) { return std::isnan(x); });
  };
  const auto filled = [](int64_t rows, int64_t columns, double value) {
    return from_values(list<double>(static_cast<std::size_t>(rows * columns), value),
                       extents{rows, columns});
  };
  for (const int64_t n : {2, 70}) {
    for (const int64_t columns : {int64_t{1}, n}) {
      for (const double alpha : {0, 1, 2}) {
        for (const int64_t depth : {int64_t{0}, n}) {
          auto out = filled(n, columns, nan);
          matmul(filled(n, depth, 1), filled(depth, columns, 1), into(out), alpha, 0);
          CHECK(values(out) == values(filled(n, columns, alpha * static_cast<double>(depth))));
        }
        auto out = filled(n, columns, 1);
        matmul(filled(n, n, nan), filled(n, columns, 0), into(out), alpha, 1);
        CHECK(count_nan(out) == n * columns);
      }
    }
  }
}

TEST_CASE("matmul copies only what BLAS has no form for, and at its own size") {
  constexpr int64_t n = 40;
  constexpr std::size_t matrix_bytes = sizeof(c128) * n * n;
  auto whole = seeded<c128>({2 * n, 2 * n}, 1);
  const auto a = seeded<c128>({n, n}, 2), stack = seeded<c128>({2, 3, n, n}, 3);
  auto out = a, outs = stack;
  const auto low = slice(n), high = slice(n, _), even = slice(_, _, 2);
  const auto copied = [](const auto& left, const auto& right, auto&& to) {
    return bytes_allocated([&] { matmul(left, right, into(to), 2, 1); });
  };
  CHECK(copied(a, a, out) == 0);
  CHECK(copied(transpose(a), whole(even, low), transpose(out)) == 0);
  CHECK(copied(conj(transpose(a)), a, out) == 0);
  CHECK(copied(a, conj(transpose(a)), out) == 0);
  CHECK(copied(conj(a), transpose(a), out) == 0);
  CHECK(copied(conj(a), conj(a), out) == 0);
  CHECK(copied(conj(a), a, out) == (on_device ? matrix_bytes : 0));
  CHECK(copied(conj(a), a(_, 0), out(0, _)) == 0);
  CHECK(copied(conj(a(_, 0)), a, out(_, 0)) <= sizeof(c128) * n);
  CHECK(copied(a(_, 0), a, out(_, 0)) == 0);
  CHECK(copied(whole(high, low), whole(low, high), whole(high, high)) == 0);
  CHECK(copied(stack, stack, outs) == 0);
  CHECK(copied(stack, a, outs) == 0);
  CHECK(copied(broadcast_to(a, stack.shape()), stack, outs) == 0);

  CHECK(copied(whole(even, even), a, out) == matrix_bytes);
  CHECK(copied(broadcast_to(whole(even, even), stack.shape()), stack, outs) == matrix_bytes);
  const auto reals = seeded<double>({n, n}, 4);
  CHECK(copied(broadcast_to(reals, stack.shape()), stack, outs) == matrix_bytes);
  CHECK(copied(out, a, out) == matrix_bytes);
  CHECK(bytes_allocated([&] { static_cast<void>(matmul(conj(transpose(reals)), reals)); }) ==
        matrix_bytes / 2);
}

TEST_CASE("a batch that meets one matrix is planned as a single product") {
  const auto planned = [](const shape_t<>& out, const shape_t<>& a, const shape_t<>& b) {
    using detail::row_major_strides;
    const auto plan = detail::plan_product(out, row_major_strides(out), a, row_major_strides(a), b,
                                           row_major_strides(b));
    return extents{plan.batch.rank, plan.rows.extent, plan.columns.extent};
  };
  CHECK(planned({2, 3, 4, 6}, {2, 3, 4, 5}, {5, 6}) == extents{0, 6, 24});
  CHECK(planned({7, 4, 1}, {4, 5}, {7, 5, 1}) == extents{0, 4, 7});
  CHECK(planned({7, 4, 1}, {7, 4, 5}, {5, 1}) == extents{0, 28, 1});
  CHECK(planned({2, 3, 4, 6}, {2, 3, 4, 5}, {2, 3, 5, 6}) == extents{1, 6, 4});
  CHECK(planned({2, 3, 4, 6}, {2, 3, 4, 5}, {2, 1, 5, 6}) == extents{1, 6, 12});
}

TEST_CASE("matmul names what is wrong, before it writes") {
  const auto of = [](const extents& shape) { return seeded<double>(shape, 1); };
  CHECK_THROWS_WITH_AS(
      (void)matmul(of({2, 3}), of({4, 5})),
      "matmul: shapes (2, 3) and (4, 5) differ on the axis that is summed: 3 and 4", shape_error);
  CHECK_THROWS_AS((void)matmul(of({3}), of({1})), shape_error);
  CHECK_THROWS_WITH_AS((void)matmul(of({}), of({2})),
                       "matmul: shapes () and (2,) include one of rank 0; scale with *",
                       shape_error);
  CHECK_THROWS_WITH_AS((void)matmul(of({2, 1, 1}), of({4, 3, 1, 1})),
                       "matmul: shapes (2, 1, 1) and (4, 3, 1, 1) do not broadcast on axis 1",
                       shape_error);
  CHECK_THROWS_AS((void)matmul(of({int64_t{1} << 40, 0}), of({0, int64_t{1} << 40})), shape_error);

  const auto a = of({2, 2});
  auto out = a;
  CHECK_THROWS_WITH_AS(matmul(a, of({2}), into(out)),
                       "matmul: into() has shape (2, 2), but the result has shape (2,)",
                       shape_error);
  CHECK_THROWS_WITH_AS(
      matmul(of({3, 2, 2}), a, into(wrap<space>(out.data(), {3, 2, 2}, {0, 2, 1}))),
      doctest::Contains("holds an element more than once"), shape_error);
  CHECK(values(out) == values(a));
  auto small = seeded<std::int8_t>({2, 2}, 1);
  CHECK_THROWS_WITH_AS(matmul(small, small, into(small), 300, 0),
                       "matmul: the scalar 300 does not fit int8", value_error);
}

}  // namespace
}  // namespace matmul_tests
