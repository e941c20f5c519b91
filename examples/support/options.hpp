// An example's command line: `--flag value`, `--flag=value`, `--switch` and `--help`.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <iomanip>
#include <iostream>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace example {

enum class takes { a_value, nothing };

/// A flag, its value until the command line gives another, and its line of help.
struct flag {
  std::string name;
  std::string value;
  std::string help;
  takes argument = takes::a_value;
};

/// The values of a program's flags.
class options {
 public:
  explicit options(std::vector<flag> flags) : flags_(std::move(flags)) {}

  void parse(const std::vector<std::string>& arguments) {
    for (auto next = arguments.begin(); next != arguments.end(); ++next) {
      const auto equals = next->find('=');
      flag& found = find(flags_, next->substr(0, equals));
      if (found.argument == takes::nothing) {
        if (equals != std::string::npos) throw std::runtime_error(found.name + " takes no value");
        found.value = "set";
      } else if (equals != std::string::npos) {
        found.value = next->substr(equals + 1);
      } else {
        const bool has_value = next + 1 != arguments.end() && !next[1].starts_with("--");
        found.value = has_value ? *++next : "";
      }
      if (found.value.empty()) throw std::runtime_error(found.name + " needs a value");
    }
  }

  void print_help() const {
    for (const flag& each : flags_) {
      std::cout << "  " << std::left << std::setw(15) << each.name << each.help
                << (each.value.empty() ? "" : " (default: " + each.value + ")") << '\n';
    }
  }

  /// Empty if the flag has no default and was not given.
  std::string text(std::string_view name) const { return find(flags_, name).value; }

  bool is_set(std::string_view name) const { return !text(name).empty(); }

  template <class Number>
  Number number(std::string_view name, Number least,
                Number most = std::numeric_limits<Number>::max()) const {
    const std::string digits = text(name);
    const char* last = digits.data() + digits.size();
    Number value = 0;
    const auto [end, failure] = std::from_chars(digits.data(), last, value);
    if (failure == std::errc{} && end == last && value >= least && value <= most) return value;
    std::ostringstream message;
    message << name << " needs a " << (std::integral<Number> ? "whole " : "") << "number from "
            << least << " to " << most << ", not '" << digits << "'";
    throw std::runtime_error(message.str());
  }

 private:
  template <class Flags>
  static auto find(Flags& flags, std::string_view name) -> decltype(flags.front()) {
    const auto found = std::ranges::find(flags, name, &flag::name);
    if (found != flags.end()) return *found;
    throw std::runtime_error("unknown option '" + std::string(name) + "'; try --help");
  }

  std::vector<flag> flags_;
};

}  // namespace example
