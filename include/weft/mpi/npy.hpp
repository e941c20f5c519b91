// One `.npy` file for the blocks of all ranks: a checkpoint that any number of ranks can read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <weft/io/npy_load.hpp>
#include <weft/io/output_file.hpp>
#include <weft/mpi/distributed_array.hpp>
#include <weft/mpi/shared_file.hpp>

namespace weft {
namespace detail::ranks {

/// A file's header, as this rank finds it.
struct npy_source {
  npy::input_file file;
  npy::header declared;

  npy_source(const char* operation, const std::filesystem::path& path)
      : file(operation, path), declared(npy::read_header(file)) {}

  int64_t header_bytes() const { return static_cast<int64_t>(file.position()); }

  std::string describe() const {
    std::ostringstream text;
    text << "of a file with '" << declared.descr << "' of shape " << declared.shape
         << (declared.fortran_order ? " in Fortran's order" : "");
    return text.str();
  }
};

/// Collective. Opens `source` on every rank, which must find the same header, and runs `inspect`.
template <class Inspect>
void open_together(const char* operation, const group& all, const std::filesystem::path& path,
                   const std::string& arguments, std::optional<npy_source>& source,
                   const Inspect& inspect) {
  outcome mine;
  std::string found;
  mine.attempt([&] {
    found = source.emplace(operation, path).describe();
    inspect(*source);
  });
  all.agree(operation, "'" + path.string() + "' " + found + arguments, mine);
}

inline shape_t<dyn> reversed(shape_t<dyn> shape) {
  std::reverse(&shape[0], &shape[0] + shape.rank());
  return shape;
}

/// Collective. Writes `e` as `block` of the file, and reads it back: a collective write can fail
/// without saying so.
template <class T, int Rank>
void write_block(const group& all, const std::string& context, const std::string& path,
                 const stored_array& stored, const region& block,
                 const slab_buffer<T, Rank>& buffer, const array_like auto& e) {
  const auto digest = [&](const region& slab) {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(buffer.data()),
                                          static_cast<std::size_t>(buffer.bytes_in(slab))});
  };
  const auto nothing = [](const region& /*slab*/) {};
  std::vector<std::size_t> digests;
  shared_file written(all, context, path, MPI_MODE_WRONLY);
  written.each_slab(
      stored, block, buffer.most, MPI_File_write_all, buffer.data(),
      [&](const region& slab) {
        buffer.fill_from(e, slab);
        digests.push_back(digest(slab));
      },
      nothing);
  written.close();

  auto expected = digests.begin();
  shared_file(all, context, path, MPI_MODE_RDONLY)
      .each_slab(stored, block, buffer.most, MPI_File_read, buffer.data(), nothing,
                 [&](const region& slab) {
                   if (digest(slab) == *expected++) return;
                   fail<io_error>(context, ": cannot write: the data did not reach the file");
                 });
}

}  // namespace detail::ranks

namespace mpi {

/// Collective. Writes the ranks' `e` as the blocks of one file, with the bytes that `numpy.save`
/// would. If that fails it throws `io_error`, and a file that was there stays whole.
template <int Rank, array_like E>
void save_npy(const std::filesystem::path& path, const decomposition<Rank>& grid, const E& e) {
  namespace ranks = detail::ranks;
  using T = value_t<E>;
  constexpr auto operation = "save_npy";
  const auto& shared = ranks::grid_access::of(grid);
  const ranks::group& all = *shared.ranks;
  const std::string start =
      detail::npy::format_header({detail::npy::descr_of<T>(), false, grid.shape()});
  const ranks::stored_array stored{std::ssize(start), sizeof(T), grid.shape()};

  std::optional<detail::npy::output_file> destination;
  std::string sibling;
  ranks::slab_buffer<T, Rank> buffer;
  all.together(operation, "'" + path.string() + "' " + shared.template on<T>(), [&] {
    shared.check_local(operation, e.shape());
    buffer.reserve(operation, e.size());
    if (all.rank() != 0) return;
    // Opening a pipe would wait for its reader, with every rank.
    if (std::error_code absent; std::filesystem::is_other(path, absent)) {
      detail::npy::subject(operation, path).fail("it is not a regular file");
    }
    destination.emplace(operation, path);
    sibling =
        destination->share(stored.header_bytes, detail::element_count(stored.shape), sizeof(T));
    destination->write(start);
  });
  sibling = all.share(operation, sibling, 0);

  const std::string context = std::string(operation) + ": '" + path.string() + "'";
  // MPI can hang on a file that only some ranks see.
  all.together(operation, "", [&] {
    if (std::error_code unseen; std::filesystem::exists(sibling, unseen)) return;
    detail::fail<io_error>(context, ": its directory is not shared by all ranks");
  });
  ranks::write_block(all, context, sibling, stored, shared.mine, buffer, e);
  all.together(operation, "", [&] {
    if (destination) destination->commit();
  });
}

template <class T, int Rank, class Space>
void save_npy(const std::filesystem::path& path, const distributed_array<T, Rank, Space>& u) {
  mpi::save_npy(path, u.grid(), detail::ranks::block_for("save_npy", u));
}

/// Collective. The shape of the array in a `.npy` file, from which to make a decomposition.
template <int Rank>
[[nodiscard]] shape_t<Rank> npy_shape(MPI_Comm comm, const std::filesystem::path& path) {
  namespace ranks = detail::ranks;
  constexpr auto operation = "npy_shape";
  std::optional<ranks::npy_source> source;
  shape_t<Rank> shape;
  ranks::open_together(operation, *ranks::group::of(operation, comm), path, "", source,
                       [&](const ranks::npy_source& found) {
                         shape = detail::npy::with_io_errors([&] {
                           return detail::at_rank<Rank>(found.file.context(), found.declared.shape);
                         });
                       });
  return shape;
}

/// Collective. The array in a `.npy` file, which must have the global shape. It takes the files
/// that `weft::load_npy` does, however many ranks wrote them.
template <detail::element T, detail::memory_space Space = host, int Rank>
[[nodiscard]] distributed_array<T, Rank, Space> load_npy(const std::filesystem::path& path,
                                                         const decomposition<Rank>& grid) {
  namespace ranks = detail::ranks;
  constexpr auto operation = "load_npy";
  const auto& shared = ranks::grid_access::of(grid);
  std::optional<ranks::npy_source> source;
  std::optional<detail::npy::decoder<T>> decode;
  ranks::stored_array stored;
  ranks::slab_buffer<T, Rank> buffer;
  std::vector<std::byte> bytes;
  std::string context;
  bool is_reversed = false;
  ranks::open_together(
      operation, *shared.ranks, path, " " + shared.template on<T>(), source,
      [&](ranks::npy_source& found) {
        const auto& [descr, fortran_order, shape] = found.declared;
        const std::size_t size = decode.emplace(found.file, descr).stored_size();
        if (shape != grid.shape()) {
          found.file.fail("it has shape ", shape, ", and the decomposition ", grid.shape());
        }
        detail::npy::check_is_whole(found.file, shape, size);
        context = found.file.context();
        is_reversed = fortran_order;
        stored = {found.header_bytes(), static_cast<std::int64_t>(size),
                  is_reversed ? ranks::reversed(shape) : shape};
        const std::int64_t count = std::min(detail::element_count(shared.mine.shape), buffer.most);
        buffer.reserve(operation, count);
        if (!decode->is_verbatim()) bytes.resize(static_cast<std::size_t>(count) * size);
      });

  distributed_array<T, Rank, Space> result(grid);
  // A file in Fortran's order holds the transpose.
  const auto local = is_reversed ? weft::transpose(result.local()) : result.local();
  const ranks::region& mine = shared.mine;
  ranks::shared_file opened(*shared.ranks, context, path.string(), MPI_MODE_RDONLY);
  // Otherwise the ranks could read one file by the header of another, or parts of two.
  shared.ranks->together(operation, "", [&] {
    if (!source->file.is_at(path)) source->file.fail("it was replaced while it was being opened");
  });
  opened.each_slab(
      stored,
      is_reversed ? ranks::region{ranks::reversed(mine.start), ranks::reversed(mine.shape)} : mine,
      buffer.most, MPI_File_read, bytes.empty() ? static_cast<void*>(buffer.data()) : bytes.data(),
      [](const ranks::region&) {},
      [&](const ranks::region& slab) {
        const auto count = static_cast<std::size_t>(detail::element_count(slab.shape));
        if (!bytes.empty()) (*decode)(bytes.data(), count, buffer.data());
        buffer.empty_into(local, slab);
      });
  return result;
}

}  // namespace mpi
}  // namespace weft
