// The words of a network's text: their limits, and how a message shows them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <weft/core/error.hpp>

namespace weft::detail::net {

/// The longest text of a network or of an order.
inline constexpr std::size_t most_text_bytes = std::size_t{1} << 20U;

/// The longest name or label.
inline constexpr std::size_t most_word_bytes = 256;

namespace reading {

inline constexpr std::string_view blanks = " \t\r\n\v\f";

inline std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

/// Removes and returns what stands before the first `separator`, or everything if there is none.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::size_t end = text.find(separator);
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return taken;
}

/// Removes and returns the first line, which ends in LF, CR LF or CR.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

/// The bytes of the character that starts `text`, or 0 for a control character or broken UTF-8.
inline std::size_t printable_bytes(std::string_view text) {
  const unsigned lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead <= '~' ? 1 : 0;
  const std::size_t bytes = lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (bytes == 0 || bytes > text.size()) return 0;
  unsigned code = lead & (0xFFU >> bytes);
  for (std::size_t i = 1; i < bytes; ++i) {
    const unsigned next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0U) != 0x80) return 0;
    code = (code << 6U) | (next & 0x3FU);
  }
  // Below these a code has a shorter form, or is one of the controls U+0080 to U+009F.
  constexpr unsigned least_of_length[] = {0xA0, 0x800, 0x10000};
  constexpr unsigned last_code = 0x10FFFF;
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least_of_length[bytes - 2] && code <= last_code && !surrogate ? bytes : 0;
}

inline void check_text_size(const char* operation, std::string_view text) {
  if (text.size() > most_text_bytes) {
    fail<value_error>(operation, ": the text has ", text.size(), " bytes, and the limit is ",
                      most_text_bytes);
  }
}

}  // namespace reading

/// Any text, made fit for a message: in quotes, cut short, and with unprintable bytes as `\xNN`.
inline std::string in_quotes(std::string_view text) {
  constexpr std::size_t most_shown_bytes = 64;
  constexpr std::string_view digits = "0123456789abcdef";
  std::string shown(1, '\'');
  while (!text.empty() && shown.size() <= most_shown_bytes) {
    const std::size_t bytes = reading::printable_bytes(text);
    if (bytes > 0) {
      shown += text.substr(0, bytes);
    } else {
      const std::size_t byte = static_cast<unsigned char>(text[0]);
      shown += {'\\', 'x', digits[byte / digits.size()], digits[byte % digits.size()]};
    }
    text.remove_prefix(bytes > 0 ? bytes : 1);
  }
  shown += text.empty() ? "'" : "...'";
  return shown;
}

}  // namespace weft::detail::net
