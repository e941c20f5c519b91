// A global shape, cut into one block for each rank of a communicator.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <weft/mpi/group.hpp>
#include <weft/mpi/halo_plan.hpp>
#include <weft/views/generators.hpp>

namespace weft {
namespace detail::ranks {

/// `given`, with what it leaves open taken from a Cartesian communicator of as many axes.
inline mpi::options with_topology(MPI_Comm comm, int rank, mpi::options given) {
  int topology = MPI_UNDEFINED;
  check(MPI_Topo_test(comm, &topology), decomposing);
  int axes = 0;
  if (topology == MPI_CART) check(MPI_Cartdim_get(comm, &axes), decomposing);
  if (axes != rank) return given;
  std::array<int, max_rank> parts{};
  std::array<int, max_rank> periods{};
  std::array<int, max_rank> coordinates{};
  check(MPI_Cart_get(comm, axes, parts.data(), periods.data(), coordinates.data()), decomposing);
  if (given.parts.values.empty()) given.parts.values.assign(parts.begin(), parts.begin() + axes);
  if (given.periodic.values.empty()) {
    given.periodic.values.assign(periods.begin(), periods.begin() + axes);
  }
  return given;
}

/// What a decomposition knows at any rank of array. It never changes, so copies share it.
struct grid {
  std::shared_ptr<group> ranks;
  partition blocks;
  bool checks_exchanges;
  mpi::route device_route;
  region mine;
  halo_traffic outgoing;
  halo_traffic incoming;
  std::map<int, neighbour> neighbours;
  /// What ranks compare to see that they use the same decomposition.
  std::string text;

  grid(std::shared_ptr<group> among, partition cut, bool checks, mpi::route route)
      : ranks(std::move(among)),
        blocks(std::move(cut)),
        checks_exchanges(checks),
        device_route(route),
        mine(blocks.block_of(ranks->rank())),
        outgoing(halo_planner(blocks, ranks->rank(), direction::outgoing).traffic()),
        incoming(halo_planner(blocks, ranks->rank(), direction::incoming).traffic()),
        neighbours(neighbours_in(outgoing, incoming)),
        text(blocks.describe() + (checks_exchanges ? "" : ", unchecked")) {}

  void check_local(const char* operation, const shape_t<dyn>& shape) const {
    if (shape == mine.shape) return;
    fail<shape_error>(operation, ": shape ", shape, " is not that of the local block, ",
                      mine.shape);
  }

  /// The arguments of a call on elements of `T`.
  template <class T>
  std::string on() const {
    return std::string("on ") + type_name<T>() + " of " + text;
  }
};

inline std::shared_ptr<const grid> make_grid(MPI_Comm comm, const shape_t<dyn>& shape,
                                             const mpi::options& given) {
  const auto ranks = group::of(decomposing, comm);
  std::shared_ptr<const grid> made;
  outcome mine;
  mine.attempt([&] {
    const partition blocks(shape, with_topology(comm, shape.rank(), given), ranks->size());
    made = std::make_shared<grid>(ranks, blocks, given.checks_exchanges, given.device_route);
  });
  ranks->agree(decomposing, made ? "of " + made->text : "", mine);
  return made;
}

struct grid_access {
  static const grid& of(const auto& decomposition) { return *decomposition.state_->shared; }
  static std::shared_ptr<const grid> share(const auto& decomposition) {
    return decomposition.state_->shared;
  }
};

/// It throws on this rank alone.
template <class Decomposition>
void check_alike(const char* operation, const Decomposition& a, const Decomposition& b) {
  if (a == b) return;
  const std::string& first = grid_access::of(a).text;
  const std::string& second = grid_access::of(b).text;
  if (first == second) fail<shape_error>(operation, ": the arrays are on different communicators");
  fail<shape_error>(operation, ": one array has ", first, ", and the other ", second);
}

}  // namespace detail::ranks

namespace mpi {

/// Which block of a global shape each rank holds, and its halos. Copies are cheap.
template <int Rank>
  requires(Rank >= 1)
class decomposition {
 public:
  /// Collective. weft talks on its own copy of `comm`, which may be freed afterwards.
  decomposition(MPI_Comm comm, const shape_t<Rank>& shape, const options& given = {})
      : state_(std::make_shared<state>(detail::ranks::make_grid(comm, shape, given))) {}

  // A move copies, so that no decomposition is ever empty.
  decomposition(const decomposition&) = default;
  decomposition& operator=(const decomposition&) = default;
  ~decomposition() = default;

  /// This process's rank in the communicator.
  int comm_rank() const { return state_->shared->ranks->rank(); }
  /// The number of ranks.
  int comm_size() const { return state_->shared->ranks->size(); }

  /// The global shape.
  shape_t<Rank> shape() const { return blocks().shape; }
  /// The number of blocks along each axis.
  shape_t<Rank> parts() const { return blocks().parts; }
  /// The place of this rank's block among them.
  shape_t<Rank> coordinates() const { return blocks().coordinates_of(comm_rank()); }
  /// The halo's width along each axis.
  shape_t<Rank> halo() const { return state_->halo; }

  /// The global index of this rank's first element.
  shape_t<Rank> offset() const { return state_->shared->mine.start; }
  /// The shape of this rank's block, which may have no elements.
  shape_t<Rank> local_shape() const { return state_->whole.shape; }
  /// The same with the halos.
  shape_t<Rank> padded_shape() const {
    shape_t<Rank> padded = local_shape();
    for (int axis = 0; axis < Rank; ++axis) padded[axis] += 2 * state_->halo[axis];
    return padded;
  }

  /// The block of any rank, in global indices.
  box<Rank> block(int rank) const {
    if (rank < 0 || rank >= comm_size()) {
      detail::fail<index_error>("block: there is no rank ", rank, " among ", comm_size());
    }
    const auto found = blocks().block_of(rank);
    return {found.start, found.shape};
  }

  /// The part of the local block that is at least the halo's width from its faces.
  box<Rank> interior() const { return state_->interior; }
  /// Boxes that cover the rest of the local block, each element once.
  const std::vector<box<Rank>>& rim() const& { return state_->rim; }
  std::vector<box<Rank>> rim() const&& { return state_->rim; }

  /// This rank's block of `e`, which has the global shape. It is lazy, so of a random draw or
  /// another generator only that block is computed, with the values that one process would get.
  template <array_like E>
  [[nodiscard]] auto local(E&& e) const {
    if (e.shape() != blocks().shape) {
      detail::fail<shape_error>("local: shape ", e.shape(), " is not the global one, ", shape());
    }
    return detail::ranks::part_of(std::forward<E>(e), state_->shared->mine);
  }

  /// The global index along `axis` of each local element, as a lazy expression.
  [[nodiscard]] auto index(int axis) const {
    const int along = detail::checked_axis("index", axis, Rank);
    shape_t<Rank> steps;
    steps[along] = 1;
    return detail::generate<std::int64_t>(
        "index", detail::progression<std::int64_t>{offset()[along], 1}, 0, local_shape(), steps);
  }

  /// Whether both cut the same shape in the same way, over one communicator, with the same halos.
  bool operator==(const decomposition& other) const {
    const auto& a = *state_->shared;
    const auto& b = *other.state_->shared;
    return &a == &b || (a.ranks == b.ranks && a.text == b.text);
  }

 private:
  friend struct detail::ranks::grid_access;

  /// What a time step asks for, at the static rank.
  struct state {
    std::shared_ptr<const detail::ranks::grid> shared;
    shape_t<Rank> halo;
    box<Rank> whole;
    box<Rank> interior;
    std::vector<box<Rank>> rim;

    explicit state(std::shared_ptr<const detail::ranks::grid> of)
        : shared(std::move(of)),
          halo(shared->blocks.halo),
          whole{{}, shared->mine.shape},
          interior(whole) {
      for (int axis = 0; axis < Rank; ++axis) {
        peel(axis, true);
        peel(axis, false);
      }
    }

    void peel(int axis, bool at_front) {
      box<Rank> face = interior;
      face.shape[axis] = std::min(halo[axis], interior.shape[axis]);
      interior.shape[axis] -= face.shape[axis];
      if (at_front) {
        interior.start[axis] += face.shape[axis];
      } else {
        face.start[axis] += interior.shape[axis];
      }
      if (detail::element_count(face.shape) > 0) rim.push_back(face);
    }
  };

  const detail::ranks::partition& blocks() const { return state_->shared->blocks; }

  std::shared_ptr<const state> state_;
};

template <std::size_t N>
decomposition(MPI_Comm, const detail::braced<N>&, const options& = {}) -> decomposition<int{N}>;

}  // namespace mpi
}  // namespace weft
