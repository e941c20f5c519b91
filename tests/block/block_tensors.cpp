// Block tensors: their blocks, elements, arithmetic and rearrangements, against their dense twins.
#include <cmath>
#include <cstdint>
#include <sstream>
#include <utility>

#include "twin.hpp"

namespace block_tensors_test {
namespace {

using namespace testing;
using namespace testing::twins;
using namespace weft;
using std::int64_t;

constexpr unsigned seeds = 36;

leg spin() { return {symmetry::u1(), direction::out, {{1, 1}, {-1, 2}}}; }

list<std::size_t> extents_of(const list<leg>& legs) {
  list<std::size_t> extents;
  for (const leg& each : legs) extents.push_back(static_cast<std::size_t>(each.extent()));
  return extents;
}

TEST_CASE("exactly the elements that conserve the charge are stored, each in one place") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    maker make(seed);
    auto t = make.tensor({"a", "b", "c"});
    const list<double> stored = values(t.elements()), dense = values(to_dense(t));
    list<std::size_t> index(3);
    std::size_t offset = 0, allowed = 0;
    do {
      bool conserves = true;
      for (int factor = 0; factor < make.group.size(); ++factor) {
        int sum = -t.total_charge()[factor];
        for (std::size_t axis = 0; axis < 3; ++axis) {
          const leg& own = t.legs()[axis];
          sum +=
              (own.direction() == direction::out ? 1 : -1) * charges_of(own)[index[axis]][factor];
        }
        const int modulus = make.group.modulus(factor);
        conserves = conserves && (modulus == 0 ? sum : sum % modulus) == 0;
      }
      allowed += conserves ? 1 : 0;
      REQUIRE(conserves == (dense[offset] != 0));
      REQUIRE(t.at({index.begin(), index.end()}) == dense[offset++]);
    } while (advance(index, extents_of(t.legs())));
    CHECK(allowed == stored.size());
    list<double> by_blocks;
    for (int64_t block = 0; block < t.block_count(); ++block) {
      for (const double x : values(t.block(t.sectors_of(block)))) by_blocks.push_back(x);
    }
    CHECK(by_blocks == stored);
    CHECK(values(from_dense(to_dense(t), t.legs(), t.labels(), t.total_charge()).elements()) ==
          stored);
  }
}

TEST_CASE("writing outside the blocks is refused") {
  blocks_of<> t({spin(), spin().dual()}, {"i", "j"});
  t.set({-1, 1}, 7);
  t.set({0, 1}, 0);
  t.block({0, 0}) = 2.0;
  CHECK(values(to_dense(t)) == list<double>{2, 0, 0, 0, 0, 0, 0, 7, 0});
  CHECK_THROWS_WITH_AS(t.set({0, 1}, 1), "set: the element (0, 1) of (i, j) is outside the blocks",
                       value_error);
  CHECK(!t.has_block({0, 1}));
  CHECK_THROWS_AS((void)t.block({0, 1}), value_error);
  CHECK_THROWS_AS((void)t.at({0, 3}), index_error);
  CHECK_THROWS_AS((void)t.at({0}), index_error);
  CHECK_THROWS_AS((void)t.sectors_of(2), index_error);

  const auto noisy = from_values(list<double>{NAN, 1e-9, 0, 0, 1, 0, 0, 0, 1}, shape_t<2>{3, 3});
  CHECK_THROWS_WITH_AS(
      (void)from_dense(noisy, t.legs(), t.labels()),
      "from_dense: 1 element over the tolerance 0 would lie outside the blocks of total charge 0",
      value_error);
  CHECK(std::isnan(from_dense(noisy, t.legs(), t.labels(), 0, 1e-8).at({0, 0})));
  CHECK_THROWS_AS((void)from_dense(noisy, t.legs(), t.labels(), 2, 10), value_error);
  CHECK_THROWS_AS((void)from_dense(noisy, {spin()}, {"i"}), shape_error);
}

TEST_CASE("bad symmetries, legs and labels are refused") {
  const symmetry u1 = symmetry::u1();
  static_assert(!std::convertible_to<double, charge>);
  CHECK_THROWS_AS(charge(int64_t{1} << 32), value_error);
  CHECK_THROWS_AS(symmetry::z(1), value_error);
  CHECK(leg(symmetry::z(3), direction::in, {{-1, 1}}).sectors()[0].charge == 2);
  CHECK_THROWS_WITH_AS(leg(u1, direction::in, {{{1, 2}, 1}}),
                       "leg: the charge (1, 2) does not suit U(1), which takes 1 component",
                       value_error);
  CHECK_THROWS_AS(leg(u1, direction::in, {{max_charge + 1, 1}}), value_error);
  CHECK_THROWS_AS(leg(u1, direction::in, {{0, 0}}), shape_error);
  CHECK_THROWS_AS(leg(u1, direction::in, {{0, INT64_MAX}, {1, 1}}), shape_error);
  CHECK_THROWS_WITH_AS(blocks_of<>({spin(), spin()}, {"i", "i"}),
                       "block_tensor: the labels (i, i) repeat 'i'", value_error);
  CHECK_THROWS_AS(blocks_of<>({spin(), spin()}, {"i"}), shape_error);
  CHECK_THROWS_WITH_AS(blocks_of<>({spin(), leg({}, direction::in, {{{}, 2}})}, {"i", "j"}),
                       "block_tensor: leg 0 has U(1) and leg 1 has no symmetry", value_error);
  names labels;
  while (labels.size() < 32) labels.push_back(std::to_string(labels.size()));
  CHECK_THROWS_WITH_AS(blocks_of<>(list<leg>(32, spin()), labels),
                       doctest::Contains("over the limit of 16777216"), shape_error);
  CHECK(blocks_of<>(list<leg>(32, spin()), labels, 30).block_count() == 32);
}

TEST_CASE("a tensor is a value, and one that was moved from is empty") {
  maker make(2);
  auto a = make.tensor({spin(), spin()}, {"i", "j"}, 0);
  const list<double> before = values(a.elements());
  auto copy = a;
  a.elements() = 0.0;
  const auto taken = std::move(copy.relabel("i", "k"));
  CHECK(values(taken.elements()) == before);
  CHECK(copy.elements().size() == 0);  // NOLINT(bugprone-use-after-move)
  CHECK(to_dense(copy).size() == 0);
  std::ostringstream text;
  text << taken;
  CHECK(text.str() ==
        "block_tensor with U(1), total charge 0, 2 blocks and 4 elements\n"
        "  k: out [1: 1, -1: 2]\n  j: out [1: 1, -1: 2]");
  random_generator generator(1), same(1);
  fill_random(a, generator);
  CHECK(values(a.elements()) == values(same.normal<double>({4})));
}

TEST_CASE("sums, scaling and inner products are those of the dense twins") {
  maker make(1);
  const auto a = make.tensor<number>({"a", "b", "c"});
  const auto b = make.tensor(a.legs(), {"x", "b", "z"}, a.total_charge());
  const list<number> x = twin_of(a).elements, y = twin_of(b).elements;
  list<number> expected;
  number inner = 0, plain = 0;
  double squares = 0;
  for (const number z : y) squares += std::norm(z);
  for (std::size_t i = 0; i < x.size(); ++i) {
    expected.push_back(number(0, 2) * x[i] - y[i] / std::sqrt(squares) + -x[i]);
    inner += std::conj(x[i]) * y[i];
    plain += x[i] * y[i];
  }
  // The expression owns its temporaries.
  const auto sum = number(0, 2) * blocks_of<number>(a) - b / norm(b) + -a;
  CHECK(distance(twin_of(eval(sum)).elements, expected) < 1e-14);
  CHECK(eval(sum).labels() == a.labels());
  CHECK(std::abs(item(vdot(a, b)) - inner) < 1e-13);
  CHECK(std::abs(item(dot(a, b)) - plain) < 1e-13);

  auto c = zeros_like(b);
  const double* const buffer = c.elements().data();
  ((c += b) *= 6.0) -= b;
  c /= 5.0;
  CHECK(distance(c, b) < 1e-15);
  CHECK(c.elements().data() == buffer);
}

TEST_CASE("tensors that are not alike cannot be added") {
  const blocks_of<> a({spin(), spin().dual()}, {"i", "j"});
  const auto refusal = [&](const blocks_of<>& b) -> std::string {
    try {
      (void)(a + b);
    } catch (const shape_error& refused) {
      return refused.what();
    }
    return "";
  };
  CHECK(refusal({a.legs(), {"j", "i"}}) ==
        "add: the tensors (i, j) and (j, i) have the label 'i' at different positions; permute or "
        "relabel one");
  CHECK(refusal({a.legs(), {"j", "k"}}).find("the label 'j' at") != std::string::npos);
  CHECK(refusal({a.legs(), {"k", "j"}}).empty());
  CHECK(refusal({a.legs(), a.labels(), 2}).ends_with("have the total charges 0 and 2"));
  CHECK(refusal({{spin(), spin()}, a.labels()}).ends_with("differ in the direction of 'j'"));
  CHECK(refusal({{spin()}, {"i"}}).ends_with("differ in rank"));
  CHECK(refusal(maker(2).diagonal(spin(), a.labels())).ends_with("use to_full"));
  CHECK(refusal({{spin(), {symmetry::u1(), direction::in, {{1, 1}, {3, 2}}}}, a.labels()}) ==
        "add: the leg 'j' differs in sector 1: charge -1 and extent 2 in the first tensor, but "
        "charge 3 and extent 2 in the second");
}

TEST_CASE("an operator's new leg is not paired with another leg of the state") {
  const leg half(symmetry::u1(), direction::out, {{1, 1}, {-1, 1}});
  blocks_of<> v({half, half}, {"a", "b"}), sz({half, half.dual()}, {"n", "b"});
  v.set({0, 1}, 0.6), v.set({1, 0}, 0.8), sz.set({0, 0}, 0.5), sz.set({1, 1}, -0.5);
  const auto y = contract(sz, v);
  CHECK_THROWS_AS((void)vdot(v, y), shape_error);
  CHECK_THROWS_AS((void)dot(y, 2.0 * v), shape_error);
  CHECK_THROWS_AS((void)(v - y), shape_error);
  CHECK_THROWS_AS(v += y, shape_error);
  CHECK(item(vdot(v, permute(y, {"a", "n"}))) == doctest::Approx((0.64 - 0.36) / 2));
}

TEST_CASE("permute, dagger, conj and twist move the twin's elements with the fermions' signs") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    maker make(seed);
    const auto t = seed % 5 == 4 ? make.diagonal<number>(make.leg(), {"a", "b"})
                                 : make.tensor<number>({"a", "b", "c", "d"});
    const names order = make.shuffled(t.labels());
    CHECK(twin_of(permute(t, order)).elements == summed({twin_of(t)}, order));
    CHECK(distance(to_full(t), t) == 0);

    // As bosons, the adjoint is the conjugate with its axes reversed.
    twin bosons = twin_of(t);
    for (leg& each : bosons.legs) each = leg({}, direction::out, {{{}, each.extent()}});
    for (number& z : bosons.elements) z = std::conj(z);
    const auto adjoint = dagger(t);
    CHECK(adjoint.labels() == names(t.labels().rbegin(), t.labels().rend()));
    CHECK(twin_of(adjoint).elements == summed({bosons}, adjoint.labels()));
    CHECK(adjoint.leg("a") == t.leg("a").dual());
    CHECK(distance(conj(t), permute(adjoint, t.labels())) == 0);

    list<number> twisted = twin_of(t).elements;
    const list<charge> last = charges_of(t.legs().back());
    for (std::size_t i = 0; i < twisted.size(); ++i) {
      if (make.group.is_odd(last[i % last.size()])) twisted[i] *= -1;
    }
    CHECK(twin_of(twist(t, t.labels().back())).elements == twisted);
  }
  CHECK_THROWS_WITH_AS((void)permute(blocks_of<>({spin()}, {"i"}), {"k"}),
                       "permute: there is no label 'k' in (i)", value_error);
}

TEST_CASE("a combined leg is the reshaped twin's axis, sorted by charge") {
  blocks_of<> t({spin(), spin(), spin().dual()}, {"a", "b", "c"}, -1);
  t.elements() = from_values(list<double>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  const auto joined = combine_legs(t, {"a", "b"}, "ab");
  CHECK(joined.leg("ab") == leg(symmetry::u1(), direction::out, {{-2, 4}, {0, 4}, {2, 1}}));
  const list<double> rows = values(to_dense(t));
  list<double> expected;
  for (const std::ptrdiff_t row : {4, 5, 7, 8, 1, 2, 3, 6, 0}) {
    expected.insert(expected.end(), rows.begin() + 3 * row, rows.begin() + 3 * row + 3);
  }
  CHECK(values(to_dense(joined)) == expected);
  CHECK_THROWS_AS((void)split_leg(joined, "c", {"x", "y"}), value_error);
  CHECK_THROWS_AS((void)combine_legs(t, {"a", "b"}, "c"), value_error);
}

TEST_CASE("combining legs changes no contraction, and splitting undoes it") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    maker make(seed);
    const auto a = make.tensor({"i", "x", "j", "k"});
    const auto b =
        make.tensor({a.leg("k").dual(), a.leg("j").dual(), make.leg(), a.leg("i").dual()},
                    {"k", "j", "y", "i"});
    const names parts = make.shuffled(names{"i", "j", "k"});
    const auto joined = combine_legs(a, parts, "all");
    CHECK(distance(contract(joined, combine_legs(b, parts, "all")), contract(a, b)) < 1e-14);
    CHECK(distance(permute(split_leg(joined, "all", parts), a.labels()), a) == 0);

    const leg plain(make.group, joined.leg("all").direction(), joined.leg("all").sectors());
    if (make.group.is_fermionic()) {
      CHECK_THROWS_AS(
          (void)(joined + blocks_of<>({plain, a.leg("x")}, joined.labels(), a.total_charge())),
          shape_error);
    }

    // Through a dual, and two deep.
    const auto twice = dagger(combine_legs(combine_legs(a, {"k", "i"}, "ki"), {"x", "ki"}, "xki"));
    const auto undone = split_leg(split_leg(twice, "xki", {"x", "ki"}), "ki", {"k", "i"});
    CHECK(distance(permute(undone, {"k", "j", "x", "i"}), dagger(a)) == 0);
  }
}

}  // namespace
}  // namespace block_tensors_test
