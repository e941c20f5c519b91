// Reads einsum's subscripts, in NumPy's grammar.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/error.hpp>
#include <weft/core/shape.hpp>
#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/operands.hpp>
#include <weft/tensor/network/words.hpp>

namespace weft::detail::net {
namespace reading {

class subscript_reader {
 public:
  explicit subscript_reader(std::string_view subscripts) : subscripts_(subscripts) {}

  description read(const std::vector<int>& ranks) && {
    net_ = unlabelled_operands("einsum", ranks.size());
    const std::size_t arrow = subscripts_.find("->");
    std::string_view inputs = subscripts_.substr(0, arrow);
    const auto terms = static_cast<std::size_t>(std::count(inputs.begin(), inputs.end(), ',')) + 1;
    if (terms != ranks.size()) {
      fail<value_error>("einsum: ", in_quotes(subscripts_), " is for ", terms,
                        terms == 1 ? " operand, not " : " operands, not ", ranks.size());
    }

    // The ellipses' labels come first, so their number must be known before any letter has one.
    std::size_t letters = 0;
    std::string_view rest = inputs;
    for (std::size_t operand = 0; operand < terms; ++operand) {
      const term next = checked(take_until(rest, ','));
      broadcast_ = std::max(broadcast_, ellipsis_axes(next, operand, ranks[operand]));
      letters += next.letters;
    }
    net_.labels.reserve(broadcast_ + letters);
    for (std::size_t axis = 0; axis < broadcast_; ++axis) {
      net_.labels.emplace_back(ellipsis).append(std::to_string(axis));
    }
    for (std::size_t operand = 0; operand < terms; ++operand) {
      const term next = checked(take_until(inputs, ','));
      read_operand(next, ellipsis_axes(next, operand, ranks[operand]), net_.tensors[operand]);
    }

    net_.output.reserve(net_.labels.size());
    if (arrow == std::string_view::npos) {
      infer_output();
    } else {
      read_output(checked(subscripts_.substr(arrow + 2)));
    }
    check_output_rank("einsum", net_);
    return std::move(net_);
  }

 private:
  static constexpr std::string_view ellipsis = "...";

  /// The subscripts of one operand, or of the output.
  struct term {
    std::string_view text;
    std::size_t letters = 0;
    std::size_t ellipsis_start = std::string_view::npos;

    bool has_ellipsis() const { return ellipsis_start != std::string_view::npos; }
  };

  struct letter_use {
    std::size_t label = 0;
    int axes = 0;
    bool in_output = false;
  };

  static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
  letter_use& use_of(char letter) { return uses_[letter - 'A']; }

  template <class... Parts>
  [[noreturn]] void refuse(Parts... parts) const {
    fail<value_error>("einsum: in ", in_quotes(subscripts_), ", ", parts...);
  }

  term checked(std::string_view text) const {
    term found{text};
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (is_letter(text[i])) {
        ++found.letters;
      } else if (text[i] == '.') {
        if (!text.substr(i).starts_with(ellipsis)) refuse("a '.' is not part of a '...'");
        if (found.has_ellipsis()) refuse(in_quotes(text), " has more than one '...'");
        found.ellipsis_start = i;
        i += ellipsis.size() - 1;
      } else if (text[i] != ' ') {
        refuse(in_quotes(text.substr(i, 1)), " is not a letter");
      }
    }
    return found;
  }

  /// How many axes the term's ellipsis stands for.
  static std::size_t ellipsis_axes(const term& given, std::size_t operand, int rank) {
    const auto axes = static_cast<std::size_t>(rank);
    if (given.has_ellipsis() ? given.letters > axes : given.letters != axes) {
      fail<shape_error>("einsum: operand ", operand, " has rank ", rank, ", but its subscripts ",
                        in_quotes(given.text), " are for rank ", given.letters,
                        given.has_ellipsis() ? " or more" : "");
    }
    return axes - given.letters;
  }

  /// Ellipses are aligned from the right, as shapes are when they broadcast.
  void append_ellipsis(std::size_t axes, label_list& labels) const {
    for (std::size_t label = broadcast_ - axes; label < broadcast_; ++label)
      labels.push_back(label);
  }

  void read_operand(const term& given, std::size_t hidden_axes, label_list& labels) {
    labels.reserve(given.letters + hidden_axes);
    for (std::size_t i = 0; i < given.text.size(); ++i) {
      if (i == given.ellipsis_start) append_ellipsis(hidden_axes, labels);
      if (!is_letter(given.text[i])) continue;
      letter_use& use = use_of(given.text[i]);
      if (use.axes++ == 0) {
        use.label = net_.labels.size();
        net_.labels.emplace_back(1, given.text[i]);
      }
      labels.push_back(use.label);
    }
  }

  void infer_output() {
    append_ellipsis(broadcast_, net_.output);
    for (const letter_use& use : uses_) {
      if (use.axes == 1) net_.output.push_back(use.label);
    }
  }

  void read_output(const term& given) {
    if (broadcast_ > 0 && !given.has_ellipsis()) {
      refuse("the output needs a '...' for the axes that the operands' '...' stands for");
    }
    for (std::size_t i = 0; i < given.text.size(); ++i) {
      if (i == given.ellipsis_start) append_ellipsis(broadcast_, net_.output);
      const char letter = given.text[i];
      if (!is_letter(letter)) continue;
      letter_use& use = use_of(letter);
      if (use.axes == 0) refuse("the output's '", letter, "' is in no operand");
      if (use.in_output) refuse("the output has '", letter, "' twice");
      use.in_output = true;
      net_.output.push_back(use.label);
    }
  }

  std::string_view subscripts_;
  description net_;
  /// The most axes that any ellipsis stands for.
  std::size_t broadcast_ = 0;
  /// In ASCII order, which is that of an implicit output.
  letter_use uses_['z' - 'A' + 1];
};

}  // namespace reading

/// The network of `einsum(subscripts, ...)` for operands of these ranks. The axes of an ellipsis
/// have the first labels, named "...0", "...1" and so on from the left of the longest one.
inline description describe_einsum(std::string_view subscripts, const std::vector<int>& ranks) {
  return reading::subscript_reader(subscripts).read(ranks);
}

}  // namespace weft::detail::net
