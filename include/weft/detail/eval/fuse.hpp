// Running several stores and folds as one pass: check, plan, launch.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/eval/fused_items.hpp>

namespace weft::detail {

/// Refuses two destinations that share an element.
inline void check_apart(const char* operation, const iteration& space, const written* all,
                        int count) {
  for (int a = 0; a < count; ++a) {
    for (int b = a + 1; b < count; ++b) {
      if (aliasing_between(space, all[a].track, all[a].elements, all[b].track, all[b].elements,
                           bounded_sum::thoroughly) < aliasing::in_place) {
        continue;
      }
      if (all[a].item == all[b].item) fail<value_error>(operation, ": two destinations overlap");
      fail<value_error>(operation, ": the destinations of items ", all[a].item, " and ",
                        all[b].item, " overlap");
    }
  }
}

template <class Space, std::size_t... Is, class First, class... Items>
void run_fused(const char* operation, std::index_sequence<Is...>, const First& first,
               Items&... items) {
  const auto& shape = first.shape();
  int gpu = no_gpu;
  ((gpu = items.check(operation, shape, gpu)), ...);
  const launch_scope<Space> scope(gpu);
  const auto leaves = detail::concatenated(items.form().leaves...);
  using leaves_type = std::remove_const_t<decltype(leaves)>;
  using sinks_type = tuple<typename Items::sink_type...>;
  constexpr bool folds = (Items::sink_type::folds || ...);
  constexpr int sources[] = {1 + start_of<Is, Items::source_tracks...>...};
  constexpr int own[] = {sink_track<Is, leaves_type, typename Items::sink_type...>...};
  constexpr int sink_tracks = (0 + ... + Items::sink_type::tracks);
  iteration_for<1 + track_count<leaves_type> + sink_tracks> space;
  if (element_count(shape) == 0) {
    if constexpr (folds)
      detail::run_empty_pass<Space>(space, sinks_type{{items.sink()}...}, leaves);
    return;
  }
  for (int axis = shape.rank() - 1; axis >= 0; --axis) space.add_axis(shape[axis]);
  (detail::describe_form(space, sources[Is], items.form()), ...);
  written destinations[(0 + ... + Items::destinations)];
  written* next = destinations;
  (items.describe(space, own[Is], int{Is}, next), ...);
  check_apart(operation, space, destinations, static_cast<int>(next - destinations));
  const auto meet_readers = [&](auto& writer, int index) {
    (writer.meet(space, own[index], items.form().leaves, sources[Is],
                 int{Is} > index && !Items::sink_type::folds),
     ...);
  };
  (meet_readers(items, int{Is}), ...);
  (items.divert(operation, space, own[Is]), ...);
  const sinks_type sinks{{items.sink()}...};
  if constexpr (folds) {
    detail::run_pass<Space>(space, sinks, leaves);
  } else {
    space.move_track_first(own[0]);
    space.simplify();
    detail::with_unfolded<sink_tracks - 1>(
        space, detail::ready_to_read<Space>(leaves),
        [&]<bool Fast>(iteration& planned, const auto& read, std::bool_constant<Fast>) {
          if constexpr (!std::same_as<decltype(read), const leaves_type&>) planned.simplify();
          backend<Space>::template run<Fast>(planned, sinks, read);
        });
  }
  (items.copy_back(operation), ...);
}

/// Runs `items` as one pass, in which every expression reads the old values.
template <class Space, class First, class... Rest>
void fuse_items(const char* operation, First first, Rest... rest) {
  detail::run_fused<Space>(operation, std::index_sequence_for<First, Rest...>{}, first, first,
                           rest...);
}

}  // namespace weft::detail
