// `map` and `iterate` of distributed arrays against the same on whole arrays on the host, bit for
// bit, on seeded random decompositions, rules and counts.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "mpi/ranks.hpp"
#include "support/stirred.hpp"

namespace windows_tests {

using namespace weft;
using namespace testing;
using word = std::uint32_t;
using rule = boundary::rule<word>;
using ends = boundary::sides<word, word>;

struct one_field {
  template <class Window>
  WEFT_HD word operator()(Window u, word gain, std::int64_t step) const {
    const word total = stirred(u);
    return (total ^ total >> 7) * gain + static_cast<word>(step);
  }
};

/// A window of pairs, one of other radii, a bare field, a read-only window, and two constants.
struct many_fields {
  template <class Pairs, class Words, class Fixed>
  WEFT_HD auto operator()(Pairs p, Words w, std::uint8_t bare, Fixed fixed, word a, int b) const {
    const bundle<word, 2> pair = stirred(p);
    const word single = stirred(w);
    return outputs{bundle{pair[1] + single, pair[0] + bare}, single * a + stirred(fixed),
                   (pair[0] >> 5) + bare + static_cast<word>(b)};
  }
};

struct bare_and_around {
  WEFT_HD word operator()(word u, window_view<word, 1, 1> around, std::int64_t step) const {
    return one_field{}(around, u | 1, step);
  }
};

struct no_neighbours {
  WEFT_HD auto operator()(bundle<word, 2> u, std::int64_t step) const {
    return bundle{u[1] * 3 + static_cast<word>(step), u[0] ^ u[1] >> 3};
  }
};

/// A decomposition and rules that every rank draws alike, for windows of up to `widest`. Blocks are
/// often empty or thinner than the radius, and an exchange serves from one to four steps.
template <int Rank>
class scene {
 public:
  using radii = std::array<int, std::size_t{Rank}>;

  scene(MPI_Comm comm, int seed, const radii& widest)
      : comm_(comm), draws_(seed), options_(draws_.options_for(shape_, size_of(comm))) {
    const std::int64_t depth = 1 + draws_.up_to(3);
    for (std::size_t axis = 0; axis < widest.size(); ++axis) {
      options_.halo.values[axis] = depth * widest[axis] + draws_.up_to(1);
      if (options_.blocks.empty() && draws_.up_to(1) > 0) shape_[axis] += 24 / Rank;
      is_ring_[axis] = options_.periodic.values[axis] && draws_.up_to(2) > 0;
      for (int& rim : rims_[axis]) rim = !is_ring_[axis] && draws_.up_to(3) == 0 ? widest[axis] : 0;
    }
  }

  std::int64_t up_to(std::int64_t most) { return draws_.up_to(most); }
  mpi::decomposition<Rank> grid() const { return {comm_, shape_, options_}; }

  /// The same with one more axis, of two elements.
  mpi::decomposition<Rank + 1> grid_of_pairs(int axis) const {
    const auto insert = [&](auto& values, auto value) {
      values.insert(values.begin() + axis, value);
    };
    mpi::options more = options_;
    const auto parts = grid().parts();
    more.parts.values.assign(parts.begin(), parts.end());
    insert(more.parts.values, 1);
    insert(more.halo.values, axis);
    insert(more.periodic.values, axis == 1);
    if (!more.blocks.empty()) insert(more.blocks, std::vector<std::int64_t>{2});
    std::vector<std::int64_t> extents(shape_.begin(), shape_.end());
    insert(extents, 2);
    return {comm_, shape_t<Rank + 1>(extents), more};
  }

  /// New rules for each axis. A narrower window's ordinary twin lacks some of the rim, so it must
  /// not wrap round to that.
  auto rules(bool is_widest = true) {
    return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
      return std::array{ends{next_rule(Axes, 0, is_widest), next_rule(Axes, 1, is_widest)}...};
    }(std::make_index_sequence<std::size_t{Rank}>{});
  }

  bool has_points() const {
    for (std::size_t axis = 0; axis < rims_.size(); ++axis) {
      if (shape_[axis] <= rims_[axis][0] + rims_[axis][1]) return false;
    }
    return true;
  }

  /// What an ordinary call takes of `whole`, for a window of these radii: no more rim than it
  /// reads.
  template <class Whole>
  auto seen(Whole& whole, const radii& own = {}, int bundled_axis = Rank) const {
    mpi::box<static_rank_v<Whole>> part{{}, whole.shape()};
    for (std::size_t axis = 0; axis < rims_.size(); ++axis) {
      const std::size_t at = axis + (std::cmp_less(axis, bundled_axis) ? 0 : 1);
      part.start[at] = std::max(rims_[axis][0] - own[axis], 0);
      part.shape[at] -= part.start[at] + std::max(rims_[axis][1] - own[axis], 0);
    }
    return detail::ranks::part_of(whole, part);
  }

 private:
  rule next_rule(std::size_t axis, std::size_t side, bool is_widest) {
    if (is_ring_[axis]) return boundary::wrap;
    if (rims_[axis][side] > 0) return boundary::valid;
    const rule all[] = {boundary::edge, boundary::reflect, boundary::symmetric,
                        boundary::constant(static_cast<word>(up_to(99))), boundary::wrap};
    const bool may_wrap =
        options_.periodic.values[axis] && (is_widest || rims_[axis][1 - side] == 0);
    return all[up_to(may_wrap ? 4 : 3)];
  }

  MPI_Comm comm_;
  random_grids draws_;
  shape_t<Rank> shape_;
  mpi::options options_;
  std::array<bool, std::size_t{Rank}> is_ring_{};
  std::array<std::array<int, 2>, std::size_t{Rank}> rims_{};
};

/// The same random values, whole and spread. The halos start with values that nothing should read.
template <class T, int Rank>
struct twins {
  array<T, Rank> whole;
  spread<T, Rank> parts;

  twins(const mpi::decomposition<Rank>& grid, int seed)
      : whole(cast<T>(cast<word>(counting<std::int64_t>(grid.shape(), seed) * 2654435761) >> 3)),
        parts(grid) {
    assign(parts.padded(), T{77});
    parts = to<space>(grid.local(whole));
  }

  bool agree() const { return values(parts.local()) == values(parts.grid().local(whole)); }
};

template <int... Radii>
auto window_with(auto&& e, const auto& rules) {
  return std::apply([&](const auto&... each) { return window<Radii...>(e, each...); }, rules);
}

void on_seeds(int count, const auto& body) {
  on_every_count([&](MPI_Comm comm) {
    for (int seed = 0; seed < count; ++seed) {
      INFO("seed ", seed);
      body(comm, 1000 * size_of(comm) + seed);
    }
  });
}

template <int... Radii>
void check_one_field(MPI_Comm comm, int seed) {
  constexpr int rank = sizeof...(Radii);
  scene<rank> drawn(comm, seed, {Radii...});
  const auto grid = drawn.grid();
  const auto rules = drawn.rules();
  const std::int64_t steps = drawn.up_to(9);
  twins<word, rank> u(grid, 1);
  twins<word, rank> gain(grid, 2);
  twins<word, rank> next(grid, 3);

  const auto around = window_with<Radii...>(u.parts, rules);
  iterate(steps, one_field{}, around, std::as_const(gain.parts), step_number);
  map(one_field{}, around, gain.parts, std::int64_t{5}, into(next.parts));
  map(one_field{}, around, next.parts, std::int64_t{6}, into(u.parts));
  if (drawn.has_points()) {
    const auto all = window_with<Radii...>(u.whole, rules);
    iterate(steps, one_field{}, all, drawn.seen(gain.whole), step_number);
    map(one_field{}, all, drawn.seen(gain.whole), std::int64_t{5}, into(drawn.seen(next.whole)));
    map(one_field{}, all, drawn.seen(next.whole), std::int64_t{6}, into(drawn.seen(u.whole)));
  }
  CHECK(u.agree());
  CHECK(gain.agree());
  CHECK(next.agree());
}

TEST_CASE("a field on any ranks has the bits of one process, under every rule") {
  on_seeds(30, check_one_field<3>);
  on_seeds(20, check_one_field<2, 1>);
  on_seeds(10, check_one_field<1, 1, 1>);
}

TEST_CASE("so have bundles, bare fields and read-only windows, whose radii differ") {
  on_seeds(20, [](MPI_Comm comm, int seed) {
    scene<2> drawn(comm, seed, {2, 2});
    const auto grid = drawn.grid();
    const auto axis = static_cast<int>(drawn.up_to(2));
    const std::array rules{drawn.rules(false), drawn.rules(), drawn.rules(false)};
    const std::int64_t steps = drawn.up_to(9);
    twins<word, 3> pairs(drawn.grid_of_pairs(axis), 1);
    twins<word, 2> words(grid, 2);
    twins<std::uint8_t, 2> bare(grid, 3);
    twins<word, 2> fixed(grid, 4);
    twins<word, 2> next(grid, 5);

    const auto advance = [&](auto p, auto w, auto&& b, auto f, const auto& factor, auto targets) {
      const auto of_pairs = window_with<1, 1>(p, rules[0]);
      const auto of_words = window_with<0, 2>(*w, rules[1]);
      const auto of_fixed = window_with<2, 1>(*f, rules[2]);
      iterate(steps, many_fields{}, of_pairs, of_words, b, of_fixed, factor, 3);
      map(many_fields{}, of_pairs, of_words, b, of_fixed, factor, 4, targets);
    };
    advance(bundled<2>(pairs.parts, axis), &words.parts, bare.parts, &std::as_const(fixed.parts),
            full<word, space>({}, 9), into(bundled<2>(pairs.parts, axis), next.parts, bare.parts));
    if (drawn.has_points()) {
      const auto seen_words = drawn.seen(words.whole, {0, 2});
      const auto seen_fixed = drawn.seen(fixed.whole, {2, 1});
      advance(bundled<2>(drawn.seen(pairs.whole, {1, 1}, axis), axis), &seen_words,
              drawn.seen(bare.whole), &seen_fixed, full<word>({}, 9),
              into(bundled<2>(drawn.seen(pairs.whole, {}, axis), axis), drawn.seen(next.whole),
                   drawn.seen(bare.whole)));
    }
    CHECK(pairs.agree());
    CHECK(words.agree());
    CHECK(bare.agree());
    CHECK(fixed.agree());
    CHECK(next.agree());
  });
}

TEST_CASE("so have blocks that are large enough for several steps in a pass") {
  const ends ring{rule(boundary::wrap), rule(boundary::wrap)};
  const ends walls{rule(boundary::reflect), boundary::constant(word{7})};
  for (const auto& [size, rules] :
       {std::pair(1, std::array{ring, ring}), {2, {ring, ring}}, {3, {walls, ring}}}) {
    on_ranks(size, [&, each = rules](MPI_Comm comm) {
      const mpi::decomposition grid(comm, {787, 509},
                                    {.halo = {8, 1}, .periodic = true, .parts = {0, 1}});
      twins<word, 2> u(grid, 1);
      const twins<word, 2> gain(grid, 2);
      iterate(7, one_field{}, window_with<2, 1>(u.parts, each), gain.parts, step_number);
      iterate(7, one_field{}, window_with<2, 1>(u.whole, each), gain.whole, step_number);
      CHECK(u.agree());
    });
  }
}

TEST_CASE("an operand that is also the state sees each step's values") {
  on_seeds(6, [](MPI_Comm comm, int seed) {
    scene<2> drawn(comm, seed, {1, 1});
    const auto rules = drawn.rules();
    twins<word, 2> u(drawn.grid(), 1);
    iterate(5, bare_and_around{}, u.parts, window_with<1>(u.parts, rules), step_number);
    if (drawn.has_points()) {
      iterate(5, bare_and_around{}, drawn.seen(u.whole), window_with<1>(u.whole, rules),
              step_number);
    }
    CHECK(u.agree());
  });
}

TEST_CASE("steps without a window need no halo") {
  on_every_count([](MPI_Comm comm) {
    twins<word, 2> u(mpi::decomposition(comm, {5, 2}, {.parts = {0, 1}}), 1);
    iterate(300, no_neighbours{}, bundled<2>(u.parts, -1), step_number);
    iterate(300, no_neighbours{}, bundled<2>(u.whole, -1), step_number);
    CHECK(u.agree());
  });
}

}  // namespace windows_tests
