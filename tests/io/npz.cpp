// `.npz` archives: loading what NumPy writes, saving what it reads, and refusing damage.
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <future>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/npz.hpp>

#include "io/files.hpp"
#include "support/numpy.hpp"

namespace npz_tests {
namespace {

namespace fs = std::filesystem;
using namespace testing;
using namespace weft;
using names = list<std::string>;

/// An archive that npz_oracle.py wrote.
fs::path from_numpy(const std::string& name) {
  static const scratch directory;
  static const bool written = run_oracle("npz_oracle.py", directory.path());
  REQUIRE(written);
  return directory / (name + ".npz");
}

list<double> counted(std::size_t count) {
  list<double> all(count);
  std::iota(all.begin(), all.end(), 0.0);
  return all;
}

void check_refused(const fs::path& path, const std::string& cause) {
  check_message(failure_of([&] { return npz_file(path).load<std::uint8_t>("a"); }), path, cause);
}

TEST_CASE("npz: whatever NumPy writes loads") {
  for (const std::string kind : {"plain", "compressed"}) {
    for (const char* form : {"", "-reversed", "-extra", "-piped", "-zip64", "-commented"}) {
      CAPTURE(kind + form);
      const npz_file file(from_numpy(kind + form));
      const auto large = file.load<double, 3, space>("large");
      CHECK(large.shape() == shape_t<3>{67, 71, 73});
      CHECK(values(large) == counted(std::size_t{67} * 71 * 73));
      CHECK(values(file.load<double, 2, space>("grid")) == counted(12));
      CHECK(item(file.load<double, 0, space>("time")) == 0.5);
      CHECK(file.load<float, dyn, space>("none").shape() == shape_t<2>{0, 3});
      CHECK(item(file.load<std::complex<double>>("σ/x y")) == std::complex<double>(1, 2));
      CHECK(values(file.load<std::int64_t>("decoy")) == list<std::int64_t>{0x06054B50, 0, 0, 0});
      file.verify();
    }
  }
}

TEST_CASE("npz: names, shapes and types can be looked up") {
  const fs::path path = from_numpy("compressed");
  const npz_file file(path);
  CHECK(file.names() == names{"grid", "large", "time", "none", "title", "σ/x y", "decoy"});
  CHECK((file.contains("grid") && !file.contains("Grid") && !file.is_block_tensor("σ")));
  CHECK(file.shape("large") == shape_t<3>{67, 71, 73});
  CHECK(file.dtype("large") == "int32");
  CHECK(file.dtype("σ/x y") == "complex64");
  CHECK(file.dtype("title") == "<U4");
  CHECK(npz_file(from_numpy("empty")).names().empty());

  check_message(failure_of([&] { return file.shape("u"); }), path, "no array 'u' among (grid, ");
  check_message(failure_of([&] { return file.load<float>("grid"); }), path,
                "'grid': it holds float64");
  check_message(failure_of([&] { return file.load<double, 1>("grid"); }), path, "have rank 1");
  check_message(failure_of([&] { return file.load<double>("title"); }), path, "string dtype");
  CHECK(file.load<double>("grid").size() == 12);
}

TEST_CASE("npz: NumPy reads arrays, views, expressions and numbers, compressed or not") {
  const scratch directory;
  const auto u = seeded<double>({300, 400}, 1);
  const array<std::int16_t, 1> on_host{1, -2};
  numpy_check numpy;
  numpy.let("u", u);
  for (const bool compressed : {false, true}) {
    const fs::path path = directory / (compressed ? "compressed" : "plain");
    save_npz(path,
             {{"u", u},
              {"columns", transpose(u)},
              {"strided", u(slice(_, _, -2))},
              {"twice", u + u},
              {"none", u(slice(0, 0))},
              {"σ/h", on_host},
              {"step", 7},
              {"z", std::complex<float>(1, 2)}},
             {.compressed = compressed});
    const std::string archive = "np.load('" + path.string() + "')";
    numpy.expect(archive + "['u']", u);
    numpy.expect(archive + "['columns'].T", u);
    numpy.expect(archive + "['strided']", u(slice(_, _, -2)));
    numpy.expect(archive + "['twice'] / 2", u);
    numpy.expect(archive + "['none']", u(slice(0, 0)));
    numpy.expect(archive + R"(['\u03c3/h'])", on_host);
    numpy.expect(archive + "['step']", array<int, 0>(7));
    numpy.expect(archive + "['z']", array<std::complex<float>, 0>(std::complex<float>(1, 2)));
    numpy.expect("np.bool(" + archive + ".zip.getinfo('u.npy').compress_type)",
                 array<bool, 0>(compressed));
    CHECK(values(npz_file(path).load<double, 2, space>("columns")) == values(transpose(u)));
  }
  CHECK(numpy.agrees());
  CHECK(directory.entries() == 2);
}

TEST_CASE("npz: a list that is made at run time keeps the values that it was given") {
  const scratch directory;
  std::vector<npz_entry> entries;
  for (int step = 0; step < 3; ++step) {
    auto u = from_values(list<int>{step, 10});
    entries.emplace_back("u" + std::to_string(step), u);
    u = 0;
  }
  save_npz(directory / "all.npz", entries);
  const npz_file file(directory / "all.npz");
  CHECK(file.names() == names{"u0", "u1", "u2"});
  CHECK(values(file.load<int>("u1")) == list<int>{1, 10});
}

TEST_CASE("npz: a refused or failed save leaves the old file whole, and nothing else") {
  const scratch directory;
  const fs::path old = directory.write("old");
  const auto check_bad_name = [&](const std::string& name, const std::string& cause) {
    check_message(failure_of<value_error>([&] { save_npz(old, {{"u", 1}, {name, 2}}); }), old,
                  cause);
  };
  check_bad_name("u", "'u' is given twice");
  check_bad_name("", "is empty");
  check_bad_name(std::string("v\0w", 3), "not printable UTF-8");
  check_bad_name("\xE9t\xE9", "not printable UTF-8");
  check_bad_name(std::string(65'532, 'v'), "too long");
  check_message(failure_of<value_error>([&] { save_npz(old, {}); }), old, "nothing to save");

  // The first fails while libzip writes, and the second after it has finished.
  for (const int count : {100'000, 1000}) {
    const auto large = zeros<double, space>(count);
    const std::string message = failure_of([&] {
      const resource_limit limit(RLIMIT_FSIZE, 1000);
      save_npz(old, {{"u", large}});
    });
    check_message(message, old, "cannot write: File too large");
  }
  CHECK(contents(old) == "old");
  CHECK(directory.entries() == 1);
}

TEST_CASE("npz: the most members that can be saved can be loaded") {
  const scratch directory;
  const fs::path path = directory / "many.npz";
  const std::string stem(23, 'n');
  std::vector<npz_entry> entries;
  entries.reserve(65'536);
  for (int i = 0; i < 65'535; ++i) entries.emplace_back(stem + std::to_string(i), i);
  save_npz(path, entries);
  entries.emplace_back("more", 0);
  check_message(failure_of([&] { save_npz(path, entries); }), path, "at most 65535 members");
  CHECK(item(npz_file(path).load<int>(stem + "65534")) == 65'534);
}

TEST_CASE("npz: a pipe gets the bytes that a file does") {
  const scratch directory;
  const auto u = seeded<double>({100'000}, 2);
  save_npz(directory / "file", {{"u", u}, {"v", u}});
  REQUIRE(mkfifo((directory / "pipe").c_str(), S_IRWXU) == 0);
  auto received = std::async(std::launch::async, [&] { return contents(directory / "pipe"); });
  save_npz(directory / "pipe", {{"u", u}, {"v", u}});
  CHECK((received.get() == contents(directory / "file")));
}

TEST_CASE("npz: an open archive outlives its file, and serves several threads") {
  const scratch directory;
  const list<double> expected = counted(100'000);
  save_npz(directory / "a.npz", {{"u", from_values(expected)}}, {.compressed = true});
  const npz_file file(directory / "a.npz");
  save_npz(directory / "a.npz", {{"u", 1.0}});
  const auto agrees = [&] {
    bool all = true;
    for (int turn = 0; turn < 5; ++turn) all &= values(file.load<double>("u")) == expected;
    return all;
  };
  auto other = std::async(std::launch::async, agrees);
  CHECK(agrees());
  CHECK(other.get());
}

TEST_CASE("npz: no flipped bit and no cut gives another value") {
  const scratch directory;
  const list<double> expected = counted(6);
  for (const bool compressed : {false, true}) {
    const fs::path path = directory.write("");
    save_npz(path, {{"u", from_values(expected)}, {"t", 0.5}}, {.compressed = compressed});
    const std::string whole = contents(path);
    for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
      std::string damaged = whole;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
      directory.write(damaged);
      CAPTURE(bit);
      bool is_right = true;
      failure_of([&] { is_right &= values(npz_file(path).load<double>("u")) == expected; });
      failure_of([&] { is_right &= item(npz_file(path).load<double>("t")) == 0.5; });
      failure_of([&] { is_right &= npz_file(path).dtype("t") == "float64"; });
      failure_of([&] { is_right &= npz_file(path).names() == list<std::string>{"u", "t"}; });
      REQUIRE(is_right);
    }
    for (std::size_t size = 2; size < whole.size(); ++size) {
      check_refused(directory.write(whole.substr(0, size)), "cut short");
    }
  }
}

TEST_CASE("npz: damage is named as such, wherever in a member it lies") {
  const scratch directory;
  const fs::path path = directory.write("");
  save_npz(path, {{"a", zeros<std::uint8_t>(1'000'000)}, {"b", 1}});
  const std::string whole = contents(path);
  for (const std::size_t place :
       {whole.find("NUMPY"), whole.find("u1"), whole.find("1000000"), std::size_t{999'000}}) {
    std::string damaged = whole;
    damaged[place] ^= 2;
    check_refused(directory.write(damaged), "'a': it is damaged: its checksum does not match");
    CHECK(item(npz_file(path).load<int>("b")) == 1);
    check_message(failure_of([&] { npz_file(path).verify(); }), path, "checksum");
  }
}

TEST_CASE("npz: what is not a sound archive is refused by name") {
  const scratch directory;
  check_refused(directory / "missing.npz", "No such file");
  check_refused(directory.path(), "is a directory");
  check_refused(directory.write(""), "it is empty");
  check_refused(directory.write("1, 2, 3\n"), "not a .npz archive");
  save_npy(directory / "a.npy", zeros<int>(1));
  check_refused(directory / "a.npy", "it is a .npy file");
  check_refused(from_numpy("bzip2"), "compression method 12");
  check_refused(from_numpy("twice"), "several members named 'a'");
}

#ifndef __CUDACC__
TEST_CASE("npz: false sizes and too many members are refused within 128 MiB") {
  list<std::pair<fs::path, std::string>> cases{
      {from_numpy("inflates"), "inflates past its declared size"},
      {from_numpy("long"), "8388600 bytes follow the data of shape (8,)"},
      {from_numpy("short"), "the data is cut short"},
      {from_numpy("impossible"), "in the archive cannot hold"},
      {from_numpy("impossible-plain"), "in the archive cannot hold"},
      {from_numpy("members-wordy"), "in all their names"},
      {from_numpy("members-commented"), "at most 65535 members"},
      {from_numpy("members-million"), "at most 65535 members"}};
  check_refused(from_numpy("possible"), "it is damaged");
  // AddressSanitizer ends a program whose allocation fails.
  if (dlsym(RTLD_DEFAULT, "__asan_init") == nullptr) {
    cases.emplace_back(from_numpy("possible"), "it is damaged");
  }

  rlim_t pages = 0;
  REQUIRE((std::ifstream("/proc/self/statm") >> pages));
  const resource_limit cap(RLIMIT_AS, pages * static_cast<rlim_t>(getpagesize()) + (128U << 20U));
  for (const auto& [path, cause] : cases) check_refused(path, cause);
}
#endif

}  // namespace
}  // namespace npz_tests
