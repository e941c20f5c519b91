// The items of a fused pass: a form with the arrays that it is stored in, or with a fold.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/eval/pass.hpp>
#include <weft/detail/eval/stage.hpp>

namespace weft::detail {

/// The memory that item number `item` writes along `track`.
struct written {
  region elements;
  int track;
  int item;
};

template <int Whole, int Rank>
void check_covers(const char* operation, const shape_t<Whole>& whole, const shape_t<Rank>& shape) {
  if (shape != whole) {
    fail<shape_error>(operation, ": one pass cannot cover both shape ", whole, " and shape ",
                      shape);
  }
}

/// Sets the strides of the form's leaves, from track `first` on. `space` has an axis for each axis
/// of the shape to which the form broadcasts.
template <class Form>
void describe_form(iteration& space, int first, const Form& form) {
  for (int back = 1; back <= std::min(space.rank(), form.shape.rank()); ++back) {
    const int from = form.shape.rank() - back;
    if (form.shape[from] == 1) continue;
    std::copy_n(form.strides[from], Form::tracks, space.strides(back - 1) + first);
  }
}

/// One array that a pass stores to, through a temporary if it would overwrite what is yet to be
/// read.
template <class Space, class T, int Rank>
class stored_array {
 public:
  explicit stored_array(const layout<T, Rank>& out) : out_(out), to_{out.data, false, false} {}

  const shape_t<Rank>& shape() const { return out_.shape; }
  const destination& to() const { return to_; }

  template <int Whole>
  int check(const char* operation, const shape_t<Whole>& whole, int gpu) const {
    check_covers(operation, whole, out_.shape);
    check_distinct_elements(operation, out_);
    return common_gpu(operation, gpu, out_.gpu);
  }

  written describe(iteration& space, int track, int item) const {
    set_strides(space, track, out_);
    return {region_of(space, track, out_.data, sizeof(T)), track, item};
  }

  /// Takes note of what `leaves`, which start at track `first`, read of it.
  template <class Leaves>
  void meet(const iteration& space, int track, const Leaves& leaves, int first, bool stores_later) {
    const aliasing found =
        detail::aliasing_of_all(space, track, out_.data, sizeof(T), leaves, first);
    to_.is_read |= found != aliasing::none;
    to_.is_read_later |= found == aliasing::in_place && stores_later;
    clobbers_ |= found == aliasing::clobbering;
  }

  void divert(const char* operation, iteration& space, int track) {
    if (!clobbers_) return;
    temporary_ = allocate<T, Space>(operation, out_.shape, out_.gpu);
    to_ = {temporary_.elements.data, false, false};
    set_strides(space, track, temporary_.elements);
  }

  void copy_back(const char* operation) const {
    if (clobbers_) detail::write<Space>(operation, out_, memory_form(temporary_.elements));
  }

 private:
  static void set_strides(iteration& space, int track, const layout<T, Rank>& of) {
    for (int back = 1; back <= space.rank(); ++back) {
      if (space.extent(back - 1) > 1)
        space.strides(back - 1)[track] = of.strides[space.rank() - back];
    }
  }

  layout<T, Rank> out_;
  destination to_;
  bool clobbers_ = false;
  storage<T, Rank, Space> temporary_;
};

template <class Form, class Arrays>
class stored_item;

/// A form, and an array for each element of its value. `own` is the track of the first.
template <class Form, std::size_t... Ks, class Space, class... Ts, int... Ranks>
class stored_item<Form, slots<std::index_sequence<Ks...>, stored_array<Space, Ts, Ranks>...>> {
 public:
  using sink_type = store_sink<typename Form::node_type, Ts...>;
  static constexpr int source_tracks = Form::tracks;
  static constexpr int destinations = sizeof...(Ts);

  stored_item(const Form& form, const layout<Ts, Ranks>&... outs)
      : form_(form), arrays_{{stored_array<Space, Ts, Ranks>(outs)}...} {}

  const Form& form() const { return form_; }
  const auto& shape() const { return item_at<0>(arrays_).shape(); }
  sink_type sink() const { return {form_.node, {item_at<Ks>(arrays_).to()...}}; }

  /// Checks the item against the pass's `whole` shape, and returns the GPU that it shares.
  template <int Whole>
  int check(const char* operation, const shape_t<Whole>& whole, int gpu) const {
    ((gpu = item_at<Ks>(arrays_).check(operation, whole, gpu)), ...);
    check_broadcasts_to(operation, whole, form_.shape);
    return common_gpu(operation, gpu, form_.gpu);
  }

  void describe(iteration& space, int own, int item, written*& next) const {
    ((*next++ = item_at<Ks>(arrays_).describe(space, own + int{Ks}, item)), ...);
  }

  template <class Leaves>
  void meet(const iteration& space, int own, const Leaves& leaves, int first, bool stores_later) {
    (item_at<Ks>(arrays_).meet(space, own + int{Ks}, leaves, first, stores_later), ...);
  }

  void divert(const char* operation, iteration& space, int own) {
    (item_at<Ks>(arrays_).divert(operation, space, own + int{Ks}), ...);
  }

  void copy_back(const char* operation) const { (item_at<Ks>(arrays_).copy_back(operation), ...); }

 private:
  held_form<Form> form_;
  tuple<stored_array<Space, Ts, Ranks>...> arrays_;
};

template <class Space, class Form, std::size_t... Ks, class... Ts, int... Ranks>
auto stored_item_of(const Form& form,
                    const slots<std::index_sequence<Ks...>, layout<Ts, Ranks>...>& outs) {
  return stored_item<Form, tuple<stored_array<Space, Ts, Ranks>...>>(form, item_at<Ks>(outs)...);
}

/// A form, and the fold that takes all of it to one element. That is written last, so it may be
/// one that the pass reads.
template <class Form, class Sink, class T, int Rank>
class folded_item {
 public:
  using sink_type = Sink;
  static constexpr int source_tracks = Form::tracks;
  static constexpr int destinations = 1;

  /// `needs_elements` is for a fold whose identity is no answer.
  folded_item(const Form& form, const Sink& sink, const layout<T, Rank>& out, bool needs_elements)
      : form_(form), sink_(sink), out_(out), needs_elements_(needs_elements) {}

  const Form& form() const { return form_; }
  const auto& shape() const { return form_.shape; }
  const Sink& sink() const { return sink_; }

  template <int Whole>
  int check(const char* operation, const shape_t<Whole>& whole, int gpu) const {
    check_covers(operation, whole, form_.shape);
    if (element_count(out_.shape) != 1) {
      fail<shape_error>(operation, ": the destination of a reduction has shape ", out_.shape,
                        ", and must have one element");
    }
    if (needs_elements_ && element_count(whole) == 0) fail_without_elements(operation, whole);
    return common_gpu(operation, common_gpu(operation, gpu, out_.gpu), form_.gpu);
  }

  void describe(const iteration& space, int /*own*/, int item, written*& next) const {
    *next++ = {region_of(space, 0, out_.data, sizeof(T)), 0, item};
  }

  static void meet(const auto&... /*readers*/) {}
  static void divert(const auto&... /*pass*/) {}
  static void copy_back(const char* /*operation*/) {}

 private:
  held_form<Form> form_;
  Sink sink_;
  const layout<T, Rank>& out_;
  bool needs_elements_;
};

}  // namespace weft::detail
