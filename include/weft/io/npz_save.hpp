// Saving several named values as one `.npz` archive.
#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/io/named_arrays.hpp>
#include <weft/io/npz_writer.hpp>

namespace weft {

struct npz_options {
  /// Deflates each array, as `numpy.savez_compressed` does.
  bool compressed = false;
};

/// A name and a copy of a value, on the host: an item of a list that is made at run time.
class npz_entry : public detail::npy::named_value {
 public:
  template <class X>
  npz_entry(std::string entry_name, const X& x) : named_value(std::move(entry_name), x) {
    for (detail::npy::named_image& each : arrays) each.bytes.own();
  }
};

namespace detail::npy {

template <class Values>
void save_values(const std::filesystem::path& path, const Values& values, npz_options options) {
  constexpr auto operation = "save_npz";
  const auto refuse = [&](const auto&... why) {
    fail<value_error>(subject(operation, path).context(), ": ", why...);
  };
  std::set<std::string_view> names, folders;
  for (const named_value& value : values) {
    if (value.name.empty()) refuse("a name is empty");
    if (!names.insert(value.name).second) refuse("the name '", value.name, "' is given twice");
    if (value.arrays.size() > 1) folders.insert(value.name);
  }
  for (const std::string_view name : names) {
    const std::size_t slash = name.rfind('/');
    if (slash == std::string_view::npos || !folders.contains(name.substr(0, slash))) continue;
    refuse("the name '", name, "' lies inside the block tensor '", name.substr(0, slash), "'");
  }

  archive_writer archive(operation, path, options.compressed);
  for (const named_value& value : values) {
    for (const named_image& each : value.arrays) archive.add(each);
  }
  archive.commit();
}

}  // namespace detail::npy

/// Writes `{{"u", u}, {"t", t}}` to exactly `path`, as `numpy.savez` would. A value is an array, a
/// view, an expression, a number or a block tensor, in either space. If that fails it throws, and a
/// file that was there stays whole. It waits for the device, and for the disk.
inline void save_npz(const std::filesystem::path& path,
                     std::initializer_list<detail::npy::named_value> values,
                     npz_options options = {}) {
  detail::npy::save_values(path, values, options);
}

inline void save_npz(const std::filesystem::path& path, const std::vector<npz_entry>& values,
                     npz_options options = {}) {
  detail::npy::save_values(path, values, options);
}

}  // namespace weft
