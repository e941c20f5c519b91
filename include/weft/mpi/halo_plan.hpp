// Which elements a rank sends and receives to fill the halos. It needs no MPI.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <weft/mpi/partition.hpp>

namespace weft::detail::ranks {

/// A run along one axis that one block owns and another, or the same, holds. Both starts count
/// from the first element of the halo.
struct segment {
  int64_t owner;
  int64_t holder;
  int64_t start_in_owner;
  int64_t start_in_holder;
  int64_t length;
  bool is_halo;
};

/// What block `holder` holds along `axis`, in order. A wide halo spans several blocks, and may go
/// round a periodic axis more than once.
inline std::vector<segment> segments_held(const partition& blocks, int axis, int64_t holder) {
  const auto& cuts = blocks.cuts[static_cast<std::size_t>(axis)];
  const int64_t extent = blocks.shape[axis];
  const int64_t halo = blocks.halo[axis];
  const int64_t begin = blocks.cut(axis, holder);
  const int64_t end = blocks.cut(axis, holder + 1);
  const bool wraps = blocks.periodic[axis] != 0 && extent > 0;
  const int64_t last = wraps ? end + halo : std::min(end + halo, extent);

  std::vector<segment> held;
  for (int64_t at = wraps ? begin - halo : std::max<int64_t>(begin - halo, 0); at < last;) {
    const int64_t index = at % extent + (at % extent < 0 ? extent : 0);
    const int64_t owner = std::ranges::upper_bound(cuts, index) - cuts.begin() - 1;
    const int64_t length = std::min(blocks.cut(axis, owner + 1) - index, last - at);
    held.push_back({owner, holder, index - blocks.cut(axis, owner) + halo, at - begin + halo,
                    length, at < begin || at >= end});
    at += length;
  }
  return held;
}

/// The parts of a padded block that lie beyond the ends of axes which are not periodic.
inline std::vector<region> beyond_the_ends(const partition& blocks, const region& block) {
  region padded{{internal_t{}, "mpi", block.shape.rank()}, block.shape};
  for (int axis = 0; axis < block.shape.rank(); ++axis) padded.shape[axis] += 2 * blocks.halo[axis];
  std::vector<region> parts;
  for (int axis = 0; axis < block.shape.rank(); ++axis) {
    if (blocks.periodic[axis] != 0) continue;
    const int64_t origin = blocks.halo[axis] - block.start[axis];
    for (const auto& [from, to] :
         {std::pair(int64_t{0}, origin), {origin + blocks.shape[axis], padded.shape[axis]}}) {
      if (from >= to) continue;
      parts.push_back(padded);
      parts.back().start[axis] = from;
      parts.back().shape[axis] = to - from;
    }
  }
  return parts;
}

/// The pieces that travel one way, as they lie in a buffer: one message for each other rank, and
/// then those that the rank sends to itself.
struct halo_traffic {
  struct piece {
    region part;
    int64_t offset;
  };
  struct message {
    int peer;
    int64_t offset;
    int64_t count;
  };

  std::vector<piece> pieces;
  std::vector<message> messages;
  /// The elements in the messages.
  int64_t remote = 0;
  /// All elements.
  int64_t total = 0;
};

/// What goes to one other rank and comes from it. One of the two may be empty.
struct neighbour {
  halo_traffic::message outgoing{};
  halo_traffic::message incoming{};
};

inline std::map<int, neighbour> neighbours_in(const halo_traffic& outgoing,
                                              const halo_traffic& incoming) {
  std::map<int, neighbour> all;
  for (const auto& each : outgoing.messages) all[each.peer].outgoing = each;
  for (const auto& each : incoming.messages) all[each.peer].incoming = each;
  return all;
}

enum class direction { outgoing, incoming };

/// Both ends of a message list its pieces in one order: that of the holder's segments.
class halo_planner {
 public:
  halo_planner(const partition& blocks, int rank, direction way)
      : blocks_(&blocks), sends_(way == direction::outgoing), part_{blocks.shape, blocks.shape} {
    const shape_t<dyn> mine = blocks.coordinates_of(rank);
    for (int axis = 0; axis < mine.rank(); ++axis) choices_.push_back(along(axis, mine[axis]));
    gather(0, 0, 0);
    for (const auto& [peer, parts] : by_peer_) {
      if (peer == rank) continue;
      append(parts);
      traffic_.messages.push_back({peer, traffic_.remote, traffic_.total - traffic_.remote});
      traffic_.remote = traffic_.total;
    }
    append(by_peer_[rank]);
  }

  const halo_traffic& traffic() const { return traffic_; }

 private:
  std::vector<segment> along(int axis, int64_t mine) const {
    if (!sends_) return segments_held(*blocks_, axis, mine);
    std::vector<segment> owned;
    for (int64_t holder = 0; holder < blocks_->parts[axis]; ++holder) {
      for (const segment& run : segments_held(*blocks_, axis, holder)) {
        if (run.owner == mine) owned.push_back(run);
      }
    }
    return owned;
  }

  void gather(std::size_t axis, int64_t peer, int halo_axes) {
    if (halo_axes > 1 && !blocks_->corners) return;
    if (axis == choices_.size()) {
      if (halo_axes > 0) by_peer_[static_cast<int>(peer)].push_back(part_);
      return;
    }
    for (const segment& run : choices_[axis]) {
      part_.start[axis] = sends_ ? run.start_in_owner : run.start_in_holder;
      part_.shape[axis] = run.length;
      gather(axis + 1, peer * blocks_->parts[axis] + (sends_ ? run.holder : run.owner),
             halo_axes + (run.is_halo ? 1 : 0));
    }
  }

  void append(const std::vector<region>& parts) {
    for (const region& part : parts) {
      traffic_.pieces.push_back({part, traffic_.total});
      traffic_.total += element_count(part.shape);
    }
  }

  const partition* blocks_;
  bool sends_;
  std::vector<std::vector<segment>> choices_;
  region part_;
  std::map<int, std::vector<region>> by_peer_;
  halo_traffic traffic_;
};

}  // namespace weft::detail::ranks
