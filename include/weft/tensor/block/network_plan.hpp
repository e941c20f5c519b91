// The steps that contract block tensors. Each pair gathers its blocks into one matrix for each
// charge, unless they already form such, and multiplies all of those at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <weft/tensor/block/header.hpp>
#include <weft/tensor/block/network_checks.hpp>
#include <weft/tensor/block/program.hpp>
#include <weft/tensor/network/tree.hpp>

namespace weft::detail::blocks {

class network_planner {
  using axis_list = std::vector<std::size_t>;

 public:
  network_planner(const char* operation, const net::description& of, const net::tree& order,
                  std::span<const structure* const> tensors)
      : operation_(operation),
        of_(of),
        tree_(order),
        tensors_(tensors),
        result_(checked_result(operation, of, tensors)),
        program_(tensors.size()) {
    const node last = order.walk([this](std::size_t tensor) { return start(tensor); },
                                 [this](const node& a, const node& b, std::size_t pair) {
                                   return join(a, b, tree_.is_last(pair));
                                 });
    if (!is_finished_) finish(last);
  }

  const shared_structure& result() const { return result_; }
  program take_program() { return std::move(program_); }

 private:
  /// Its legs are in the order of their strides, outermost first.
  struct node {
    placed at;
    net::label_list labels;
    /// Of its buffer.
    int64_t elements;
    /// The odd tensors of which it is the product, in that order.
    std::vector<std::size_t> odd;
  };

  /// The axes of `of` whose labels `other` has, or lacks.
  static axis_list axes_where(const node& of, const node& other, bool shared) {
    axis_list axes;
    for (std::size_t axis = 0; axis < of.labels.size(); ++axis) {
      if (net::holds(other.labels, of.labels[axis]) == shared) axes.push_back(axis);
    }
    return axes;
  }

  static net::label_list labels_at(const node& of, const axis_list& axes) {
    net::label_list labels;
    for (const std::size_t axis : axes) labels.push_back(of.labels[axis]);
    return labels;
  }

  static axis_list axes_of(const node& of, const net::label_list& labels) {
    axis_list axes;
    for (const std::size_t label : labels) axes.push_back(net::place_in(of.labels, label));
    return axes;
  }

  node start(std::size_t tensor) {
    const structure& table = *tensors_[tensor];
    node made{{tensor, placement(table)}, of_.tensors[tensor], table.size(), {}};
    if (table.group().is_odd(table.total())) made.odd.push_back(tensor);
    for (std::size_t axis = 0; axis < made.labels.size(); ++axis) {
      const std::size_t first = net::place_in(made.labels, made.labels[axis]);
      if (first == axis) continue;
      made = traced(made, first, axis);
      axis = first == 0 ? 0 : first - 1;
    }
    return made;
  }

  /// The diagonal of two legs is one neutral leg, which is summed by a product with ones.
  node traced(const node& of, std::size_t first, std::size_t second) {
    const std::size_t kept = of.labels.size() - 2;
    axis_list order = axes_in_order(kept + 2);
    std::erase(order, first);
    std::erase(order, second);
    order = concatenated(order, {first, second});
    placement both = permuted(of.at.blocks, order);
    apply_contraction_signs(both, kept, kept + 1);
    for (std::size_t block = 0; block < both.count(); ++block) {
      both.strides(block)[kept] += both.strides(block)[kept + 1];
    }
    order.pop_back();
    node diagonal{{of.at.buffer, both.selected(axes_in_order(kept + 1),
                                               [&](std::size_t block) {
                                                 return both.sectors(block)[kept] ==
                                                        both.sectors(block)[kept + 1];
                                               })},
                  labels_at(of, order),
                  of.elements,
                  of.odd};
    std::vector<sector> sectors = both.legs()[kept].sectors();
    for (sector& each : sectors) each.charge = {};
    const leg neutral(both.legs()[kept].symmetry(), direction::in, sectors);
    diagonal.at.blocks.replace_leg(kept, neutral);
    node ones{{ones_buffer, placement({neutral.dual()})}, {of.labels[first]}, 0, {}};
    for (std::size_t index = 0; index < sectors.size(); ++index) {
      ones.at.blocks.add({&index, 1}, {0, false});
    }
    return multiply(diagonal, ones, {of.labels[first]}, false);
  }

  node join(const node& a, const node& b, bool is_last) {
    const bool a_is_larger = a.elements >= b.elements;
    const node& large = a_is_larger ? a : b;
    const node& small = a_is_larger ? b : a;
    const net::label_list depth = labels_at(large, axes_where(large, small, true));
    if (depth.size() == 1 && small.at.blocks.is_diagonal()) {
      return scale(large, small, depth[0], is_last);
    }
    if (depth.size() == 1 && large.at.blocks.is_diagonal()) {
      return scale(small, large, depth[0], is_last);
    }
    // The right factor's legs are the product's inner ones. Keeping a tensor's innermost leg
    // innermost keeps the copies in long rows.
    const net::label_list& decides = is_last ? of_.output : large.labels;
    const bool large_is_right = !decides.empty() && net::holds(large.labels, decides.back()) &&
                                !net::holds(depth, decides.back());
    return large_is_right ? multiply(small, large, depth, is_last)
                          : multiply(large, small, depth, is_last);
  }

  /// A diagonal tensor is even, so it may be taken to stand on the right.
  node scale(const node& of, const node& diagonal, std::size_t label, bool is_last) {
    const std::size_t own = net::place_in(diagonal.labels, label);
    const placement factors = permuted(diagonal.at.blocks, {own, 1 - own});
    scaling by{diagonal.at.buffer, net::place_in(of.labels, label), {}};
    for (std::size_t block = 0; block < factors.count(); ++block) {
      by.diagonals.push_back(factors[block]);
    }
    node result = of;
    result.labels[by.axis] = diagonal.labels[1 - own];
    result.at.blocks.replace_leg(by.axis, factors.legs()[1]);
    node source = result;
    apply_contraction_signs(source.at.blocks, by.axis, by.axis + 1);
    if (is_last) {
      finish(source, by);
    } else {
      result.at.buffer = program_.move(source.at, result.at.blocks, of.elements, false, by);
    }
    return result;
  }

  /// The blocks whose sectors from `first` on are among those of `other` from `others_first` on.
  static placement with_partners(const placement& of, std::size_t first, const placement& other,
                                 std::size_t others_first, std::size_t count) {
    const keyed_blocks keys = sorted_by_key(other, others_first, others_first + count);
    return of.selected(axes_in_order(of.rank()), [&](std::size_t block) {
      return find_key(keys, of.key(block, first, first + count)).has_value();
    });
  }

  /// Where the matrices of `factor` lie, after gathering them if need be.
  std::vector<matrix_place> as_matrices(placed& factor, const matrix_set& set, bool is_row_major) {
    if (factor.buffer != ones_buffer) {
      if (auto found = find_matrices(factor.blocks, set, is_row_major)) return std::move(*found);
    }
    std::vector<matrix_place> places = set.packed(is_row_major);
    factor.buffer = program_.move(factor, in_matrices(factor.blocks, set, places), set.size());
    return places;
  }

  node multiply(const node& left, const node& right, const net::label_list& depth, bool is_last) {
    const axis_list rows = axes_where(left, right, false);
    const axis_list columns = axes_where(right, left, false);
    placement all_left = permuted(left.at.blocks, concatenated(rows, axes_of(left, depth)));
    apply_contraction_signs(all_left, rows.size(), all_left.rank());
    const placement all_right =
        permuted(right.at.blocks, concatenated(axes_of(right, depth), columns));
    placed a{left.at.buffer, with_partners(all_left, rows.size(), all_right, 0, depth.size())};
    placed b{right.at.buffer, with_partners(all_right, 0, all_left, rows.size(), depth.size())};
    const matrix_set a_set = group_matrices(a.blocks, rows.size(), named_by::columns);
    const matrix_set b_set = group_matrices(b.blocks, depth.size(), named_by::rows);
    const auto ends_in = [](const node& of, const axis_list& axes) {
      return !axes.empty() && axes.back() + 1 == of.labels.size();
    };
    const auto a_places = as_matrices(a, a_set, !ends_in(left, rows));
    const auto b_places = as_matrices(b, b_set, ends_in(right, columns));

    const auto [blocks, set] = product_blocks(operation_, a.blocks, a_set, b.blocks, b_set);
    node made{{0, placement({})},
              concatenated(labels_at(left, rows), labels_at(right, columns)),
              set.size(),
              concatenated(left.odd, right.odd)};
    std::vector<matrix_place> places = set.packed();
    if (is_last && made.labels == of_.output && !is_negated(made)) {
      if (auto found = find_matrices(as_stored(blocks), set, true)) {
        places = std::move(*found);
        made.elements = result_->size();
        is_finished_ = true;
      }
    }
    std::vector<grouped::product> products;
    for (std::size_t i = 0; i < set.count(); ++i) {
      products.push_back({set.rows.extents[i], set.columns.extents[i], a_set.columns.extents[i],
                          places[i].offset, a_places[i].offset, a_places[i].row_stride,
                          a_places[i].column_stride, b_places[i].offset, b_places[i].row_stride,
                          b_places[i].column_stride, 0});
    }
    made.at = {program_.multiply(a.buffer, b.buffer, std::move(products), made.elements),
               in_matrices(blocks, set, places)};
    return made;
  }

  /// Blocks of the result, where it stores them.
  placement as_stored(placement blocks) const {
    for (std::size_t block = 0; block < blocks.count(); ++block) {
      blocks[block].offset = result_->offset(result_->find(blocks.sectors(block)).value_or(0));
      blocks.pack(block, 0, blocks.rank(), 1);
    }
    return blocks;
  }

  /// The network is the product of its tensors as they are listed, and odd ones anticommute.
  static bool is_negated(const node& last) {
    bool negated = false;
    for (std::size_t i = 0; i < last.odd.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) negated ^= last.odd[j] > last.odd[i];
    }
    return negated;
  }

  void finish(const node& last, std::optional<scaling> by = {}) {
    placed from{last.at.buffer, permuted(last.at.blocks, axes_of(last, of_.output))};
    if (is_negated(last)) {
      for (std::size_t block = 0; block < from.blocks.count(); ++block) {
        from.blocks[block].is_negated ^= true;
      }
    }
    if (by) by->axis = net::place_in(of_.output, last.labels[by->axis]);
    if (from.blocks.is_diagonal()) {
      result_ = make_structure(operation_, result_->group(), result_->legs(), {}, true);
    }
    program_.move(from, placement(*result_), result_->size(), false, by);
    is_finished_ = true;
  }

  const char* operation_;
  const net::description& of_;
  const net::tree& tree_;
  std::span<const structure* const> tensors_;
  shared_structure result_;
  program program_;
  bool is_finished_ = false;
};

}  // namespace weft::detail::blocks
