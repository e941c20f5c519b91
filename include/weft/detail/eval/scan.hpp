// Scanning a normal form into row-major memory.
#pragma once

#include <weft/detail/eval/dense.hpp>
#include <weft/detail/plan/lines.hpp>
#include <weft/kernels/host/algorithms/scan.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/algorithms/scan.cuh>
#endif

namespace weft::detail {

/// `run<Rule>(operation, out, in, lines)` scans `in` into the row-major `out` of its shape, which
/// is not empty and whose GPU is current. The two may overlap.
template <class Space>
struct scan_backend : backend<Space> {};

template <>
struct scan_backend<host> {
  template <class Rule, class T, int Rank, class Form>
  static void run(const char* operation, const layout<T, Rank>& out, const Form& in,
                  const line_extents& lines) {
    if constexpr (stored_form<Form, T>) {
      const auto from = detail::stored_layout(in);
      if (is_row_major(from) &&
          (from.data == out.data || !ranges_meet(region_of(out), region_of(from)))) {
        return cpu::line_scanner<Rule>(from.data, out.data, lines).run();
      }
    }
    // The assignment's loops are vectorised and a scan's is not, so the two stay apart.
    detail::write<host>(operation, out, in);
    cpu::line_scanner<Rule>(out.data, out.data, lines).run();
  }
};

#ifdef __CUDACC__
template <>
struct scan_backend<device> {
  template <class Rule, class T, int Rank, class Form>
  static void run(const char* operation, const layout<T, Rank>& out, const Form& in,
                  const line_extents& lines) {
    iteration_for<1 + Form::tracks> space;
    describe<Form::tracks>(space, out, in.shape, in.strides);
    const auto& leaves = detail::ready_to_read<device>(in.leaves);
    if (detail::aliasing_of_all(space, 0, out.data, sizeof(T), leaves) != aliasing::clobbering) {
      return gpu::scan<Rule>(operation, out.data, lines, space, in.node, leaves);
    }
    const scratch_elements<T, device> result(operation, lines.count(), out.gpu);
    gpu::scan<Rule>(operation, result.data(), lines, space, in.node, leaves);
    memory<device>::copy(out.data, result.data(), byte_count(out), out.gpu);
  }
};
#endif

}  // namespace weft::detail
