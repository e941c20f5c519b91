// Saving and loading a block tensor, as named arrays in an `.npz` archive. libzip comes in only
// with `<weft/npz.hpp>`, so the archive's classes are template arguments here.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/io/named_arrays.hpp>
#include <weft/tensor/block/create.hpp>
#include <weft/tensor/block/fusion.hpp>

namespace weft {

class npz_file;

namespace detail::npy {
class archive_reader;
class archive_writer;
}  // namespace detail::npy

namespace detail::blocks {

/// `Archive`, which need not be defined until a function for `Dependent` is instantiated.
template <class Archive, class Dependent>
struct defined {
  static_assert(
      requires { sizeof(Archive); },
      "weft: files of block tensors need libzip; link weft::npz, or else include "
      "<weft/npz.hpp> and link with -lzip");
  using type = Archive;
};

inline constexpr int64_t file_version = 1;

/// How deep combined legs may lie inside each other in a file.
inline constexpr int most_nesting = 256;

/// Lists the arrays of a tensor, under names that begin with `folder`.
class tensor_writer {
 public:
  explicit tensor_writer(std::string folder) : folder_(std::move(folder)) {}

  template <operand X>
  std::vector<npy::named_image> arrays_of(const X& x) && {
    add_header(access::head(x));
    add("elements", npy::image_of(access::flat(x)));
    return std::move(arrays_);
  }

 private:
  void add_header(const header& head) {
    const structure& table = head.table();
    add_row(npy::block_signature,
            {file_version, std::ssize(table.legs()), table.is_diagonal() ? 1 : 0});
    std::vector<int64_t> rows;
    for (int factor = 0; factor < table.group().size(); ++factor) {
      rows.insert(rows.end(), {table.group().modulus(factor),
                               table.group().is_fermionic(factor) ? 1 : 0, table.total()[factor]});
    }
    add_table("symmetry", rows, 3);
    for (std::size_t axis = 0; axis < table.legs().size(); ++axis) {
      const std::string& label = head.labels()[axis];
      const std::string place = "_" + std::to_string(axis);
      const auto* const bytes = reinterpret_cast<const std::uint8_t*>(label.data());
      add("label" + place, npy::borrowed_image(bytes, {label.size()}).own());
      add_leg(place, table.legs()[axis], 0);
    }
    rows.clear();
    for (std::size_t block = 0; block < table.block_count(); ++block) {
      rows.push_back(table.offset(block));
      rows.insert(rows.end(), table.sectors(block).begin(), table.sectors(block).end());
    }
    add_table("blocks", rows, 1 + table.legs().size());
  }

  void add(const std::string& key, npy::image bytes) {
    arrays_.push_back({folder_ + key, std::move(bytes)});
  }

  void add_row(const std::string& key, const std::vector<int64_t>& row) {
    add(key, npy::borrowed_image(row.data(), {row.size()}).own());
  }

  void add_table(const std::string& key, const std::vector<int64_t>& table, std::size_t columns) {
    add(key, npy::borrowed_image(table.data(), {table.size() / columns, columns}).own());
  }

  void add_leg(const std::string& place, const leg& of, int nesting) {
    if (nesting > most_nesting) {
      fail<io_error>("block_tensor: a file cannot hold legs that are combined over ", most_nesting,
                     " deep");
    }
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

  std::string folder_;
  std::vector<npy::named_image> arrays_;
};

template <class Archive>
class tensor_reader {
 public:
  tensor_reader(Archive& archive, std::string folder)
      : archive_(&archive), folder_(std::move(folder)) {}

  template <class T>
  block_tensor<T> read() {
    try {
      const header head = read_header();
      auto flat = load<T, 1>("elements");
      require(flat.size() == head.table().size(), "the elements do not fill its blocks");
      return {internal_t{}, head, std::move(flat)};
    } catch (const shape_error& unfit) {
      archive_->about().fail("it is damaged: ", unfit.what());
    } catch (const value_error& unfit) {
      archive_->about().fail("it is damaged: ", unfit.what());
    }
  }

 private:
  template <class T, int Rank>
  array<T, Rank> load(const std::string& key) {
    return archive_->template load<T, Rank>(folder_ + key);
  }

  void require(bool holds, const char* otherwise) const {
    if (!holds) archive_->about().fail("it is damaged: ", otherwise);
  }

  array<int64_t, 2> read_table(const std::string& key, int64_t columns) {
    auto table = load<int64_t, 2>(key);
    require(table.shape(1) == columns, "a table has the wrong number of columns");
    return table;
  }

  int narrowed(int64_t value) const {
    require(std::in_range<int>(value), "a charge or a modulus is too large");
    return static_cast<int>(value);
  }

  header read_header() {
    // The version, the rank, and whether the tensor is diagonal.
    const array<int64_t, 1> facts = load<int64_t, 1>(npy::block_signature);
    if (facts.size() > 0 && facts(0) != file_version) {
      archive_->about().fail("it has format version ", facts(0), ", and this weft reads version ",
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
      const auto label = load<std::uint8_t, 1>("label" + place);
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
    const auto facts = load<int64_t, 1>("leg" + place);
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

  Archive* archive_;
  std::string folder_;
  symmetry group_;
};

template <class T, class Space, class Archive>
block_tensor<T, Space> read_tensor(Archive& archive, const std::string& folder) {
  if constexpr (std::same_as<Space, host>) {
    return tensor_reader<Archive>(archive, folder).template read<T>();
  } else {
    return weft::to<Space>(blocks::read_tensor<T, host>(archive, folder));
  }
}

}  // namespace detail::blocks

namespace detail::npy {

template <blocks::operand X>
struct storing<X> {
  static std::vector<named_image> arrays(const std::string& name, const X& x) {
    return blocks::tensor_writer(name + "/").arrays_of(x);
  }
};

}  // namespace detail::npy

/// Writes a tensor to exactly `path`. If that fails it throws `io_error`, and a file that was there
/// stays whole. It waits for the device, and for the disk.
template <detail::blocks::operand X>
void save_blocks(const std::filesystem::path& path, const X& x) {
  const auto arrays = detail::blocks::tensor_writer("").arrays_of(x);
  typename detail::blocks::defined<detail::npy::archive_writer, X>::type archive("save_blocks",
                                                                                 path);
  for (const detail::npy::named_image& each : arrays) archive.add(each);
  archive.commit();
}

/// The tensor that `save_blocks` wrote. `T` must hold every value of the file's type. Whatever is
/// wrong with the file is an `io_error`.
template <detail::block_element T, detail::memory_space Space = host>
[[nodiscard]] block_tensor<T, Space> load_blocks(const std::filesystem::path& path) {
  typename detail::blocks::defined<detail::npy::archive_reader, T>::type archive("load_blocks",
                                                                                 path);
  if (!archive.contains(detail::npy::block_signature)) {
    archive.about().fail("it has no array '", detail::npy::block_signature,
                         "', so save_blocks did not write it; for a tensor that save_npz wrote, "
                         "use load_blocks(npz_file(path), name)");
  }
  return detail::blocks::read_tensor<T, Space>(archive, "");
}

/// The tensor that `save_npz` wrote under `name`.
template <detail::block_element T, detail::memory_space Space = host, std::same_as<npz_file> File>
[[nodiscard]] block_tensor<T, Space> load_blocks(const File& file, std::string_view name) {
  auto& archive = file.archive(detail::internal_t{});
  if (!file.is_block_tensor(name)) archive.about().fail("it has no block tensor '", name, "'");
  return detail::blocks::read_tensor<T, Space>(archive, std::string(name) + "/");
}

}  // namespace weft
