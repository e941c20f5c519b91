// Linear systems, general and triangular, and inverses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <weft/expr/combine.hpp>
#include <weft/kernels/host/linalg/triangular.hpp>
#include <weft/linalg/lu.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/linalg/triangular.cuh>
#endif

namespace weft {

/// A half of a square matrix, with the diagonal.
enum class triangle { lower, upper };

namespace detail {

struct unit_diagonal_t {};

/// The shapes of a batch of systems, checked. The right sides and the solutions are matrices here.
struct system_shapes {
  shape_t<dyn> sides;
  shape_t<dyn> solutions;
  batch_map which_matrix;
  batch_map which_side;

  system_shapes(const char* operation, const shape_t<dyn>& a, const shape_t<dyn>& b)
      : sides(b.rank() == 1 ? shape_t<dyn>{b[0], 1} : b) {
    const int64_t n = a[a.rank() - 1];
    if (b.rank() == 0 || extent_from_end(sides, 2) != n) {
      fail<shape_error>(operation, ": a right side of shape ", b, " does not fit shape ", a);
    }
    solutions = shape_t<dyn>(internal_t{}, operation, std::max(a.rank(), sides.rank()));
    for (int axis = 0, back = solutions.rank(); back > 0; ++axis, --back) {
      const int64_t ours = back > 2 ? extent_from_end(a, back) : 1;
      const int64_t theirs = extent_from_end(sides, back);
      if (ours != 1 && theirs != 1 && ours != theirs) fail_to_broadcast(operation, axis, a, b);
      solutions[axis] = ours == 1 ? theirs : ours;
    }
    which_matrix = map_of(a);
    which_side = map_of(sides);
  }

  template <class T>
  matrices<T> solutions_at(T* data) const {
    return {data, element_count(which_side.extents), extent_from_end(sides, 1),
            extent_from_end(sides, 2)};
  }

 private:
  batch_map map_of(const shape_t<dyn>& operand) const {
    batch_map map{batch_with(solutions), batch_with(solutions)};
    int64_t stride = 1;
    for (int back = 3; back <= solutions.rank(); stride *= extent_from_end(operand, back++)) {
      map.strides[solutions.rank() - back] = extent_from_end(operand, back) == 1 ? 0 : stride;
    }
    return map;
  }
};

/// Writes the solutions for factorised matrices. Null `sides` stand for the identity.
template <class T, class Space>
void solve_factorised(const findings<T, Space>& call, const packed_lu<T, Space>& packed,
                      const system_shapes& shapes, const T* sides, matrices<T> x) {
  const matrices<T>& all = packed.factors;
  const int64_t n = all.rows;
  auto origins = call.template make<int64_t>(packed.swaps.shape());
  detail::each_run<Space>(
      all.count, n, check_pivots_step<T>{all, packed.swaps.data(), origins.data(), call.flaws()},
      n);
  if (element_count(shapes.solutions) == 0) return;
  detail::each_run<Space>(x.count * n, x.rows,
                          place_sides_step<T>{sides, shapes.which_side, origins.data(),
                                              shapes.which_matrix, x, call.flaws()});
  for (const bool is_lower : {true, false}) {
    const triangles<T> factor{.stored = {all.data, all.count, n, n},
                              .is_lower = is_lower,
                              .has_unit_diagonal = is_lower,
                              .is_row_major = false};
    triangular_routine<Space, T>::run(call.operation(), factor, shapes.which_matrix, x);
  }
}

/// Checks a system, and has `fill(call, shapes, sides, x)` write its solutions.
template <array_like A, array_like B, class Fill>
auto solve_with(const char* operation, const A& a, const B& b, const Fill& fill) {
  using type = factor_t<A, B>;
  using space = settled_space_t<common_space_t<operand_space_t<A>, operand_space_t<B>>>;
  static_assert(static_rank_v<B> != 0, "weft: a right side needs at least one axis");
  constexpr int rank = static_rank_v<B> == 1 ? changed_rank<static_rank_v<A>, -1>
                                             : common_rank<static_rank_v<A>, static_rank_v<B>>;
  detail::check_square(operation, a.shape());
  const system_shapes shapes(operation, a.shape(), b.shape());
  const findings<type, space> call(operation, a.shape(),
                                   common_gpu(operation, detail::gpu_of(a), detail::gpu_of(b)));
  auto x = call.make(
      shape_t<rank>(b.rank() == 1 ? batch_with(shapes.solutions, a.shape(-1)) : shapes.solutions));
  const auto sides = detail::make_dense<type, space>(operation, access::form_of(b), call.gpu());
  fill(call, shapes, sides.data, shapes.solutions_at(x.data()));
  call.settle(shapes.sides);
  return x;
}

template <array_like A, array_like B>
auto solve_general(const char* operation, const A& a, const B& b) {
  return detail::solve_with(operation, a, b, [&](const auto& call, const auto&... rest) {
    detail::solve_factorised(call, detail::factorise_lu(call, a), rest...);
  });
}

template <array_like A, array_like B>
auto solve_triangle(const A& a, const B& b, triangle half, bool has_unit_diagonal) {
  constexpr auto operation = "solve_triangular";
  return detail::solve_with(
      operation, a, b,
      [&]<class T, class Space>(const findings<T, Space>& call, const system_shapes& shapes,
                                const T* sides, matrices<T> x) {
        const auto form = access::form_of(a);
        const auto turned = access::form_of(weft::matrix_transpose(a));
        bool by_rows = true;
        if constexpr (stored_form<std::remove_const_t<decltype(form)>, T>) {
          by_rows = !is_row_major(detail::stored_layout(turned));
        }
        const auto dense =
            detail::make_dense<T, Space>(operation, by_rows ? form : turned, call.gpu());
        const int64_t n = x.columns;
        const int64_t count = element_count(detail::batch_with(a.shape()));
        const triangles<T> t{
            {dense.data, count, n, n}, half == triangle::lower, has_unit_diagonal, by_rows};
        detail::each_run<Space>(count * n, n, check_triangle_step<T>{t, true, call.flaws()});
        if (element_count(shapes.solutions) == 0) return;
        detail::each_run<Space>(
            x.count * n, x.rows,
            place_sides_step<T>{sides, shapes.which_side, nullptr, {}, x, call.flaws()});
        triangular_routine<Space, T>::run(operation, t, shapes.which_matrix, x);
      });
}

}  // namespace detail

/// Has `solve_triangular` take the diagonal to be ones, without reading it.
inline constexpr detail::unit_diagonal_t unit_diagonal{};

/// The `x` for which `a x = b`. `b` is a vector at rank 1, and otherwise matrices whose batch axes
/// broadcast with those of `a`. It waits for the device.
template <array_like A, array_like B>
[[nodiscard]] auto solve(const A& a, const B& b) {
  return detail::solve_general("solve", a, b);
}

/// As `solve`, for the triangular matrices in one `half` of `a`. The other half does not count.
template <array_like A, array_like B>
[[nodiscard]] auto solve_triangular(const A& a, const B& b, triangle half) {
  return detail::solve_triangle(a, b, half, false);
}
template <array_like A, array_like B>
[[nodiscard]] auto solve_triangular(const A& a, const B& b, triangle half,
                                    detail::unit_diagonal_t /*tag*/) {
  return detail::solve_triangle(a, b, half, true);
}

/// The inverse of each matrix. It waits for the device.
template <array_like E>
[[nodiscard]] auto inv(const E& a) {
  using type = detail::factor_t<E>;
  constexpr auto operation = "inv";
  detail::check_square(operation, a.shape());
  const detail::findings<type, space_t<E>> call(operation, a.shape(), detail::gpu_of(a));
  auto inverse = call.make(a.shape());
  detail::solve_factorised<type>(call, detail::factorise_lu(call, a),
                                 {operation, a.shape(), a.shape()}, nullptr,
                                 detail::transposes_in(inverse));
  call.settle();
  return inverse;
}

}  // namespace weft
