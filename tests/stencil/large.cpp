// Windows on grids large enough for threads, and for a GPU's columns, against padded slices.
#include "support/numpy.hpp"
#include "support/scrambler.hpp"

namespace large_windows_tests {

using namespace testing;
using namespace weft;

/// Reads along every axis and across two, with a weight of its own for each.
struct lopsided {
  template <class T>
  WEFT_HD T operator()(window_view<T, 2> w, T k) const {
    return w(-2) + 2 * w(1) - k * w(0);
  }
  template <class T>
  WEFT_HD T operator()(window_view<T, 2, 1> w, T k) const {
    return w(-2, 0) + 2 * w(1, -1) + 3 * w(2, 1) - k * w(0, 0);
  }
  template <class T>
  WEFT_HD T operator()(window_view<T, 1, 1, 1> w, T k) const {
    return w(-1, 0, 0) + 2 * w(1, -1, 0) + 3 * w(0, 1, -1) + 4 * w(1, 0, 1) - k * w(0, 0, 0);
  }
  template <class T>
  WEFT_HD T operator()(window_view<T, 1, 0, 1, 1> w, T k) const {
    return w(-1, 0, 0, 1) + 2 * w(1, 0, -1, 0) - k * w(0, 0, 0, 0);
  }
};

/// `code` is `lopsided` on NumPy's windows `w`.
template <class T, int... Radii>
void compare(numpy_check& numpy, const indices& shape, const std::string& code) {
  constexpr int rank = sizeof...(Radii);
  const array_of<T, rank> a = cast<T>(seeded<int>(shape, 1));
  numpy.let("a", a);
  using rule = boundary::rule<int>;
  for (const auto& [rules, python] :
       {std::pair{boundary::sides<int, int>(rule(boundary::wrap), rule(boundary::wrap)),
                  "['wrap','wrap']"},
        {{boundary::constant(5), rule(boundary::reflect)}, "[5,'reflect']"},
        {{rule(boundary::valid), rule(boundary::valid)}, "['valid','valid']"}}) {
    const auto w = window<Radii...>(a, rules);
    const array_of<T, rank> k =
        cast<T>(seeded<int>(indices(w.shape().begin(), w.shape().end()), 2));
    const array_of<T, rank> expected = map(lopsided{}, w, k);
    numpy.let("k", k);
    numpy.expect("(lambda w: " + code + ")(windows(a," + python_tuple(std::array{Radii...}) + ",[" +
                     python + "]*" + std::to_string(rank) + "))",
                 expected);
    // In place, beside a reduction that reads the old values.
    array_of<T, rank> out = k;
    auto total = zeros<double, space>({});
    fuse(store(out, map(lopsided{}, w, out)), store_sum(total, map(lopsided{}, w, out)));
    REQUIRE(values(out) == values(expected));
    const list<T> all = values(expected);
    REQUIRE(item(total) == std::accumulate(all.begin(), all.end(), 0.0));
  }
}

TEST_CASE_TEMPLATE("large windows agree with NumPy, alone and in a fused pass", T, float, double) {
  numpy_check numpy;
  compare<T, 2>(numpy, {200'003}, "w[...,0] + 2*w[...,3] - k*w[...,2]");
  for (const indices& shape : {indices{331, 512}, {3001, 47}}) {
    compare<T, 2, 1>(numpy, shape, "w[...,0,1] + 2*w[...,3,0] + 3*w[...,4,2] - k*w[...,2,1]");
  }
  if constexpr (std::same_as<T, float>) {
    compare<T, 1, 0, 1, 1>(numpy, {21, 5, 19, 128},
                           "w[...,0,0,1,2] + 2*w[...,2,0,0,1] - k*w[...,1,0,1,1]");
  }
  for (const indices& shape : {indices{29, 45, 128}, {37, 61, 75}}) {
    compare<T, 1, 1, 1>(
        numpy, shape,
        "w[...,0,1,1] + 2*w[...,2,0,1] + 3*w[...,1,2,0] + 4*w[...,2,1,2] - k*w[...,1,1,1]");
  }
  CHECK(numpy.agrees());
}

struct far_reaching {
  WEFT_HD int operator()(window_view<int, 4, 4, 4> w) const {
    return w(-4, 0, 0) + 2 * w(3, -4, 0) + 3 * w(0, 4, -3) + 4 * w(4, 0, 4);
  }
};

TEST_CASE("a window of a large radius agrees with rolls, also where its source is flipped") {
  const array_of<int, 3> a = seeded<int>({171, 161, 163}, 1);
  const auto check = [](const auto& u) {
    const auto at = [&](int i, int j, int k) {
      return eval(roll(roll(roll(u, -i, 0), -j, 1), -k, 2));
    };
    const auto out = eval(map(far_reaching{}, window<4>(u, boundary::wrap)));
    CHECK(item(count_nonzero(out != at(-4, 0, 0) + 2 * at(3, -4, 0) + 3 * at(0, 4, -3) +
                                        4 * at(4, 0, 4))) == 0);
  };
  check(a(_, _, _));
  check(flip(a, 0));
}

struct upwind {
  WEFT_HD double operator()(window_view<bundle<double, 3>, 2, 1> w, int k) const {
    return w(2 * k, 0)[0] + 2 * w(0, k)[1] + 3 * w(k, -k)[2] + 4 * w(-1, 0)[1];
  }
};

TEST_CASE("a window of wide bundles takes offsets that differ from point to point") {
  const array_of<double, 3> a = cast<double>(seeded<int>({3, 67, 131}, 1));
  const array_of<int, 2> k = seeded<int>({67, 131}, 2, -1, 1);
  const auto at = [&](int member, int i, int j) {
    return eval(roll(roll(a(member), -i, 0), -j, 1));
  };
  auto expected = zeros<double, space>({67, 131});
  for (const int each : {-1, 0, 1}) {
    expected += (k == each) * (at(0, 2 * each, 0) + 2 * at(1, 0, each) + 3 * at(2, each, -each) +
                               4 * at(1, -1, 0));
  }
  CHECK(values(map(upwind{}, window<2, 1>(bundled<3>(a), boundary::wrap), k)) == values(expected));
}

struct by_table {
  WEFT_HD float operator()(window_view<float, 1> w, int k) const {
    const float near[] = {w(-1), w(0), w(1)};
    int counts[3] = {};
    ++counts[k];
    return near[k] + static_cast<float>(counts[1]);
  }
};

TEST_CASE("each point has local arrays of its own") {
  const array_of<float, 1> a = arange<float>(200);
  const array_of<int, 1> k = arange<int>(198) % 3;
  CHECK(values(map(by_table{}, window<1>(a, boundary::valid), k)) ==
        values(cast<float>(arange<int>(198) + k + (k == 1))));
}

#ifdef __CUDACC__
struct corners {
  WEFT_HD std::uint8_t operator()(window_view<std::uint8_t, 1, 1> w) const {
    return static_cast<std::uint8_t>(w(-1, -1) + 2 * w(1, 1));
  }
};

void compare_corners(std::int64_t rows, std::int64_t columns) {
  const auto i = arange<std::int64_t>(rows)(_, newaxis);
  const auto j = arange<std::int64_t>(columns);
  const auto at = [&](int di, int dj) {
    return floor_mod(i + di, rows) * 7 + floor_mod(j + dj, columns) % 251;
  };
  auto a = empty<std::uint8_t, device>({rows, columns});
  a = cast<std::uint8_t>(at(0, 0));
  const auto e = map(corners{}, window<1>(a, boundary::wrap));
  const auto out = eval(e);
  CHECK(item(count_nonzero(out != cast<std::uint8_t>(at(-1, -1) + 2 * at(1, 1)))) == 0);
  CHECK(item(sum(e)) == item(sum(out)));
}

TEST_CASE("a window covers more than 2^32 elements" * doctest::test_suite("huge")) {
  compare_corners(66'001, 65'537);
  // Neighbours are more than 2^31 elements apart.
  compare_corners(2, (std::int64_t{1} << 31) + 5);
}
#endif

}  // namespace large_windows_tests
