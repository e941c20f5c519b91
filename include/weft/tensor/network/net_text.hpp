// Reads a network from the text of a Cytnx .net file.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/error.hpp>
#include <weft/core/shape.hpp>
#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/order_text.hpp>
#include <weft/tensor/network/words.hpp>

namespace weft::detail::net {
namespace reading {

class net_reader {
 public:
  description read(std::string_view text) && {
    check_text_size("network", text);
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      fail<value_error>("network: the text is in UTF-16 or UTF-32; save it as UTF-8");
    }
    for (line_ = 1; !text.empty(); ++line_) {
      std::string_view whole = take_line(text);
      const std::string_view statement = trimmed(take_until(whole, '#'));
      if (!statement.empty()) read_statement(statement);
    }
    if (net_.tensors.empty()) fail<value_error>("network: the text has no tensors");
    // TOUT and ORDER may stand before the tensors that they speak of.
    resolve_output();
    line_ = order_line_;
    if (!order_.empty()) net_.order = parse_order(place().c_str(), order_, net_.names);
    return std::move(net_);
  }

 private:
  /// The labels of a line, and how many of them are rows.
  struct label_words {
    std::vector<std::string_view> words;
    std::size_t rows = 0;
  };

  struct label_use {
    std::size_t first_line;
    int axes = 0;
    bool in_output = false;
  };

  std::string place() const { return "network: line " + std::to_string(line_); }

  template <class... Parts>
  [[noreturn]] void refuse(Parts... parts) const {
    fail<value_error>(place(), ": ", parts...);
  }

  void read_statement(std::string_view rest) {
    if (rest.find(':') == std::string_view::npos) refuse("there is no ':' in ", in_quotes(rest));
    const std::string_view name = word("name", take_until(rest, ':'), ",;()");
    if (name == "TOUT") {
      claim_line(output_line_, name);
      output_ = labels_in(rest);
    } else if (name == "ORDER") {
      claim_line(order_line_, name);
      order_ = trimmed(rest);
    } else {
      claim_line(tensor_lines_[name], name);
      add_tensor(name, labels_in(rest));
    }
  }

  /// Notes this line as the only one that starts with `name`.
  void claim_line(std::size_t& owner, std::string_view name) const {
    if (owner != 0) refuse(in_quotes(name), " is already on line ", owner);
    owner = line_;
  }

  /// `text` without the blanks around it, if it is one word with none of the `reserved` marks.
  std::string_view word(const char* kind, std::string_view text, std::string_view reserved) const {
    text = trimmed(text);
    if (text.empty()) refuse("a ", kind, " is missing");
    const auto refuse_word = [&](const std::string& reason) {
      refuse("the ", kind, " ", in_quotes(text), " ", reason);
    };
    if (text.size() > most_word_bytes) {
      refuse_word("is longer than " + std::to_string(most_word_bytes) + " bytes");
    }
    if (const std::size_t mark = text.find_first_of(reserved); mark != std::string_view::npos) {
      refuse_word("has a " + in_quotes(text.substr(mark, 1)));
    }
    if (text.find_first_of(blanks) != std::string_view::npos) refuse_word("is more than one word");
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(printable_bytes(rest))) {
      if (printable_bytes(rest) == 0) refuse_word("is not printable UTF-8");
    }
    return text;
  }

  label_words labels_in(std::string_view text) const {
    const bool divided = text.find(';') != std::string_view::npos;
    label_words found;
    append_labels(take_until(text, ';'), found.words);
    // Without a ';', Cytnx takes the first half as the rows.
    found.rows = divided ? found.words.size() : found.words.size() / 2;
    if (text.find(';') != std::string_view::npos) refuse("there is more than one ';'");
    append_labels(text, found.words);
    return found;
  }

  void append_labels(std::string_view text, std::vector<std::string_view>& words) const {
    for (bool more = !trimmed(text).empty(); more;) {
      more = text.find(',') != std::string_view::npos;
      words.push_back(word("label", take_until(text, ','), ":"));
      if (words.size() > std::size_t{max_rank}) refuse("there are more than ", max_rank, " labels");
    }
  }

  void add_tensor(std::string_view name, const label_words& labels) {
    if (net_.tensors.size() == most_tensors) {
      refuse("there are more than ", most_tensors, " tensors");
    }
    net_.names.emplace_back(name);
    label_list& tensor = net_.tensors.emplace_back();
    for (const std::string_view text : labels.words) {
      const std::size_t label = labels_.try_emplace(text, uses_.size()).first->second;
      if (label == uses_.size()) {
        net_.labels.emplace_back(text);
        uses_.push_back({line_});
      }
      if (++uses_[label].axes > 2) refuse("the label ", in_quotes(text), " is in three places");
      tensor.push_back(label);
    }
  }

  void resolve_output() {
    line_ = output_line_;
    for (const std::string_view text : output_.words) {
      const auto found = labels_.find(text);
      if (found == labels_.end()) refuse("the label ", in_quotes(text), " is in no tensor");
      label_use& use = uses_[found->second];
      if (use.in_output) refuse("the label ", in_quotes(text), " is in TOUT twice");
      if (use.axes == 2)
        refuse("the label ", in_quotes(text), " is summed, so it cannot be in TOUT");
      use.in_output = true;
      net_.output.push_back(found->second);
    }
    net_.output_rows = output_.rows;
    for (std::size_t label = 0; label < uses_.size(); ++label) {
      if (uses_[label].axes == 2 || uses_[label].in_output) continue;
      line_ = uses_[label].first_line;
      refuse(
          "the label ", in_quotes(net_.labels[label]),
          output_line_ == 0 ? " is free, but there is no TOUT line" : " is free, but not in TOUT");
    }
  }

  description net_;
  /// Lines count from 1, and 0 stands for none.
  std::size_t line_ = 0;
  std::size_t output_line_ = 0;
  std::size_t order_line_ = 0;
  std::map<std::string_view, std::size_t> tensor_lines_;
  std::map<std::string_view, std::size_t> labels_;
  std::vector<label_use> uses_;
  label_words output_;
  std::string_view order_;
};

}  // namespace reading

/// The network in `text`: a line `Name: a, b; c` for each tensor, `TOUT:` with the free labels if
/// there are any, and optionally `ORDER:`. A label stands twice in the tensors and is summed, or
/// once and in `TOUT`. A mistake is a `value_error` that names its line.
inline description parse_net(std::string_view text) { return reading::net_reader().read(text); }

}  // namespace weft::detail::net
