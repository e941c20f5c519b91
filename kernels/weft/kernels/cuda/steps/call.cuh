// Calling a point function for a step that only the kernel knows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/kernels/steps_job.hpp>

namespace weft::detail::gpu {

template <class Call>
struct step_walker;

template <class T, class Op, class... Arguments, bool... Counts>
struct step_walker<
    step_call<call_node<T, Op, Arguments...>, std::integer_sequence<bool, Counts...>>> {
  using node_type = call_node<T, Op, Arguments...>;

  /// The result of step `number` for the inputs' `values`.
  template <class Values>
  static __device__ __forceinline__ to_cuda_t<T> at(const node_type& node, int64_t number,
                                                    const Values& values) {
    return call(node, number, values, std::index_sequence_for<Arguments...>{});
  }

 private:
  template <bool IsCount, int First, class Argument, class Values>
  static __device__ __forceinline__ auto argument([[maybe_unused]] const Argument& node,
                                                  [[maybe_unused]] int64_t number,
                                                  [[maybe_unused]] const Values& values) {
    if constexpr (IsCount) {
      return number;
    } else {
      return walker<Argument, First>::at(node, values);
    }
  }

  template <class Values, std::size_t... Is>
  static __device__ __forceinline__ to_cuda_t<T> call(const node_type& node, int64_t number,
                                                      const Values& values,
                                                      std::index_sequence<Is...>) {
    return walker<node_type, 0>::invoke(
        node.op, argument<Counts, start_of<Is, Arguments::inputs...>>(item_at<Is>(node.arguments),
                                                                      number, values)...);
  }
};

/// The state stays in registers for all the steps.
template <class Call, std::size_t... Fs, class... Fields>
struct walker<repeated_node<Call, slots<std::index_sequence<Fs...>, Fields...>>, 0> {
  template <class Values>
  static __device__ __forceinline__ outputs<to_cuda_t<typename Fields::value_type>...> at(
      const repeated_node<Call, tuple<Fields...>>& node, Values values) {
    for (int64_t done = 0; done < node.count; ++done) {
      const auto result = step_walker<Call>::at(node.call.node, node.first + done, values);
      ((item_at<Fs>(values) =
            convert<to_cuda_t<typename Fields::value_type>>(detail::component<Fs>(result))),
       ...);
    }
    return {item_at<Fs>(values)...};
  }
};

}  // namespace weft::detail::gpu
