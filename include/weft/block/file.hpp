// Saving and loading a block tensor, as named arrays in an `.npz` archive.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <weft/block/create.hpp>
#include <weft/block/fusion.hpp>
#include <weft/io/npz.hpp>

namespace weft {
namespace detail::blocks {

/// The first array, which holds the version, the rank, and whether the tensor is diagonal.
inline constexpr auto file_signature = "weft_block_tensor";
inline constexpr int64_t file_version = 1;

/// How deep combined legs may lie inside each other in a file.
inline constexpr int most_nesting = 256;

class tensor_writer {
 public:
  explicit tensor_writer(const std::filesystem::path& path) : archive_("save_blocks", path) {}

  template <class T>
  void write(const header& head, const T* elements) {
    const structure& table = head.table();
    add_row(file_signature, {file_version, std::ssize(table.legs()), table.is_diagonal() ? 1 : 0});
    std::vector<int64_t> rows;
    for (int factor = 0; factor < table.group().size(); ++factor) {
      rows.insert(rows.end(), {table.group().modulus(factor),
                               table.group().is_fermionic(factor) ? 1 : 0, table.total()[factor]});
    }
    add_table("symmetry", rows, 3);
    for (std::size_t axis = 0; axis < table.legs().size(); ++axis) {
      const std::string& label = head.labels()[axis];
      const std::string place = "_" + std::to_string(axis);
      archive_.add("label" + place, reinterpret_cast<const std::uint8_t*>(label.data()),
                   {label.size()});
      add_leg(place, table.legs()[axis], 0);
    }
    rows.clear();
    for (std::size_t block = 0; block < table.block_count(); ++block) {
      rows.push_back(table.offset(block));
      rows.insert(rows.end(), table.sectors(block).begin(), table.sectors(block).end());
    }
    add_table("blocks", rows, 1 + table.legs().size());
    archive_.add("elements", elements, {table.size()});
    archive_.commit();
  }

 private:
  void add_row(const std::string& key, const std::vector<int64_t>& row) {
    archive_.add(key, row.data(), {row.size()});
  }

  void add_table(const std::string& key, const std::vector<int64_t>& table, std::size_t columns) {
    archive_.add(key, table.data(), {table.size() / columns, columns});
  }

  void add_leg(const std::string& place, const leg& of, int nesting) {
    if (nesting > most_nesting)
      archive_.file().fail("legs are combined over ", most_nesting, " deep");
    const std::vector<leg> parts = of.parts();
    add_row("leg" + place, {of.direction() == direction::out ? 1 : -1, std::ssize(parts)});
    std::vector<int64_t> rows;
    for (const sector& each : of.sectors()) {
      rows.push_back(each.extent);
      for (int factor = 0; factor < each.charge.size(); ++factor)
        rows.push_back(each.charge[factor]);
    }
    add_table("sectors" + place, rows, 1 + static_cast<std::size_t>(of.symmetry().size()));
    for (std::size_t part = 0; part < parts.size(); ++part) {
      add_leg(place + "_" + std::to_string(part), parts[part], nesting + 1);
    }
  }

  npy::archive_writer archive_;
};

class tensor_reader {
 public:
  explicit tensor_reader(const std::filesystem::path& path) : archive_("load_blocks", path) {}

  template <class T>
  block_tensor<T> read() {
    try {
      const header head = read_header();
      auto flat = archive_.next<T, 1>("elements");
      require(flat.size() == head.table().size(), "the elements do not fill its blocks");
      archive_.finish();
      return {internal_t{}, head, std::move(flat)};
    } catch (const shape_error& unfit) {
      archive_.file().fail("it is damaged: ", unfit.what());
    } catch (const value_error& unfit) {
      archive_.file().fail("it is damaged: ", unfit.what());
    }
  }

 private:
  void require(bool holds, const char* otherwise) const {
    if (!holds) archive_.file().fail("it is damaged: ", otherwise);
  }

  array<int64_t, 2> read_table(const std::string& key, int64_t columns) {
    auto table = archive_.next<int64_t, 2>(key);
    require(table.shape(1) == columns, "a table has the wrong number of columns");
    return table;
  }

  int narrowed(int64_t value) const {
    require(std::in_range<int>(value), "a charge or a modulus is too large");
    return static_cast<int>(value);
  }

  header read_header() {
    const auto facts = archive_.next<int64_t, 1>(file_signature);
    if (facts.size() > 0 && facts(0) != file_version) {
      archive_.file().fail("it has format version ", facts(0), ", and this weft reads version ",
                           file_version);
    }
    require(facts.size() == 3, "its version is missing");
    const auto factors = read_table("symmetry", 3);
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
    require(facts(1) >= 0 && facts(1) <= max_rank, "its rank is out of range");
    std::vector<leg> legs;
    name_list labels;
    while (std::ssize(legs) < facts(1)) {
      const std::string place = "_" + std::to_string(legs.size());
      const auto label = archive_.next<std::uint8_t, 1>("label" + place);
      labels.emplace_back(label.data(), label.data() + label.size());
      legs.push_back(read_leg(place, 0));
    }
    const bool is_diagonal = facts(2) != 0;
    require(!is_diagonal ||
                (legs.size() == 2 && legs[0] == legs[1].dual() && charge(total) == charge{}),
            "it is diagonal, but not neutral with a leg and its dual");
    const header head(operation,
                      make_structure(operation, group_, legs, charge(total), is_diagonal),
                      std::move(labels));
    check_blocks(head.table());
    return head;
  }

  leg read_leg(const std::string& place, int nesting) {
    require(nesting <= most_nesting, "its legs are combined too deep");
    const auto facts = archive_.next<int64_t, 1>("leg" + place);
    require(facts.size() == 2, "a leg lacks its direction or its number of parts");
    require((facts(0) == 1 || facts(0) == -1) && facts(1) >= 0 && facts(1) <= max_rank,
            "a leg's direction or number of parts is out of range");
    const auto table = read_table("sectors" + place, 1 + group_.size());
    std::vector<sector> sectors;
    for (int64_t row = 0; row < table.shape(0); ++row) {
      std::vector<int> values;
      for (int64_t column = 1; column < table.shape(1); ++column) {
        values.push_back(narrowed(table(row, column)));
      }
      sectors.push_back({charge(values), table(row, 0)});
    }
    const leg found(group_, facts(0) == 1 ? direction::out : direction::in, std::move(sectors));
    std::vector<leg> parts;
    while (std::ssize(parts) < facts(1)) {
      parts.push_back(read_leg(place + "_" + std::to_string(parts.size()), nesting + 1));
    }
    if (parts.empty()) return found;
    const leg combined = fusion(operation, parts).combined();
    require(combined == found, "a leg is not the combination of its parts");
    return combined;
  }

  void check_blocks(const structure& table) {
    const auto rows = read_table("blocks", 1 + std::ssize(table.legs()));
    bool agrees = std::cmp_equal(rows.shape(0), table.block_count());
    const int64_t* next = rows.data();
    for (std::size_t block = 0; agrees && block < table.block_count(); ++block) {
      agrees = *next++ == table.offset(block);
      for (const std::size_t sector : table.sectors(block))
        agrees &= std::cmp_equal(*next++, sector);
    }
    require(agrees, "its blocks are not those that its legs allow");
  }

  static constexpr auto operation = "block_tensor";

  npy::archive_reader archive_;
  symmetry group_;
};

}  // namespace detail::blocks

/// Writes a tensor to exactly `path`. If that fails it throws `io_error`, and a file that was there
/// stays whole. It waits for the device.
template <detail::blocks::operand X>
void save_blocks(const std::filesystem::path& path, const X& x) {
  const auto& t = detail::blocks::evaluated(x);
  const auto& head = detail::blocks::access::head(t);
  if constexpr (std::same_as<space_t<detail::blocks::flat_t<X>>, host>) {
    detail::blocks::tensor_writer(path).write(head, t.elements().data());
  } else {
    const auto flat = weft::to<host>(detail::blocks::access::flat(t));
    detail::blocks::tensor_writer(path).write(head, flat.data());
  }
}

/// The tensor that `save_blocks` wrote. `T` must hold every value of the file's type. Whatever is
/// wrong with the file is an `io_error`.
template <detail::block_element T, detail::memory_space Space = host>
[[nodiscard]] block_tensor<T, Space> load_blocks(const std::filesystem::path& path) {
  if constexpr (std::same_as<Space, host>) {
    return detail::blocks::tensor_reader(path).read<T>();
  } else {
    return weft::to<Space>(weft::load_blocks<T>(path));
  }
}

}  // namespace weft
