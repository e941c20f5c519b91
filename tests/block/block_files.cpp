// Saving and loading block tensors, reading them with NumPy, and damaged files.
#include <filesystem>
#include <string>
#include <vector>

#include <weft/npz.hpp>

#include "io/files.hpp"
#include "support/numpy.hpp"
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

template <class Tensor>
bool is_stored_example(const Tensor& found) {
  static const auto expected = to<host>(stored_example());
  return found.labels() == expected.labels() && found.total_charge() == expected.total_charge() &&
         found.symmetry() == expected.symmetry() &&
         detail::blocks::are_identical(found.legs(), expected.legs()) &&
         values(found.elements()) == values(expected.elements());
}

TEST_CASE("a file of version 1 opens, and NumPy finds the same arrays in what is written now") {
  CHECK(is_stored_example(load_blocks<double, space>(version_1)));
  const scratch directory;
  const auto path = directory / "tensor.npz";
  save_blocks(path, stored_example());
  numpy_check numpy;
  const std::string archive = "np.load('" + path.string() + "')";
  numpy.expect(archive + "['elements']", stored_example().elements());
  numpy.expect(archive + "['blocks']", array<std::int64_t, 2>{{0, 1, 1}, {4, 2, 0}});
  numpy.expect(archive + "['sectors_0_1']", array<std::int64_t, 2>{{2, 1, 1}, {1, 0, 0}});
  const auto members = [](const std::string& file) {
    return "[(m.filename, m.CRC) for m in np.load('" + file + "').zip.infolist()]";
  };
  numpy.expect("np.bool(" + members(path) + " == " + members(version_1) + ")",
               array<bool, 0>(true));
  CHECK(numpy.agrees());
}

TEST_CASE("a tensor loads however NumPy saves it again") {
  const scratch directory;
  REQUIRE(run_oracle("npz_oracle.py", directory.write(contents(version_1))));
  CHECK(directory.entries() == 13);
  for (const auto& entry : std::filesystem::directory_iterator(directory.path())) {
    CAPTURE(entry.path());
    CHECK(is_stored_example(load_blocks<double, space>(entry.path())));
  }
}

TEST_CASE("tensors, sums of them and arrays share an archive") {
  const scratch directory;
  const auto path = directory / "state.npz";
  const auto t = stored_example();
  save_npz(path, {{"psi", t}, {"sweep", 4}, {"site/1", t + t}, {"e", t.elements()}});
  const npz_file file(path);
  CHECK(file.names() == names{"psi", "sweep", "site/1", "e"});
  CHECK((file.contains("psi") && file.is_block_tensor("site/1") && !file.is_block_tensor("e")));
  CHECK(file.dtype("psi") == "float64");
  CHECK(is_stored_example(load_blocks<double, space>(file, "psi")));
  CHECK(distance(load_blocks<double, space>(file, "site/1"), eval(t + t)) == 0);
  numpy_check numpy;
  numpy.expect("np.load('" + path.string() + "')['site/1/elements'] / 2", t.elements());
  CHECK(numpy.agrees());

  check_message(failure_of([&] { return file.load<double>("psi"); }), path, "use load_blocks");
  check_message(failure_of([&] { return load_blocks<double>(file, "e"); }), path,
                "no block tensor 'e'");
  check_message(failure_of([&] { return load_blocks<double>(path); }), path, "npz_file(path)");
  check_message(failure_of<value_error>([&] { save_npz(path, {{"psi/blocks", 1}, {"psi", t}}); }),
                path, "inside the block tensor 'psi'");

  std::vector<npz_entry> entries;
  {
    auto local = t;
    entries.emplace_back("kept", local);
    local.elements() = 0;
  }
  save_npz(path, entries, {.compressed = true});
  CHECK(is_stored_example(load_blocks<double, space>(npz_file(path), "kept")));
}

TEST_CASE("a flipped bit in any array is an io_error, and elsewhere changes nothing") {
  const scratch directory;
  const auto path = directory.write("");
  const std::string whole = contents(version_1);
  for (std::size_t length = 0; length < whole.size(); length += 29) {
    directory.write(whole.substr(0, length));
    REQUIRE_THROWS_AS((void)load_blocks<double>(path), io_error);
  }
  bool is_in_array = false;
  for (std::size_t place = 0; place < whole.size(); ++place) {
    if (whole.compare(place, 6, "\x93NUMPY") == 0) is_in_array = true;
    if (whole.compare(place, 2, "PK") == 0) is_in_array = false;
    std::string damaged = whole;
    damaged[place] = static_cast<char>(damaged[place] ^ (1 << (place % 8)));
    directory.write(damaged);
    CAPTURE(place);
    bool is_right = true;
    const std::string message =
        failure_of([&] { is_right = is_stored_example(load_blocks<double>(path)); });
    REQUIRE(is_right);
    if (is_in_array) check_message(message, path, "checksum does not match");
  }
}

TEST_CASE("arrays with right checksums that make no tensor are an io_error") {
  const scratch directory;
  const auto path = directory / "tensor.npz";
  const npz_file sound(version_1);
  // Changes the first element of one table, or leaves the table out.
  const auto check_changed = [&](const std::string& table, std::int64_t first, const char* cause) {
    std::vector<npz_entry> entries;
    for (const std::string& name : sound.names()) {
      if (name == "elements") {
        entries.emplace_back(name, sound.load<double>(name));
      } else if (name.starts_with("label")) {
        entries.emplace_back(name, sound.load<std::uint8_t>(name));
      } else if (name != table || first != 0) {
        auto numbers = sound.load<std::int64_t>(name);
        if (name == table) *numbers.data() = first;
        entries.emplace_back(name, numbers);
      }
    }
    save_npz(path, entries);
    check_message(failure_of([&] { return load_blocks<double>(path); }), path, cause);
  };
  check_changed("weft_block_tensor", 2, "format version 2");
  check_changed("symmetry", std::int64_t{1} << 40, "too large");
  check_changed("leg_0", 3, "out of range");
  check_changed("sectors_0_1", 3, "not the combination of its parts");
  check_changed("sectors_1", -1, "it is damaged");
  check_changed("blocks", 1, "not those that its legs allow");
  check_changed("leg_1", 0, "no array 'leg_1'");
}

}  // namespace
}  // namespace block_files_test
