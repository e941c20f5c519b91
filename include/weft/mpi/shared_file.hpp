// A row-major array in a file, of which each rank reads or writes its block with MPI-IO.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <weft/mpi/group.hpp>
#include <weft/mpi/slabs.hpp>

namespace weft::detail::ranks {

/// Where an array lies in its file.
struct stored_array {
  int64_t header_bytes = 0;
  int64_t element_bytes = 0;
  shape_t<dyn> shape;
};

struct greater_of {
  std::size_t operator()(std::size_t a, std::size_t b) const { return std::max(a, b); }
};

/// Everything here is collective, and fails on every rank or on none.
class shared_file {
 public:
  /// Messages begin with `context`.
  shared_file(const group& all, std::string context, const std::string& path, int mode)
      : all_(&all), context_(std::move(context)) {
    all.together(context_.c_str(), "", [&] { check_length(path); });
    step([&] { return MPI_File_open(all.comm(), path.c_str(), mode, MPI_INFO_NULL, &file_); });
  }
  shared_file(const shared_file&) = delete;
  shared_file& operator=(const shared_file&) = delete;
  ~shared_file() {
    if (file_ != MPI_FILE_NULL) MPI_File_close(&file_);
  }

  /// Has `transfer(file, buffer, bytes, ...)` move each slab of `block`, which is preceded by
  /// `before(slab)` and followed by `after(slab)`. Ranks with fewer slabs take part with none.
  /// Open MPI's collective transfers claim success whatever happens, and the others do not.
  template <class Transfer, class Before, class After>
  void each_slab(const stored_array& stored, const region& block, int64_t most, Transfer transfer,
                 void* buffer, const Before& before, const After& after) {
    const std::vector<region> slabs = slabs_of(block.shape, most);
    const std::size_t rounds = all_->combine<greater_of>(context(), "", {}, slabs.size());
    outcome mine;
    for (std::size_t round = 0; round < rounds; ++round) {
      const bool has_slab = round < slabs.size();
      if (has_slab) mine.attempt([&] { before(slabs[round]); });
      all_->agree(context(), "", mine);
      int64_t bytes = 0;
      if (has_slab) {
        look_at(stored, moved(slabs[round], block.start));
        bytes = element_count(slabs[round].shape) * stored.element_bytes;
      } else {
        step(
            [&] { return MPI_File_set_view(file_, 0, MPI_BYTE, MPI_BYTE, format, MPI_INFO_NULL); });
      }
      all_->together(context(), "", [&] { move_bytes(transfer, buffer, static_cast<int>(bytes)); });
      if (has_slab) mine.attempt([&] { after(slabs[round]); });
    }
    all_->agree(context(), "", mine);
  }

  /// Puts what was written on the disk.
  void close() {
    step([&] { return MPI_File_sync(file_); });
    step([&] { return MPI_File_close(&file_); });
  }

 private:
  static constexpr auto format = "native";

  const char* context() const { return context_.c_str(); }

  template <class Call>
  void step(const Call& call) const {
    all_->together(context(), "", [&] { check<io_error>(call(), context()); });
  }

  /// Open MPI before 5 appends ".locktest." and the rank in a buffer of 256 bytes, and aborts.
  void check_length([[maybe_unused]] const std::string& path) const {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
    const std::size_t most = 256 - sizeof(".locktest.") - std::to_string(all_->size()).size();
    if (path.size() > most) {
      fail<io_error>(context(), ": this MPI opens paths of up to ", most, " bytes, and '", path,
                     "' has ", path.size());
    }
#endif
  }

  template <class Transfer>
  void move_bytes(Transfer transfer, void* buffer, int bytes) const {
    MPI_Status status{};
    check<io_error>(transfer(file_, buffer, bytes, MPI_BYTE, &status), context());
    if (bytes == 0) return;
    int done = 0;
    check(MPI_Get_count(&status, MPI_BYTE, &done), context());
    if (done != bytes)
      fail<io_error>(context(), ": MPI moved only ", done, " of ", bytes, " bytes");
  }

  /// A slab is small, so its counts fit MPI's int, however large the array is.
  void look_at(const stored_array& stored, const region& slab) {
    const int last = slab.shape.rank() - 1;
    owned_type type =
        bytes_type(context(), static_cast<int>(slab.shape[last] * stored.element_bytes));
    int64_t stride = stored.element_bytes;
    int64_t offset = stored.header_bytes + slab.start[last] * stride;
    for (int axis = last - 1; axis >= 0; --axis) {
      stride *= stored.shape[axis + 1];
      offset += slab.start[axis] * stride;
      type = owned_type(context(), [&](MPI_Datatype* made) {
        const auto count = static_cast<int>(slab.shape[axis]);
        check(MPI_Type_create_hvector(count, 1, stride, type.get(), made), context());
        return MPI_Type_commit(made);
      });
    }
    step([&] {
      return MPI_File_set_view(file_, offset, MPI_BYTE, type.get(), format, MPI_INFO_NULL);
    });
  }

  const group* all_;
  std::string context_;
  MPI_File file_ = MPI_FILE_NULL;
};

}  // namespace weft::detail::ranks
