// Products whose sums are too long for a library to add in single precision.
//
// BLAS promises no order, and a float that takes 20 million terms in turn is off by several
// percent. So a library gets only short pieces of the inner axis, and the tree of `sum` adds its
// results.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

#include <weft/detail/eval/dense.hpp>
#include <weft/detail/eval/each_position.hpp>
#include <weft/detail/eval/pass.hpp>
#include <weft/kernels/linalg/product_job.hpp>
#include <weft/reduce/folds.hpp>

namespace weft::detail {

/// A term of a product.
struct conjugating_product {
  bool conjugates_left;
  bool conjugates_right;

  template <class T>
  WEFT_HD WEFT_INLINE T operator()(T a, T b) const {
    if constexpr (complex_number<T>) {
      a = T{a.real(), math::select(conjugates_left, math::negate(a.imag()), a.imag())};
      b = T{b.real(), math::select(conjugates_right, math::negate(b.imag()), b.imag())};
    }
    return math::multiply(a, b);
  }
};

/// Writes the result of `job` from its dense `sums`.
template <class T>
struct finish_product_step {
  product_job<T> job;
  const T* sums;

  WEFT_HD void operator()(int64_t position) const {
    job.finish(job.offsets_at(position).of[out_track], detail::load_plain(sums + position));
  }
};

template <class Space, class T>
class long_product {
 public:
  static void run(const char* operation, const product_job<T>& job) {
    const int64_t results = job.plan.result_count();
    const scratch_elements<T, Space> sums(operation, results, no_gpu);
    if (suits_reduction(job.plan)) {
      add_terms(bare(job, sums.data()));
    } else {
      add_pieces(operation, job, sums.data());
    }
    each_position<Space>::run(results, finish_product_step<T>{job, sums.data()});
  }

 private:
  /// In any order, this many terms lose less than 8e-6 of their magnitudes.
  static constexpr int64_t terms_in_turn = 256 / parts_in<T>;
  /// With a vector, Eigen spreads a sum over at least this many lanes.
  static constexpr int64_t vector_lanes = 4 / parts_in<T>;
  /// The pieces' results have this many elements, as long as none must take more than `most_turns`.
  static constexpr int64_t room = int64_t{1} << 22;
  static constexpr int64_t most_turns = 32;

  /// A product with a vector only waits for memory, as a reduction does. On the host, though, Eigen
  /// is faster for a matrix, since it takes several rows at once.
  static bool suits_reduction(const product_plan& plan) {
    const auto [shorter, longer] = std::minmax(plan.rows.extent, plan.columns.extent);
    return (std::same_as<Space, host> ? longer : shorter) == 1;
  }

  /// The same product, unscaled, into `out` in the order of `product_job::offsets_at`.
  static product_job<T> bare(product_job<T> job, T* out) {
    int64_t stride = 1;
    const auto pack = [&](product_axis& axis) {
      axis.strides[out_track] = stride;
      stride *= axis.extent;
    };
    pack(job.plan.rows);
    pack(job.plan.columns);
    std::for_each_n(job.plan.batch.axes, job.plan.batch.rank, pack);
    job.out = out;
    job.alpha = convert<plain_t<T>>(1);
    job.beta = {};
    return job;
  }

  template <class Node, class Leaves>
  static void add_up(iteration& space, const Node& node, const Leaves& leaves, T* out) {
    using sink = fold_sink<T, decltype(sum_fold<T>()), Node>;
    detail::run_pass<Space>(space, tuple<sink>{{{node, sum_fold<T>(), out}}}, leaves);
  }

  static void add_terms(const product_job<T>& job) {
    iteration_for<product_tracks> space;
    const auto add_axis = [&](const product_axis& axis) {
      if (axis.extent > 1) std::copy_n(axis.strides, product_tracks, space.add_axis(axis.extent));
    };
    add_axis(job.plan.depth);
    add_axis(job.plan.rows);
    add_axis(job.plan.columns);
    std::for_each_n(job.plan.batch.axes, job.plan.batch.rank, add_axis);
    const call_node<T, conjugating_product, input_node<T>, input_node<T>> term{
        {job.conjugates_left, job.conjugates_right}, {}};
    add_up(space, term, tuple<memory_leaf<T>, memory_leaf<T>>{{{job.left}}, {{job.right}}},
           job.out);
  }

  /// The pieces are one more batch axis. Where that would take too much room, they take turns.
  static void add_pieces(const char* operation, const product_job<T>& whole, T* sums) {
    const product_axis depth = whole.plan.depth;
    const int64_t results = whole.plan.result_count();
    const bool has_vector = whole.plan.rows.extent == 1 || whole.plan.columns.extent == 1;
    const int64_t piece_depth = terms_in_turn * (has_vector ? vector_lanes : 1);
    const int64_t pieces = depth.extent / piece_depth;
    const int64_t places = std::clamp(room / results, divide_up(pieces, most_turns), pieces);
    const scratch_elements<T, Space> parts(operation, places * results, no_gpu);
    for (int64_t done = 0; done < depth.extent;) {
      product_job<T> job = bare(whole, parts.data());
      const int64_t length = std::min(depth.extent - done, piece_depth);
      const int64_t count = std::min((depth.extent - done) / length, places);
      job.plan.depth.extent = length;
      job.plan.batch.axes[job.plan.batch.rank++] = {
          count,
          {results, length * depth.strides[left_track], length * depth.strides[right_track]}};
      job.left += done * depth.strides[left_track];
      job.right += done * depth.strides[right_track];
      job.beta = convert<plain_t<T>>(done > 0);
      gemm_routine<Space, T>::run(operation, job);
      done += count * length;
    }
    iteration_for<2> space;
    std::fill_n(space.add_axis(results), 2, 1);
    if (places > 1) space.add_axis(places)[1] = results;
    add_up(space, input_node<T>{}, tuple<memory_leaf<T>>{{{parts.data()}}}, sums);
  }
};

/// Runs a floating product whose matrices suit BLAS.
template <class Space, class T>
void multiply_floats(const char* operation, product_job<T>& job) {
  if constexpr (single_precision<T>) {
    const product_plan& plan = job.plan;
    if (is_long_product(plan.rows.extent, plan.columns.extent, plan.depth.extent)) {
      return long_product<Space, T>::run(operation, job);
    }
  }
  gemm_routine<Space, T>::run(operation, job);
}

}  // namespace weft::detail
