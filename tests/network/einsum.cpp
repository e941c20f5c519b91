// einsum, tensordot and ncon, against NumPy.
#include <algorithm>
#include <complex>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <weft/network.hpp>

#include "support/numpy.hpp"

namespace einsum_test {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;
using wide = std::complex<double>;

/// Seeded subscripts, and operands for them in any order of axes, reversed or strided.
template <class T>
class random_einsum {
 public:
  random_einsum(unsigned seed, const list<int64_t>& extents_to_choose) : random_(seed) {
    const std::string letters = "abcZYX";
    list<int64_t> extents(letters.size()), ellipsis(below(3));
    for (int64_t& extent : extents) extent = extents_to_choose[below(extents_to_choose.size())];
    for (int64_t& extent : ellipsis) extent = 2 + static_cast<int64_t>(below(2));
    std::string used;
    bool has_ellipsis = false;
    for (std::size_t count = 1 + below(4); views.size() < count;) {
      std::string own;
      list<int64_t> shape;
      int64_t size = 1;
      // One letter may be broadcast in this operand.
      const std::size_t shortened = below(4 * letters.size());
      for (std::size_t rank = below(5); own.size() < rank && size < 2000; size *= shape.back()) {
        const std::size_t letter = below(letters.size());
        own += letters[letter];
        shape.push_back(letter == shortened ? 1 : extents[letter]);
      }
      used += own;
      if (below(4) == 0) {
        const std::size_t place = below(own.size() + 1), taken = below(ellipsis.size() + 1);
        own.insert(place, "...");
        shape.insert(shape.begin() + static_cast<int64_t>(place),
                     ellipsis.end() - static_cast<int64_t>(taken), ellipsis.end());
        has_ellipsis = true;
      }
      subscripts += (views.empty() ? "" : ",") + own;
      add_operand(shape);
    }
    if (below(4) == 0) return;
    std::string output;
    for (const char letter : letters) {
      if (used.find(letter) != std::string::npos && below(2) == 0) output += letter;
    }
    std::shuffle(output.begin(), output.end(), random_);
    if (has_ellipsis) output.insert(below(output.size() + 1), "...");
    subscripts += "->" + output;
  }

  array_of<T> result() const {
    const auto& v = views;
    switch (v.size()) {
      case 1: return einsum(subscripts, v[0]);
      case 2: return einsum(subscripts, v[0], v[1]);
      case 3: return einsum(subscripts, v[0], v[1], v[2]);
      default: return einsum(subscripts, v[0], v[1], v[2], v[3]);
    }
  }

  std::string subscripts;
  list<view<T, dyn, space>> views;

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  /// Whole numbers, so that every order of the sums gives the same bits.
  void add_operand(const list<int64_t>& shape) {
    list<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    if (below(2) == 0) std::shuffle(order.begin(), order.end(), random_);
    list<int64_t> strides(shape.size());
    int64_t size = below(8) == 0 ? 2 : 1, first = 0;
    std::reverse(order.begin(), order.end());
    for (const std::size_t axis : order) {
      const bool is_reversed = below(12) == 0 && shape[axis] > 0;
      strides[axis] = is_reversed ? -size : size;
      if (is_reversed) first += size * (shape[axis] - 1);
      size *= std::max<int64_t>(shape[axis], 1) + (below(8) == 0 ? 1 : 0);
    }
    list<T> elements(static_cast<std::size_t>(size));
    for (T& element : elements) {
      element = static_cast<T>(static_cast<int>(below(7)) - 3);
      if constexpr (std::same_as<T, wide>) element.imag(static_cast<double>(below(3)));
    }
    owners_.push_back(from_values(elements));
    views.push_back(wrap<space>(owners_.back().data() + first, shape, strides));
  }

  std::mt19937 random_;
  list<array_of<T, 1>> owners_;
};

template <class T>
void compare_random(numpy_check& numpy, unsigned cases, const list<int64_t>& extents) {
  for (unsigned seed = 0; seed < cases; ++seed) {
    const random_einsum<T> made(seed, extents);
    std::string call = "np.einsum('" + made.subscripts + "'";
    for (std::size_t i = 0; i < made.views.size(); ++i) {
      numpy.let("x" + std::to_string(i), made.views[i]);
      call += ", x" + std::to_string(i);
    }
    numpy.expect(call + ")", made.result());
  }
}

TEST_CASE("einsum equals NumPy's on random subscripts and layouts") {
  numpy_check numpy;
  compare_random<double>(numpy, 600, {1, 2, 2, 3, 3, 4, 5});
  compare_random<double>(numpy, 60, {0, 2, 3, 4});
  // Wide enough for a factor to be batched where it lies.
  compare_random<double>(numpy, 200, {2, 2, 2, 3, 3, 33});
  compare_random<wide>(numpy, 150, {1, 2, 3, 4, 7});
  compare_random<std::int32_t>(numpy, 100, {1, 2, 3, 4, 7});
  CHECK(numpy.agrees());
}

TEST_CASE("the two-site Hamiltonian, tensordot and ncon equal NumPy's") {
  numpy_check numpy;
  const auto named = [&](const char* name, const list<int64_t>& shape, unsigned seed) {
    auto made = seeded<double>(shape, seed, -1, 1);
    numpy.let(name, made);
    return made;
  };
  const auto l = named("l", {34, 5, 34}, 1), x = named("x", {34, 2, 2, 33}, 2);
  const auto w = named("w", {5, 5, 2, 2}, 3), r = named("r", {33, 5, 33}, 4);
  numpy.expect(
      "np.einsum('awb,bstd,wxus,xyvt,cyd->auvc', l, x, w, w, r, optimize=('optimal', 1e9))",
      einsum("awb,bstd,wxus,xyvt,cyd->auvc", l, x, w, w, r), 64);
  numpy.expect(
      "np.einsum('awb,bstd,wxus,xyvt,cyd->cvua', l, x, w, w, r, optimize=('optimal', 1e9))",
      einsum("cyd,xyvt,wxus,bstd,awb->cvua", r, w, w, x, l), 64);
  numpy.expect("np.tensordot(l, x, 1)", tensordot(l, x, 1), 16);
  numpy.expect("np.tensordot(w, w, 0)", tensordot(w, w, 0), 16);
  numpy.expect("np.tensordot(w, x[0, :, :, :3])", tensordot(w, x(0, _, _, slice(3))), 16);
  numpy.expect("np.tensordot(x, w, ([2, 1], [-2, 3]))", tensordot(x, w, {2, 1}, {-2, 3}), 16);
  numpy.expect("np.einsum('awb,wxss->bxa', l, w)", ncon({{-3, 1, -1}, {1, -2, 2, 2}}, l, w), 16);
  numpy.expect(
      "np.einsum('awb,bxc,wxst->acts', l, l, w)",
      ncon({{-1, 1, 2}, {2, 3, -2}, {1, 3, -4, -3}}, list<array_of<double>>{l, l, w}, {3, 1, 2}),
      64);
  CHECK(numpy.agrees());
}

TEST_CASE("operands of any type and form are promoted before they are multiplied") {
  const array_of<std::int32_t, 1> n{1 << 30, 3};
  const array_of<double, 1> x{4, 0.5};
  static_assert(std::same_as<decltype(einsum("i,i", n, x)), array_of<double>>);
  static_assert(std::same_as<decltype(tensordot(n, array_of<float>())), array_of<double>>);
  CHECK(item(einsum("i,i", n, x)) == 4.0 * (1 << 30) + 1.5);
  CHECK(item(einsum("i,i", arange<double>(2), x)) == 0.5);
#ifndef __CUDACC__
  const array<bool, 2> links{{false, true}, {true, true}};
  CHECK(values(einsum("ij,jk", links, links)) == list<bool>{true, true, true, true});
  CHECK(values(einsum("ij->i", links(slice(1), slice(1)))) == list<bool>{false});
#endif
}

TEST_CASE("the result is a new array even where NumPy's would be a view") {
  const auto a = seeded<double>({2, 3}, 1);
  const auto same = einsum("ij->ij", a);
  CHECK(same.data() != a.data());
  CHECK(values(same) == values(a));
}

TEST_CASE("unequal extents name the label and both operands") {
  const auto a = seeded<double>({2, 3}, 1), one = seeded<double>({1, 3}, 1);
  CHECK_THROWS_WITH_AS((void)einsum("ij,jk", a, a),
                       "einsum: the label 'j' has extent 3 in operand 0 and 2 in operand 1",
                       shape_error);
  CHECK_THROWS_WITH_AS((void)einsum("ii", one),
                       "einsum: the label 'i' has extent 1 in operand 0 and 3 in operand 0",
                       shape_error);
  // Only einsum broadcasts.
  CHECK_THROWS_AS((void)tensordot(a, one), shape_error);
  CHECK_THROWS_AS((void)ncon({{1, 2}, {1, 2}}, a, one), shape_error);
}

}  // namespace
}  // namespace einsum_test
