// `.npy` files: loading what NumPy writes, saving the same bytes, and failing cleanly.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/npy.hpp>

#include "io/files.hpp"
#include "support/support.hpp"

namespace npy_tests {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::check_message;
using testing::contents;
using testing::failure_of;
using testing::list;
using testing::scratch;
using testing::values;
using weft::dyn;

/// A file that npy_oracle.py wrote.
fs::path from_numpy(const std::string& name) {
  static const scratch directory;
  static const bool written = testing::run_oracle("npy_oracle.py", directory.path());
  REQUIRE(written);
  return directory / (name + ".npy");
}

/// A version 1.0 file.
std::string npy_bytes(const std::string& dictionary, const std::string& payload) {
  return "\x93NUMPY\1\0"s + static_cast<char>(dictionary.size()) +
         static_cast<char>(dictionary.size() >> 8) + dictionary + payload;
}

std::string npy_bytes(const std::string& descr, const std::string& shape,
                      const std::string& payload) {
  return npy_bytes("{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + "}",
                   payload);
}

template <class T, int Rank = dyn>
auto load(const fs::path& path) {
  return weft::load_npy<T, Rank, testing::space>(path);
}

template <class E>
std::string saved(const E& e) {
  const scratch directory;
  weft::save_npy(directory / "saved.npy", e);
  return contents(directory / "saved.npy");
}

template <class T = double, int Rank = dyn>
void check_refused(const fs::path& path, const std::string& cause) {
  check_message(failure_of([&] { load<T, Rank>(path); }), path, cause);
}

template <class T>
std::string reloaded(const fs::path& path) {
  return saved(load<T>(path));
}

/// Every stored type, in every form, gives NumPy's own conversion or else is refused.
void check_conversions(const std::string& target, std::string (*reload)(const fs::path&)) {
  for (const std::string source :
       {"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
        "float32", "float64", "complex64", "complex128"}) {
    const fs::path converted = from_numpy((source + "-as-").append(target));
    for (const char* version : {"-1", "-2", "-3"}) {
      for (const char* form : {"-little-C", "-little-F", "-big-C", "-big-F"}) {
        const fs::path file = from_numpy(source + version + form);
        CAPTURE(file);
        CAPTURE(target);
        if (fs::exists(converted)) {
          CHECK(reload(file) == contents(converted));
        } else {
          const std::string message = failure_of([&] { reload(file); });
          check_message(message, file, "holds " + source);
          check_message(message, file, "convert to " + target);
        }
      }
    }
  }
}

TEST_CASE("npy: every type, version, byte order and memory order converts exactly or not at all") {
  check_conversions("bool", reloaded<bool>);
  check_conversions("int8", reloaded<std::int8_t>);
  check_conversions("int16", reloaded<std::int16_t>);
  check_conversions("int32", reloaded<std::int32_t>);
  check_conversions("int64", reloaded<std::int64_t>);
  check_conversions("int64", reloaded<long long>);
  check_conversions("uint8", reloaded<std::uint8_t>);
  check_conversions("uint16", reloaded<std::uint16_t>);
  check_conversions("uint32", reloaded<std::uint32_t>);
  check_conversions("uint64", reloaded<std::uint64_t>);
  check_conversions("float32", reloaded<float>);
  check_conversions("float64", reloaded<double>);
  check_conversions("complex64", reloaded<std::complex<float>>);
  check_conversions("complex128", reloaded<std::complex<double>>);
}

TEST_CASE("npy: every float16 loads as NumPy's float32") {
  const auto same = [](float a, float b) {
    return std::signbit(a) == std::signbit(b) && (a == b || (std::isnan(a) && std::isnan(b)));
  };
  const auto loaded = values(load<float>(from_numpy("halves")));
  const auto expected = values(load<float>(from_numpy("halves-as-float32")));
  CHECK(std::ranges::equal(loaded, expected, same));
}

TEST_CASE("npy: a file larger than the conversion buffer loads in either order") {
  list<double> expected(std::size_t{37} * 41 * 43);
  std::iota(expected.begin(), expected.end(), 0.0);
  for (const char* name : {"large-C", "large-F"}) {
    const auto loaded = load<double, 3>(from_numpy(name));
    CHECK(loaded.shape() == weft::shape_t<3>{37, 41, 43});
    CHECK(values(loaded) == expected);
  }
}

TEST_CASE("npy: known bytes give known values") {
  const scratch directory;
  const auto fortran = load<int, 2>(directory.write(
      npy_bytes("{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), }", "\0\3\1\4\2\5"s)));
  CHECK(fortran.shape() == weft::shape_t<2>{2, 3});
  CHECK(values(fortran) == list<int>{0, 1, 2, 3, 4, 5});

  const auto scalar = directory.write(npy_bytes(">c8", "()", "\x3f\x80\0\0\x40\0\0\0"s));
  CHECK(values(load<std::complex<float>, 0>(scalar)) == list<std::complex<float>>{{1, 2}});
  CHECK(load<std::complex<float>>(scalar).rank() == 0);

  const auto none = npy_bytes("{'descr': '>i2', 'fortran_order': True, 'shape': (3, 0)}", "");
  CHECK(load<int, 2>(directory.write(none)).shape() == weft::shape_t<2>{3, 0});
}

TEST_CASE("npy: any byte but 0 is true") {
  const scratch directory;
  const auto file = directory.write(npy_bytes("|b1", "(4,)", "\0\1\2\xff"s));
  CHECK(values(load<int>(file)) == list<int>{0, 1, 1, 1});
  CHECK(saved(load<bool>(file)).ends_with("\0\1\1\1"s));
}

TEST_CASE("npy: the dictionary may be spelled in any way") {
  const scratch directory;
  for (const std::string dictionary : {
           "{'shape':(1,2),'fortran_order':False,'descr':'u1'}",
           R"({"descr": "<u1", "shape": (1, 2,), "fortran_order": True,})",
           " {\n\t'descr' : '=u1' ,\r\n 'fortran_order' : False , 'shape' : ( 1 , 2 ) , } \n",
           "{u'descr': u'>u1', u'fortran_order': False, u'shape': (1L, 2L), }",
       }) {
    CAPTURE(dictionary);
    const auto loaded = load<int, 2>(directory.write(npy_bytes(dictionary, "\7\5 and more")));
    CHECK(loaded.shape() == weft::shape_t<2>{1, 2});
    CHECK(values(loaded) == list<int>{7, 5});
  }
}

TEST_CASE("npy: a type may be spelled in any way that NumPy takes, and in no other") {
  const scratch directory;
  std::string payload;
  while (payload.size() < 32) payload += static_cast<char>(1 + payload.size());
  // A line has a spelling, and NumPy's own for it or else "-".
  std::ifstream spellings(from_numpy("spellings").replace_extension("txt"));
  const auto outcome = [&](const std::string& descr) {
    const fs::path file = directory.write(npy_bytes(descr, "(2,)", payload));
    std::string bytes;
    failure_of([&] { bytes += reloaded<std::int64_t>(file); });
    failure_of([&] { bytes += reloaded<std::uint64_t>(file); });
    failure_of([&] { bytes += reloaded<std::complex<double>>(file); });
    return bytes;
  };
  int accepted = 0;
  for (std::string given, plain; spellings >> given >> plain;) {
    CAPTURE(given);
    const std::string found = outcome(given);
    CHECK(found.empty() == (plain == "-"));
    CHECK((found == outcome(plain)));
    accepted += found.empty() ? 0 : 1;
  }
  CHECK(accepted > 200);
}

TEST_CASE("npy: what an array cannot hold is refused by name") {
  const scratch directory;
  check_refused(from_numpy("structured"), "structured dtypes");
  check_refused(from_numpy("object"), "object dtype");
  check_refused(from_numpy("unicode"), "string dtype");
  check_refused(from_numpy("bytes"), "string dtype");
  check_refused(from_numpy("dates"), "date or time dtype");
  check_refused(directory.write(npy_bytes("<f16", "(0,)", "")), "long double dtype '<f16'");
  check_refused(directory.write(npy_bytes("", "(0,)", "")), "dtype '' is not supported");
  check_refused(from_numpy("rank-33"), "rank 33 is over the limit of 32");
  check_refused<double, 3>(from_numpy("grid"), "shape (3, 4) does not have rank 3");
}

TEST_CASE("npy: what is not a .npy file is refused by name") {
  const scratch directory;
  check_refused(directory / "missing.npy", "No such file");
  check_refused(directory.path(), "is a directory");
  REQUIRE(mkfifo((directory / "pipe").c_str(), S_IRWXU) == 0);
  check_refused(directory / "pipe", "not a regular file");
  check_refused(from_numpy("archive").replace_extension("npz"), "zip archive");
  check_refused(directory.write(""), "magic");
  check_refused(directory.write("1.0, 2.0, 3.0\n"), "magic");
  check_refused(directory.write("\x93NUMPY\4\0\0\0"s), "version 4.0");
}

TEST_CASE("npy: a bad header is refused before anything is allocated") {
  const scratch directory;
  for (const auto& [shape, cause] : list<std::pair<std::string, std::string>>{
           {"(2,)", "data is cut short"},
           {"(1000000000000000,)", "data is cut short"},
           {"(2305843009213693952,)", "data is cut short"},  // 2^64 bytes, which would wrap to 0
           {"(4294967296, 4294967296)", "too many elements"},
           {"(99999999999999999999,)", "does not fit int64"},
           {"(-1, -1)", "negative extent"},
           {"(1.0,)", "malformed"},
           {"(1 1)", "malformed"},
           {"(,)", "malformed"},
           {"1", "malformed"},
           {"(1,)} {", "malformed"},
           {"(1,), '" + std::string(5000, 'k') + "': 1", "expected a closing quote"},
           {"(1,), 'extra': 1", "unknown key 'extra'"},
       }) {
    check_refused(directory.write(npy_bytes("<f8", shape, std::string(15, '\0'))), cause);
  }
  check_refused(directory.write(npy_bytes("{'descr': '<f8', 'shape': ()}", "")), "'fortran_order'");
  check_refused(directory.write(npy_bytes("{'fortran_order': 0}", "")), "True or False");
  check_refused(directory.write(npy_bytes("{'descr", "")), "closing quote");
  check_refused(directory.write("\x93NUMPY\2\0\xff\xff\xff\xff{}"s), "header is cut short");
}

TEST_CASE("npy: a file cut anywhere is refused") {
  const scratch directory;
  const std::string whole = contents(from_numpy("grid"));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    check_refused(directory.write(whole.substr(0, size)), size < 6 ? "magic" : "cut short");
  }
}

TEST_CASE("npy: a mutated header loads within the file's size or is refused") {
  const scratch directory;
  const std::string whole = contents(from_numpy("int16-1-big-F"));
  const std::string alphabet = "{}()[],:'\" -0123456789LTFufibc<>|\\\n\0\xff"s;
  std::mt19937 random(1);
  int loaded = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = whole;
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % (whole.find('}') + 1);
      const std::size_t removed = random() % 2;
      const std::size_t inserted = random() % 2;
      bytes.replace(at, removed, inserted, alphabet[random() % alphabet.size()]);
    }
    const fs::path file = directory.write(bytes);
    try {
      const auto size = load<double>(file).size();
      CHECK(size <= std::ssize(bytes));
      ++loaded;
    } catch (const weft::io_error& failure) {
      check_message(failure.what(), file, "load_npy: ");
    }
  }
  CHECK(loaded > 0);
}

TEST_CASE("npy: headers of every length match NumPy's") {
  for (std::size_t rank = 0; rank <= weft::max_rank; ++rank) {
    for (const int extent : {0, 1, 10, 100}) {
      list<int> shape(rank, 1);
      if (rank > 0) shape.back() = extent;
      const auto file = from_numpy("zeros-" + std::to_string(rank) + "-" + std::to_string(extent));
      CAPTURE(file);
      CHECK(saved(weft::zeros<std::int16_t, testing::space>(shape)) == contents(file));
      CHECK(load<std::int16_t>(file).shape() == shape);
    }
  }
}

TEST_CASE("npy: views and expressions save as they do in NumPy") {
  using weft::_;
  using weft::slice;
  auto grid = testing::from_values(list<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
                                   weft::shape_t<2>{3, 4});
  CHECK(saved(grid) == contents(from_numpy("grid")));
  CHECK(saved(weft::transpose(grid)) == contents(from_numpy("grid-transposed")));
  CHECK(saved(grid(slice(1, _))) == contents(from_numpy("grid-rows")));
  CHECK(saved(grid(slice(_, _, -1), slice(_, _, 2))) == contents(from_numpy("grid-strided")));
  CHECK(saved(weft::transpose(grid(slice(0, 0)))) == contents(from_numpy("grid-none")));
  CHECK(saved(grid + grid) == contents(from_numpy("grid-doubled")));
}

TEST_CASE("npy: a failed save leaves the old file whole, and nothing else") {
  const scratch directory;
  const fs::path old = directory.write("old");
  const auto large = weft::zeros<double, testing::space>(4096);
  for (const fs::path& path : {old, directory / "new.npy"}) {
    const std::string message = failure_of([&] {
      const testing::resource_limit limit(RLIMIT_FSIZE, 1000);
      weft::save_npy(path, large);
    });
    check_message(message, path, "cannot write: File too large");
  }
  const auto check_unwritable = [&](const fs::path& path, const std::string& cause) {
    check_message(failure_of([&] { weft::save_npy(path, large); }), path, cause);
  };
  check_unwritable(directory.path(), "Is a directory");
  check_unwritable(directory / "missing" / "a.npy", "No such file");
  check_unwritable("", "No such file");
  check_message(failure_of([&] { weft::save_npy(old.string() + "\0.npy"s, large); }), old,
                "null character");
  fs::permissions(old, fs::perms::owner_read);
  if (geteuid() != 0) check_unwritable(old, "Permission denied");
  CHECK(contents(old) == "old");
  CHECK(directory.entries() == 1);
}

TEST_CASE("npy: a save keeps permissions, links and pipes") {
  const scratch directory;
  const auto grid = load<double>(from_numpy("grid"));
  const std::string expected = contents(from_numpy("grid"));
  const fs::path old = directory.write("old");

  SUBCASE("a new file has the usual permissions, even with the longest name") {
    const fs::path fresh = directory / std::string(255, 'n');
    weft::save_npy(fresh, grid);
    CHECK(fs::status(fresh).permissions() == fs::status(old).permissions());
  }
  SUBCASE("an old file keeps its own") {
    const auto unusual = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
    fs::permissions(old, unusual);
    weft::save_npy(old, grid);
    CHECK(fs::status(old).permissions() == unusual);
    CHECK(contents(old) == expected);
    CHECK(directory.entries() == 1);
  }
  SUBCASE("links are written through, whether or not the target exists") {
    fs::create_directory(directory / "links");
    for (const std::string target : {"written", "absent"}) {
      const fs::path link = directory / "links" / target;
      fs::create_symlink("../" + target, link);
      weft::save_npy(link, grid);
      CHECK(fs::is_symlink(link));
      CHECK(contents(directory / target) == expected);
    }
  }
  SUBCASE("a pipe is written in place") {
    const fs::path fifo = directory / "pipe";
    REQUIRE(mkfifo(fifo.c_str(), S_IRWXU) == 0);
    const int reader = open(fifo.c_str(), O_RDONLY | O_NONBLOCK);
    REQUIRE(reader >= 0);
    weft::save_npy(fifo, grid);
    std::string received(expected.size(), '\0');
    CHECK(read(reader, received.data(), received.size()) == std::ssize(expected));
    close(reader);
    CHECK(received == expected);
    CHECK(fs::is_fifo(fifo));
  }
}

}  // namespace
}  // namespace npy_tests
