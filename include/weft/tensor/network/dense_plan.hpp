// The steps that contract dense tensors: matrix products, and as few copies as they allow.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <weft/core/layout.hpp>
#include <weft/tensor/network/buffers.hpp>
#include <weft/tensor/network/dense_node.hpp>
#include <weft/tensor/network/tree.hpp>

namespace weft::detail::net {

struct dense_step {
  enum class action { zeros, copy, sum, product };

  action does;
  std::size_t out;
  std::size_t left = 0;
  std::size_t right = 0;
  /// A copy or a sum reads `left` in this way and writes row-major elements. A sum is over the last
  /// `summed` axes.
  shape_t<dyn> shape{};
  shape_t<dyn> strides{};
  int summed = 0;
  product_plan product{};
};

struct dense_program {
  ledger buffers;
  std::vector<dense_step> steps;
  /// Of the result.
  shape_t<dyn> shape;
};

class dense_planner {
  using action = dense_step::action;

 public:
  dense_planner(const char* operation, const description& of, const tree& order,
                const std::vector<int64_t>& extents)
      : operation_(operation),
        of_(of),
        tree_(order),
        extents_(extents),
        program_{ledger(of.tensors.size()), {}, {internal_t{}, operation, std::ssize(of.output)}} {
    for (std::size_t axis = 0; axis < of.output.size(); ++axis) {
      const std::size_t label = of.output[axis];
      program_.shape[axis] = extents[label];
      if (extents[label] > 1) output_.push_back({label, extents[label], 0});
    }
    checked_count(operation, program_.shape);
    output_ = packed(output_);
  }

  /// Only the shapes and the strides of `operands` are read.
  dense_program plan(std::span<const layout<const void, dyn>> operands) && {
    if (std::count(extents_.begin(), extents_.end(), 0) > 0) {
      program_.steps.push_back(
          {action::zeros, program_.buffers.add(element_count(program_.shape))});
      return std::move(program_);
    }
    const dense_node last =
        tree_.walk([&](std::size_t tensor) { return start(tensor, operands[tensor]); },
                   [&](dense_node a, dense_node b, std::size_t pair) {
                     if (extent_of(a.axes) < extent_of(b.axes)) std::swap(a, b);
                     return join(a, b, pair);
                   });
    if (program_.buffers.is_operand(last.buffer) || !is_run(as_in(output_, last.axes))) {
      rewrite(last, output_);
    }
    program_.buffers.lay_out(operation_);
    return std::move(program_);
  }

 private:
  /// A factor of a product. Its free axes are a `run`, which GEMM takes as one, and `outer` ones,
  /// over which it is batched.
  struct factor {
    dense_node node;
    axis_list outer;
    axis_list run;
  };

  /// An operand without its axes of one element, on its diagonals, and summed where it can be.
  dense_node start(std::size_t tensor, const layout<const void, dyn>& operand) {
    const label_list& labels = of_.tensors[tensor];
    dense_node node{tensor, {}};
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (operand.shape[axis] == 1 || place_in(labels, labels[axis]) < axis) continue;
      int64_t stride = 0;
      for (std::size_t same = axis; same < labels.size(); ++same) {
        if (labels[same] == labels[axis]) stride += operand.strides[same];
      }
      node.axes.push_back({labels[axis], operand.shape[axis], stride});
    }
    sort_axes(node.axes, [](const dense_axis& axis) { return -std::abs(axis.stride); });
    if (tree_.order().empty()) return summed_to(node, output_);
    axis_list kept = node.axes;
    std::erase_if(kept, [&](const dense_axis& axis) { return tree_.is_alone(axis.label); });
    return summed_to(node, kept);
  }

  dense_node summed_to(const dense_node& node, const axis_list& kept) {
    return kept.size() == node.axes.size() ? node : rewrite(node, kept);
  }

  /// A row-major node with these axes of `node`, summed over its others.
  dense_node rewrite(const dense_node& node, const axis_list& kept) {
    axis_list read = as_in(kept, node.axes);
    for (const dense_axis& axis : node.axes) {
      if (find_axis(kept, axis.label) == nullptr) read.push_back(axis);
    }
    const auto summed = static_cast<int>(read.size() - kept.size());
    dense_step step{summed > 0 ? action::sum : action::copy, program_.buffers.add(extent_of(kept)),
                    node.buffer};
    step.shape = step.strides = {internal_t{}, operation_, std::ssize(read)};
    for (std::size_t axis = 0; axis < read.size(); ++axis) {
      step.shape[axis] = read[axis].extent;
      step.strides[axis] = read[axis].stride;
    }
    step.summed = summed;
    program_.buffers.drop(node.buffer);
    program_.steps.push_back(step);
    return {step.out, packed(kept)};
  }

  /// `node` as a factor where it lies, if that gives GEMM matrices worth its while.
  static std::optional<factor> in_place(const dense_node& node, const axis_list& free,
                                        const axis_list& depth, int64_t other_side) {
    // Each matrix of a batch reads all of the other factor again. Narrower ones than these cost
    // more than a copy does: beside a small factor, and beside any.
    constexpr int64_t narrow = 32, wide = 512;
    const axis_list own_depth = as_in(depth, node.axes);
    std::optional<factor> best;
    if (free.empty() && is_matrix({}, own_depth)) best = {node, {}, {}};
    for (auto first = free.begin(), last = first; first != free.end(); first = last) {
      for (++last; last != free.end() && continues(last[-1], *last);) ++last;
      factor tried{node, joined_axes({{free.begin(), first}, {last, free.end()}}), {first, last}};
      const int64_t width = extent_of(tried.run);
      if (!is_matrix(tried.run, own_depth) || (best && extent_of(best->run) >= width)) continue;
      if (tried.outer.empty() || width >= std::clamp(other_side, narrow, wide)) best = tried;
    }
    return best;
  }

  /// A copy of `node` as matrices. A small one puts the axes that are summed soonest where the
  /// product will have them beside the other factor's; a large one is copied in long rows.
  factor copied(const dense_node& node, const axis_list& batch, axis_list free,
                const axis_list& depth, bool gives_rows, std::size_t pair) {
    constexpr int64_t small = 1 << 12;
    if (extent_of(node.axes) <= small || (tree_.is_last(pair) && !ends_in(node, free))) {
      const int64_t sense = gives_rows && !tree_.is_last(pair) ? -1 : 1;
      sort_axes(free, [&](const dense_axis& axis) {
        return sense * static_cast<int64_t>(tree_.summed_at(axis.label));
      });
    }
    const dense_node copy = rewrite(node, ends_in(node, free) ? joined_axes({batch, depth, free})
                                                              : joined_axes({batch, free, depth}));
    return {copy, {}, as_in(free, copy.axes)};
  }

  static bool ends_in(const dense_node& node, const axis_list& axes) {
    return !node.axes.empty() && find_axis(axes, node.axes.back().label) != nullptr;
  }

  /// The product of a node and one that is no larger.
  dense_node join(dense_node large, dense_node small, std::size_t pair) {
    large = without_unshared_sums(large, small, pair);
    small = without_unshared_sums(small, large, pair);
    axis_list batch, depth, large_free, small_free, small_depth;
    for (const dense_axis& axis : large.axes) {
      const bool is_shared = find_axis(small.axes, axis.label) != nullptr;
      (!is_shared                            ? large_free
       : tree_.summed_at(axis.label) == pair ? depth
                                             : batch)
          .push_back(axis);
    }
    for (const dense_axis& axis : small.axes) {
      if (find_axis(large.axes, axis.label) == nullptr) small_free.push_back(axis);
      if (find_axis(depth, axis.label) != nullptr) small_depth.push_back(axis);
    }
    const auto large_in_place = in_place(large, large_free, depth, extent_of(small_free));
    if (!large_in_place) depth = small_depth;
    const auto small_in_place = in_place(small, small_free, depth, extent_of(large_free));

    // The small factor's free axes take the place of the summed ones.
    const bool large_is_inner = ends_in(large, large_free);
    const factor a = large_in_place
                         ? *large_in_place
                         : copied(large, batch, large_free, depth, !large_is_inner, pair);
    const factor b = small_in_place ? *small_in_place
                                    : copied(small, batch, small_free, depth, large_is_inner, pair);
    return large_is_inner ? multiply(b, a, batch, depth, pair) : multiply(a, b, batch, depth, pair);
  }

  /// Sums the axes that end at this pair, and on which the other node is broadcast.
  dense_node without_unshared_sums(const dense_node& node, const dense_node& other,
                                   std::size_t pair) {
    axis_list kept = node.axes;
    std::erase_if(kept, [&](const dense_axis& axis) {
      return tree_.summed_at(axis.label) == pair && find_axis(other.axes, axis.label) == nullptr;
    });
    return summed_to(node, kept);
  }

  dense_node multiply(const factor& left, const factor& right, const axis_list& batch,
                      const axis_list& depth, std::size_t pair) {
    const axis_list outer = joined_axes({batch, left.outer, right.outer});
    axis_list out = joined_axes({outer, left.run, right.run});
    check_size(out);
    const bool is_direct =
        tree_.is_last(pair) && is_matrix(as_in(left.run, output_), as_in(right.run, output_));
    out = is_direct ? output_ : packed(out);

    const auto stack = [&](const axis_list& in, const axis_list& rows, const axis_list& columns) {
      layout<const void, dyn> matrices;
      matrices.shape = matrices.strides = {internal_t{}, operation_, std::ssize(outer) + 2};
      int axis = 0;
      const auto add = [&](const axis_list& run) {
        matrices.shape[axis] = extent_of(run);
        matrices.strides[axis++] = run_stride(as_in(run, in));
      };
      for (const dense_axis& each : outer) add({each});
      add(rows);
      add(columns);
      return matrices;
    };
    const auto c = stack(out, left.run, right.run);
    const auto a = stack(left.node.axes, left.run, depth);
    const auto b = stack(right.node.axes, depth, right.run);
    dense_step step{action::product, program_.buffers.add(extent_of(out)), left.node.buffer,
                    right.node.buffer};
    step.product = plan_product(c.shape, c.strides, a.shape, a.strides, b.shape, b.strides);
    program_.steps.push_back(step);
    program_.buffers.drop(step.left);
    program_.buffers.drop(step.right);
    program_.buffers.count_products(static_cast<double>(extent_of(out)) *
                                    static_cast<double>(extent_of(depth)));
    return {step.out, out};
  }

  void check_size(const axis_list& axes) const {
    int64_t count = 1;
    bool fits = axes.size() <= max_rank;
    for (const dense_axis& axis : axes) {
      fits = fits && !__builtin_mul_overflow(count, axis.extent, &count);
    }
    if (fits) return;
    fail<shape_error>(operation_, ": the order makes a tensor of ", axes.size(),
                      " axes, which is larger than any array");
  }

  const char* operation_;
  const description& of_;
  const tree& tree_;
  const std::vector<int64_t>& extents_;
  dense_program program_;
  axis_list output_;
};

}  // namespace weft::detail::net
