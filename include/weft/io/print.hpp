// Printing with `<<`, in nested brackets as NumPy does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <sstream>
#include <string>

#include <weft/array/evaluate.hpp>

namespace weft {
namespace detail {

/// Prints host elements in right-aligned columns, in the number format of a stream.
template <class T>
class printer {
 public:
  printer(std::ostream& out, const layout<const T, dyn>& elements)
      : out_(out), elements_(elements), summarises_(element_count(elements.shape) > most_in_full) {
    number_.flags(out.flags() | std::ios::boolalpha);
    number_.precision(out.precision());
    number_.imbue(out.getloc());
  }

  void print() {
    if (element_count(elements_.shape) == 0) {
      out_ << "[]";
      return;
    }
    measure(elements_.data, 0);
    print_from(elements_.data, 0);
  }

 private:
  /// NumPy's defaults: a larger array shows only the ends of each axis.
  static constexpr int64_t most_in_full = 1000;
  static constexpr int64_t shown_at_an_end = 3;

  /// The index shown after `i`.
  int64_t next(int axis, int64_t i) const {
    const bool skips = summarises_ && i + 1 == shown_at_an_end;
    return skips ? std::max(i + 1, elements_.shape[axis] - shown_at_an_end) : i + 1;
  }

  std::string text_of(T value) {
    number_.str({});
    if constexpr (complex_number<T>) {
      const auto format = number_.flags();
      number_ << value.real() << std::showpos << value.imag() << 'i';
      number_.flags(format);
    } else if constexpr (integer<T>) {
      number_ << +value;
    } else {
      number_ << value;
    }
    return number_.str();
  }

  void measure(const T* first, int axis) {
    if (axis == elements_.shape.rank()) {
      width_ = std::max(width_, text_of(*first).size());
      return;
    }
    for (int64_t i = 0; i < elements_.shape[axis]; i = next(axis, i)) {
      measure(first + i * elements_.strides[axis], axis + 1);
    }
  }

  void print_from(const T* first, int axis) {
    const auto below = static_cast<std::size_t>(elements_.shape.rank() - axis);
    if (below == 0) {
      const std::string text = text_of(*first);
      out_ << std::string(width_ - text.size(), ' ') + text;
      return;
    }
    const std::size_t indent = below == 1 ? 1 : static_cast<std::size_t>(axis) + 1;
    const std::string gap = ',' + std::string(below - 1, '\n') + std::string(indent, ' ');
    out_ << '[';
    for (int64_t i = 0; i < elements_.shape[axis]; i = next(axis, i)) {
      if (i > 0) out_ << gap;
      print_from(first + i * elements_.strides[axis], axis + 1);
      if (next(axis, i) > i + 1) out_ << gap << "...";
    }
    out_ << ']';
  }

  std::ostream& out_;
  layout<const T, dyn> elements_;
  bool summarises_;
  std::ostringstream number_;
  std::size_t width_ = 0;
};

}  // namespace detail

/// Prints the elements. It waits for the device.
template <array_like E>
std::ostream& operator<<(std::ostream& out, const E& e) {
  if constexpr (detail::is_expression<E> || std::same_as<space_t<E>, device>) {
    return out << weft::to<host>(e);
  } else {
    const view<const value_t<E>> elements(e);
    detail::printer<value_t<E>>(out, detail::access::source_layout_of(elements)).print();
    return out;
  }
}

}  // namespace weft
