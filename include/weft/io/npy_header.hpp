// The header of a `.npy` file: a magic string, a version, a length and a Python dictionary.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <weft/core/shape.hpp>
#include <weft/io/npy_file.hpp>

namespace weft::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

struct header {
  std::string descr;
  bool fortran_order = false;
  shape_t<dyn> shape;
};

/// Reads the dictionary, in any spelling that Python 2 or 3 gives it.
class dictionary_parser {
 public:
  dictionary_parser(const subject& source, std::string_view text)
      : source_(source), length_(text.size()), rest_(text) {}

  header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<shape_t<dyn>> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = read_string();
      expect(":");
      if (key == "descr") {
        if (accept("[") || accept("(")) source_.fail("structured dtypes are not supported");
        descr = read_string();
      } else if (key == "fortran_order") {
        fortran_order = read_bool();
      } else if (key == "shape") {
        shape = read_shape();
      } else {
        source_.fail("the header has an unknown key '", key, "'");
      }
      end_item("}");
    }
    skip_space();
    if (!rest_.empty()) malformed("nothing after the dictionary");
    if (!descr) source_.fail("the header has no 'descr'");
    if (!fortran_order) source_.fail("the header has no 'fortran_order'");
    if (!shape) source_.fail("the header has no 'shape'");
    return {std::string(*descr), *fortran_order, *shape};
  }

 private:
  /// Far more than any key, type or extent needs, and little enough for a message to quote.
  static constexpr std::size_t longest_word = 64;

  template <class... Parts>
  [[noreturn]] void malformed(Parts... expected) const {
    source_.fail("the header is malformed at character ", length_ - rest_.size(), ": expected ",
                 expected...);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed("'", token, "'");
  }

  /// The comma after an item is optional only before the closing bracket, which stays unread.
  void end_item(std::string_view closing) {
    if (!accept(",") && !rest_.starts_with(closing)) malformed("',' or '", closing, "'");
  }

  /// Only printable ASCII, as in every key and type that is read, so that messages can quote it.
  std::string_view read_string() {
    accept("u");  // Python 2's prefix for Unicode.
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    if (quote == '\0') malformed("a quoted string");
    std::size_t size = 0;
    while (size < rest_.size() && rest_[size] != quote && rest_[size] >= ' ' &&
           rest_[size] <= '~') {
      ++size;
    }
    const std::string_view text = rest_.substr(0, std::min(size, longest_word));
    rest_.remove_prefix(text.size());
    if (!rest_.starts_with(quote)) malformed("a closing quote");
    rest_.remove_prefix(1);
    return text;
  }

  bool read_bool() {
    if (accept("True")) return true;
    if (!accept("False")) malformed("True or False");
    return false;
  }

  int64_t read_extent() {
    skip_space();
    int64_t extent = 0;
    const char* first = rest_.data();
    const auto [end, failure] =
        std::from_chars(first, first + std::min(rest_.size(), longest_word), extent);
    if (failure == std::errc::invalid_argument) malformed("an integer");
    const std::string_view digits(first, end);
    if (failure != std::errc{}) source_.fail("the extent ", digits, " does not fit int64");
    rest_.remove_prefix(digits.size());
    accept("L");  // Python 2's suffix for a long.
    return extent;
  }

  shape_t<dyn> read_shape() {
    std::vector<int64_t> extents;
    expect("(");
    while (!accept(")")) {
      extents.push_back(read_extent());
      end_item(")");
    }
    shape_t<dyn> shape(internal_t{}, source_.context(), std::ssize(extents));
    for (std::size_t axis = 0; axis < extents.size(); ++axis) shape[axis] = extents[axis];
    checked_count(source_.context(), shape);
    return shape;
  }

  const subject& source_;
  std::size_t length_;
  std::string_view rest_;
};

inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return number;
}

/// Runs `work`, in which a shape comes from a file, so that a caller need catch only `io_error`.
template <class Work>
auto with_io_errors(const Work& work) {
  try {
    return work();
  } catch (const shape_error& unfit) {
    throw io_error(unfit.what());
  }
}

/// Leaves `source` at the first element. A source is a `subject` with `remaining` and `read`.
template <class Source>
header read_header(Source& source) {
  // A hundred times what NumPy itself agrees to read.
  constexpr std::size_t longest = std::size_t{1} << 20;
  const auto take = [&](std::size_t count) {
    if (count > source.remaining()) {
      source.fail("the header is cut short: it needs ", count, " more bytes, and the file has ",
                  source.remaining());
    }
    if (count > longest) source.fail("the header is too long, at ", count, " bytes");
    std::string bytes(count, '\0');
    source.read(bytes.data(), count);
    return bytes;
  };
  const auto take_number = [&](std::size_t count) { return little_endian(take(count)); };

  const std::string start = source.remaining() < magic.size() ? "" : take(magic.size());
  if (start.starts_with("PK")) source.fail("it is a zip archive such as .npz, not a .npy file");
  if (start != magic) source.fail("it is not a .npy file: the magic string is missing");
  const std::size_t major = take_number(1);
  const std::size_t minor = take_number(1);
  if (major < 1 || major > 3 || minor != 0) {
    source.fail("format version ", major, ".", minor, " is not supported");
  }
  const std::string text = take(take_number(major == 1 ? 2 : 4));
  return npy::with_io_errors([&] { return dictionary_parser(source, text).parse(); });
}

/// The bytes before the first element, as NumPy writes them. Version 1.0 holds any rank of ours.
inline std::string format_header(const header& of) {
  constexpr std::size_t alignment = 64;
  // NumPy leaves room for the slowest axis to grow to this many digits.
  constexpr std::size_t growth_digits = 21;
  // The magic string, the version and the length.
  constexpr std::size_t prefix_size = magic.size() + 4;

  std::ostringstream dictionary;
  dictionary.imbue(std::locale::classic());
  dictionary << "{'descr': '" << of.descr
             << "', 'fortran_order': " << (of.fortran_order ? "True" : "False")
             << ", 'shape': " << of.shape << ", }";
  std::string text = dictionary.str();
  if (of.shape.rank() > 0) {
    const int64_t slowest = of.shape[of.fortran_order ? of.shape.rank() - 1 : 0];
    text.append(growth_digits - std::to_string(slowest).size(), ' ');
  }
  text.append(alignment - (prefix_size + text.size() + 1) % alignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size()),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(magic) + version_and_length + text;
}

}  // namespace weft::detail::npy
