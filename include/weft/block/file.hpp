// Saving and loading a block tensor, as `.npy` records that follow each other in one file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <concepts>
#include <string_view>
#include <string>
#include <utility>
#include <vector>

#include <weft/block/create.hpp>
#include <weft/block/fusion.hpp>
#include <weft/npy.hpp>

namespace weft {
namespace detail::blocks {

inline constexpr std::string_view file_signature = "weft block tensor";
inline constexpr int64_t file_version = 1;

/// How deep combined legs may lie inside each other in a file.
inline constexpr int most_nesting = 256;

class record_writer {
 public:
  explicit record_writer(const std::filesystem::path& path) : file_("save_blocks", path) {}

  template <class T>
  void write(const T* data, const shape_t<dyn>& shape) {
    const std::string start = npy::format_header({npy::descr_of<T>(), false, shape});
    file_.write(start.data(), start.size());
    file_.write(data, static_cast<std::size_t>(element_count(shape)) * sizeof(T));
  }

  void write(std::string_view text) {
    write(reinterpret_cast<const std::uint8_t*>(text.data()), {text.size()});
  }

  /// Rows of `columns` numbers.
  void write(const std::vector<int64_t>& table, std::size_t columns) {
    write(table.data(), {table.size() / columns, columns});
  }

  void write(const header& head) {
    const structure& table = head.table();
    write(file_signature);
    write({file_version, std::ssize(table.legs()), table.is_diagonal() ? 1 : 0}, 3);
    std::vector<int64_t> rows;
    for (int factor = 0; factor < table.group().size(); ++factor) {
      rows.insert(rows.end(), {table.group().modulus(factor),
                               table.group().is_fermionic(factor) ? 1 : 0, table.total()[factor]});
    }
    write(rows, 3);
    for (std::size_t axis = 0; axis < table.legs().size(); ++axis) {
      write(head.labels()[axis]);
      write(table.legs()[axis], 0);
    }
    rows.clear();
    for (std::size_t block = 0; block < table.block_count(); ++block) {
      rows.push_back(table.offset(block));
      rows.insert(rows.end(), table.sectors(block).begin(), table.sectors(block).end());
    }
    write(rows, 1 + table.legs().size());
  }

  void commit() { file_.commit(); }

 private:
  void write(const leg& of, int nesting) {
    if (nesting > most_nesting) file_.fail("legs are combined over ", most_nesting, " deep");
    const std::vector<leg> parts = of.parts();
    write({of.direction() == direction::out ? 1 : -1, std::ssize(parts)}, 2);
    std::vector<int64_t> rows;
    for (const sector& each : of.sectors()) {
      rows.push_back(each.extent);
      for (int factor = 0; factor < each.charge.size(); ++factor) rows.push_back(each.charge[factor]);
    }
    write(rows, 1 + static_cast<std::size_t>(of.symmetry().size()));
    for (const leg& part : parts) write(part, nesting + 1);
  }

  npy::output_file file_;
};

class record_reader {
 public:
  explicit record_reader(const std::filesystem::path& path) : file_("load_blocks", path) {}

  template <class T>
  block_tensor<T> read() {
    try {
      const header head = read_header();
      auto flat = npy::read_array<T, 1>(file_);
      require(flat.size() == head.table().size(), "the elements do not fill its blocks");
      require(file_.remaining() == 0, "more follows the elements");
      return {internal_t{}, head, std::move(flat)};
    } catch (const shape_error& unfit) {
      file_.fail("it is damaged: ", unfit.what());
    } catch (const value_error& unfit) {
      file_.fail("it is damaged: ", unfit.what());
    }
  }

 private:
  void require(bool holds, const char* otherwise) const {
    if (!holds) file_.fail("it is damaged: ", otherwise);
  }

  std::string read_text() {
    const auto bytes = npy::read_array<std::uint8_t, 1>(file_);
    return {bytes.data(), bytes.data() + bytes.size()};
  }

  array<int64_t, 2> read_table(int64_t columns) {
    auto table = npy::read_array<int64_t, 2>(file_);
    require(table.shape(1) == columns, "a table has the wrong number of columns");
    return table;
  }

  array<int64_t, 2> read_row(int64_t columns) {
    auto table = read_table(columns);
    require(table.shape(0) == 1, "a table has the wrong number of rows");
    return table;
  }

  int narrowed(int64_t value) const {
    require(std::in_range<int>(value), "a charge or a modulus is too large");
    return static_cast<int>(value);
  }

  void check_signature() {
    const npy::header first = npy::read_header(file_);
    std::string text(file_signature.size(), '\0');
    if (first.descr == npy::descr_of<std::uint8_t>() && first.shape == shape_t<1>{text.size()}) {
      file_.read(text.data(), text.size());
    }
    if (text != file_signature) file_.fail("it holds an array, not a block tensor");
  }

  header read_header() {
    check_signature();
    const auto facts = npy::read_array<int64_t, 2>(file_);
    if (facts.size() > 0 && facts(0, 0) != file_version) {
      file_.fail("it has format version ", facts(0, 0), ", and this weft reads version ",
                 file_version);
    }
    require(facts.shape() == shape_t<2>{1, 3}, "its version is missing");
    const auto factors = read_table(3);
    std::vector<int> total;
    for (int64_t row = 0; row < factors.shape(0); ++row) {
      const int modulus = narrowed(factors(row, 0));
      const bool is_fermionic = factors(row, 1) != 0;
      require(!is_fermionic || modulus == 2, "a fermionic factor is not Z2");
      group_ = group_ * (is_fermionic   ? symmetry::fermion_parity()
                         : modulus == 0 ? symmetry::u1()
                                        : symmetry::z(modulus));
      total.push_back(narrowed(factors(row, 2)));
    }
    require(facts(0, 1) >= 0 && facts(0, 1) <= max_rank, "its rank is out of range");
    std::vector<leg> legs;
    name_list labels;
    while (std::ssize(legs) < facts(0, 1)) {
      labels.push_back(read_text());
      legs.push_back(read_leg(0));
    }
    const bool is_diagonal = facts(0, 2) != 0;
    require(!is_diagonal || (legs.size() == 2 && legs[0] == legs[1].dual() && charge(total) == charge{}),
            "it is diagonal, but not neutral with a leg and its dual");
    const header head(operation, make_structure(operation, group_, legs, charge(total), is_diagonal),
                      std::move(labels));
    check_blocks(head.table());
    return head;
  }

  leg read_leg(int nesting) {
    require(nesting <= most_nesting, "its legs are combined too deep");
    const auto facts = read_row(2);
    require((facts(0, 0) == 1 || facts(0, 0) == -1) && facts(0, 1) >= 0 && facts(0, 1) <= max_rank,
            "a leg's direction or number of parts is out of range");
    const auto table = read_table(1 + group_.size());
    std::vector<sector> sectors;
    for (int64_t row = 0; row < table.shape(0); ++row) {
      std::vector<int> values;
      for (int64_t column = 1; column < table.shape(1); ++column) {
        values.push_back(narrowed(table(row, column)));
      }
      sectors.push_back({charge(values), table(row, 0)});
    }
    const leg found(group_, facts(0, 0) == 1 ? direction::out : direction::in, std::move(sectors));
    std::vector<leg> parts;
    while (std::ssize(parts) < facts(0, 1)) parts.push_back(read_leg(nesting + 1));
    if (parts.empty()) return found;
    const leg combined = fusion(operation, parts).combined();
    require(combined == found, "a leg is not the combination of its parts");
    return combined;
  }

  void check_blocks(const structure& table) {
    const auto rows = read_table(1 + std::ssize(table.legs()));
    bool agrees = std::cmp_equal(rows.shape(0), table.block_count());
    const int64_t* next = rows.data();
    for (std::size_t block = 0; agrees && block < table.block_count(); ++block) {
      agrees = *next++ == table.offset(block);
      for (const std::size_t sector : table.sectors(block)) agrees &= std::cmp_equal(*next++, sector);
    }
    require(agrees, "its blocks are not those that its legs allow");
  }

  static constexpr auto operation = "block_tensor";

  npy::input_file file_;
  symmetry group_;
};

}  // namespace detail::blocks

/// Writes a tensor to exactly `path`. If that fails it throws `io_error`, and a file that was there
/// stays whole. It waits for the device.
template <detail::blocks::operand X>
void save_blocks(const std::filesystem::path& path, const X& x) {
  const auto& t = detail::blocks::evaluated(x);
  const auto save = [&](const auto& flat) {
    detail::blocks::record_writer file(path);
    file.write(detail::blocks::access::head(t));
    file.write(flat.data(), flat.shape());
    file.commit();
  };
  if constexpr (std::same_as<space_t<detail::blocks::flat_t<X>>, host>) {
    save(t.elements());
  } else {
    save(weft::to<host>(detail::blocks::access::flat(t)));
  }
}

/// The tensor that `save_blocks` wrote. `T` must hold every value of the file's type. Whatever is
/// wrong with the file is an `io_error`.
template <detail::block_element T, detail::memory_space Space = host>
[[nodiscard]] block_tensor<T, Space> load_blocks(const std::filesystem::path& path) {
  if constexpr (std::same_as<Space, host>) {
    return detail::blocks::record_reader(path).read<T>();
  } else {
    return weft::to<Space>(weft::load_blocks<T>(path));
  }
}

}  // namespace weft
