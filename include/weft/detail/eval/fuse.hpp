// Running several stores and folds as one pass: check, plan, launch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/eval/pass.hpp>

namespace weft::detail {

inline constexpr auto fuse_name = "fuse";

/// One item of a pass: a sink, the form that feeds it, and the memory that it writes.
template <class Space, class Sink, class Form, class T, int Rank>
class fused_item {
 public:
  using sink_type = Sink;
  static constexpr int source_tracks = Form::tracks;

  /// `needs_elements` is for a fold whose identity is no answer.
  fused_item(const Sink& sink, const Form& form, const layout<T, Rank>& out, bool needs_elements)
      : sink_(sink), form_(form), out_(out), needs_elements_(needs_elements) {}

  const Sink& sink() const { return sink_; }
  const auto& leaves() const { return form_.leaves; }

  /// The indices that the item visits.
  const auto& shape() const {
    if constexpr (Sink::folds) {
      return form_.shape;
    } else {
      return out_.shape;
    }
  }

  /// Checks the item against the pass's `whole` shape, and returns the GPU that it shares.
  template <int Whole>
  int check(const shape_t<Whole>& whole, int gpu) const {
    if (shape() != whole) {
      fail<shape_error>("fuse: one pass cannot cover both shape ", whole, " and shape ", shape());
    }
    if constexpr (Sink::folds) {
      if (element_count(out_.shape) != 1) {
        fail<shape_error>("fuse: the destination of a reduction has shape ", out_.shape,
                          ", and must have one element");
      }
      if (needs_elements_ && element_count(whole) == 0) fail_without_elements(fuse_name, whole);
    } else {
      check_broadcasts_to(fuse_name, out_.shape, form_.shape);
      check_distinct_elements(fuse_name, out_);
    }
    return common_gpu(fuse_name, common_gpu(fuse_name, gpu, out_.gpu), form_.gpu);
  }

  /// Sets the strides of the leaves, from track `first` on, and of the sink's `own` track. `space`
  /// has an axis for each of the shape's.
  void describe(iteration& space, int first, [[maybe_unused]] int own) const {
    for (int back = 1; back <= space.rank(); ++back) {
      int64_t* const row = space.strides(back - 1);
      const int from = form_.shape.rank() - back;
      if (space.extent(back - 1) == 1) continue;
      if (from >= 0 && form_.shape[from] != 1) {
        std::copy_n(form_.strides[from], Form::tracks, row + first);
      }
      if constexpr (!Sink::folds) row[own] = out_.strides[out_.shape.rank() - back];
    }
  }

  /// The track that the item writes along, given its `own`.
  static int written_track(int own) { return Sink::folds ? 0 : own; }

  region written(const iteration& space, int own) const {
    return region_of(space, written_track(own), out_.data, sizeof(T));
  }

  /// Takes note of what `reader`, whose leaves start at track `first`, reads of this store.
  template <class Reader>
  void meet(const iteration& space, int own, const Reader& reader, int first, bool is_later) {
    if constexpr (!Sink::folds) {
      const aliasing found =
          detail::aliasing_of_all(space, own, out_.data, sizeof(T), reader.leaves(), first);
      sink_.is_read |= found != aliasing::none;
      sink_.is_read_later |= found == aliasing::in_place && is_later && !Reader::sink_type::folds;
      clobbers_ |= found == aliasing::clobbering;
    }
  }

  /// Sends a store that would overwrite what is yet to be read to a temporary.
  void divert(iteration& space, int own) {
    if constexpr (!Sink::folds) {
      if (!clobbers_) return;
      temporary_ = allocate<T, Space>(fuse_name, out_.shape, out_.gpu);
      sink_.out = temporary_.elements.data;
      sink_.is_read = sink_.is_read_later = false;
      for (int back = 1; back <= space.rank(); ++back) {
        space.strides(back - 1)[own] = temporary_.elements.strides[space.rank() - back];
      }
    }
  }

  void copy_back() const {
    if constexpr (!Sink::folds) {
      if (clobbers_) detail::write<Space>(fuse_name, out_, memory_form(temporary_.elements));
    }
  }

 private:
  Sink sink_;
  const Form& form_;
  const layout<T, Rank>& out_;
  bool needs_elements_;
  bool clobbers_ = false;
  storage<T, Rank, Space> temporary_;
};

/// Refuses two items that write the same element. `tracks` are those that `regions` lie along.
inline void check_apart(const iteration& space, const region* regions, const int* tracks,
                        int count) {
  for (int a = 0; a < count; ++a) {
    for (int b = a + 1; b < count; ++b) {
      if (aliasing_between(space, tracks[a], regions[a], tracks[b], regions[b]) >=
          aliasing::in_place) {
        fail<value_error>("fuse: the destinations of items ", a, " and ", b, " overlap");
      }
    }
  }
}

template <class Space, std::size_t... Is, class First, class... Items>
void run_fused(std::index_sequence<Is...>, const First& first, Items&... items) {
  const auto& shape = first.shape();
  int gpu = no_gpu;
  ((gpu = items.check(shape, gpu)), ...);
  const launch_scope<Space> scope(gpu);
  const auto leaves = detail::concatenated(items.leaves()...);
  constexpr int sources[] = {1 + start_of<Is, Items::source_tracks...>...};
  constexpr int own[] = {
      sink_track<Is, std::remove_const_t<decltype(leaves)>, typename Items::sink_type...>...};
  iteration_for<(1 + ... + (Items::source_tracks + Items::sink_type::tracks))> space;
  const bool is_empty = element_count(shape) == 0;
  if (!is_empty) {
    for (int axis = shape.rank() - 1; axis >= 0; --axis) space.add_axis(shape[axis]);
    (items.describe(space, sources[Is], own[Is]), ...);
    const region regions[] = {items.written(space, own[Is])...};
    const int tracks[] = {items.written_track(own[Is])...};
    check_apart(space, regions, tracks, int{sizeof...(Items)});
    const auto meet_readers = [&](auto& writer, int index) {
      (writer.meet(space, own[index], items, sources[Is], int{Is} > index), ...);
    };
    (meet_readers(items, int{Is}), ...);
    (items.divert(space, own[Is]), ...);
  }
  const tuple<typename Items::sink_type...> sinks{{items.sink()}...};
  if (is_empty) return detail::run_empty_pass<Space>(space, sinks, leaves);
  detail::run_pass<Space>(space, sinks, leaves);
  (items.copy_back(), ...);
}

/// Runs `items` as one pass, in which every expression reads the old values.
template <class Space, class First, class... Rest>
void fuse_items(First first, Rest... rest) {
  detail::run_fused<Space>(std::index_sequence_for<First, Rest...>{}, first, first, rest...);
}

}  // namespace weft::detail
