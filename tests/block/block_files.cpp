// Saving and loading block tensors, reading them with NumPy, and damaged files.
#include <string>

#include <weft/npy.hpp>

#include "support/numpy.hpp"
#include "support/scratch.hpp"
#include "twin.hpp"

namespace block_files_test {
namespace {

using namespace testing;
using namespace testing::twins;
using namespace weft;

constexpr auto version_1 = WEFT_TESTS_DIR "/block/version_1.npz";

/// What that file holds.
blocks_of<> stored_example() {
  const leg site(symmetry::u1() * symmetry::fermion_parity(), direction::in,
                 {{{1, 1}, 2}, {{0, 0}, 1}});
  blocks_of<> t({site, site, site.dual()}, {"a", "b", "σ"}, {-1, 1});
  t.elements() = from_values(list<double>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  return combine_legs(t, {"a", "b"}, "ab");
}

TEST_CASE("a tensor comes back whole") {
  const scratch directory;
  const auto path = directory / "tensor.npz";
  for (unsigned seed = 0; seed < 12; ++seed) {
    maker make(seed);
    const auto full = make.tensor<number>({"a", "", "c d"});
    for (const auto& t :
         {full, combine_legs(full, {"c d", "a"}, "both"), contract(full, conj(full)),
          make.diagonal<number>(make.leg(), {"i", "j"})}) {
      save_blocks(path, t);
      const auto back = load_blocks<number, space>(path);
      CHECK(distance(back, t) == 0);
      CHECK(back.labels() == t.labels());
      CHECK(back.is_diagonal() == t.is_diagonal());
      CHECK(back.symmetry() == t.symmetry());
      CHECK(detail::blocks::are_identical(back.legs(), t.legs()));
    }
  }
  CHECK_THROWS_AS((void)load_blocks<double>(path), io_error);
}

TEST_CASE("a file of version 1 opens, and is what would be written now") {
  const auto back = load_blocks<double, space>(version_1);
  CHECK(distance(split_leg(back, "ab", {"a", "b"}),
                 split_leg(stored_example(), "ab", {"a", "b"})) == 0);
  const scratch directory;
  const auto path = directory / "tensor.npz";
  save_blocks(path, stored_example());
  CHECK(contents(path) == contents(version_1));
}

TEST_CASE("NumPy opens the archive, and what it saves again loads") {
  const scratch directory;
  const auto path = directory / "tensor.npz";
  numpy_check numpy;
  const std::string archive = "np.load('" + std::string(version_1) + "')";
  numpy.expect(archive + "['elements']", stored_example().elements());
  numpy.expect(archive + "['blocks']", array<std::int64_t, 2>{{0, 1, 1}, {4, 2, 0}});
  numpy.expect("np.savez(open('" + path.string() + "', 'wb'), **" + archive + ") or " + archive +
                   "['sectors_0_1']",
               array<std::int64_t, 2>{{2, 1, 1}, {1, 0, 0}});
  REQUIRE(numpy.agrees());
  CHECK(distance(load_blocks<double, space>(path), stored_example()) == 0);
}

TEST_CASE("a damaged file is an io_error, or else a sound tensor") {
  const scratch directory;
  const auto path = directory.write("");
  const std::string whole = contents(version_1);
  for (std::size_t length = 0; length < whole.size(); length += 29) {
    directory.write(whole.substr(0, length));
    REQUIRE_THROWS_AS((void)load_blocks<double>(path), io_error);
  }
  directory.write(whole + "x");
  CHECK_THROWS_AS((void)load_blocks<double>(path), io_error);
  int refused = 0;
  for (std::size_t place = 0; place < whole.find("PK\1\2"); ++place) {
    if (whole[place] >= ' ' || whole[place] == '\n') continue;
    std::string damaged = whole;
    damaged[place] = static_cast<char>(damaged[place] ^ (place % 2 == 0 ? 0x41 : 0x80));
    directory.write(damaged);
    try {
      const auto sound = load_blocks<double>(path);
      REQUIRE(sound.elements().size() == 12);
    } catch (const io_error&) {
      ++refused;
    }
  }
  CHECK(refused > 300);

  std::string later = whole;
  later[later.find('\n', later.find("(3,)")) + 1] = 2;
  directory.write(later);
  CHECK_THROWS_WITH_AS((void)load_blocks<double>(path), doctest::Contains("format version 2"),
                       io_error);
  save_npy(path, array<double, 1>{1, 2});
  CHECK_THROWS_WITH_AS((void)load_blocks<double>(path),
                       doctest::Contains("whose next array is 'weft_block_tensor'"), io_error);
}

}  // namespace
}  // namespace block_files_test
