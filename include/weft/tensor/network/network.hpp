// A network that is parsed once, planned once, and launched many times.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/io/npy_file.hpp>
#include <weft/tensor/network/dense_kind.hpp>
#include <weft/tensor/network/net_text.hpp>

namespace weft {

/// What one launch of a network does.
struct network_plan {
  /// As `set_order` takes it.
  std::string order;
  /// 2 for each multiplication with its addition, or 8 for a complex one.
  double flops = 0;
  /// The memory that a launch allocates: the result, and a workspace that its steps share.
  double peak_bytes = 0;
  /// The matrix products, copies and sums, each of which is a bounded number of launches.
  std::int64_t steps = 0;

  friend std::ostream& operator<<(std::ostream& out, const network_plan& plan) {
    return out << "order " << plan.order << ", " << plan.flops << " flops, " << plan.peak_bytes
               << " bytes at the peak";
  }
};

/// Contracts named tensors to a `Tensor`: an `array` of `dyn` rank, or a `block_tensor`.
template <detail::net::tensor_type Tensor = array<double>>
class network {
  using kind = detail::net::kind<Tensor>;
  static constexpr auto operation = "network";

 public:
  /// From text in the `.net` format.
  explicit network(std::string_view text) : network(detail::net::parse_net(text)) {}

  /// The labels and the order of a network of other tensors, with nothing bound.
  template <class Other>
  explicit network(const network<Other>& other) : network(other.of_) {}

  /// From a `.net` file.
  static network load(const std::filesystem::path& path) {
    detail::npy::input_file source(operation, path);
    // One byte over the limit is enough to be refused.
    std::string text(std::min<std::uint64_t>(source.remaining(), detail::net::most_text_bytes + 1),
                     '\0');
    source.read(text.data(), text.size());
    try {
      return network(text);
    } catch (const value_error& mistake) {
      detail::fail<value_error>(mistake.what(), ", in '", path.string(), "'");
    }
  }

  /// Gives the tensor `name` its value. The network borrows a named tensor or a view, whose
  /// elements each launch reads afresh, and owns a temporary. An expression is evaluated now.
  template <detail::net::tensor_operand X>
  network& bind(std::string_view name, X&& tensor) {
    return place(name, std::forward<X>(tensor), nullptr);
  }

  /// The same for a block tensor, whose legs take the line's labels in the `order` of its own.
  template <detail::net::tensor_operand X>
    requires(!array_like<X>)
  network& bind(std::string_view name, X&& tensor, const std::vector<std::string>& order) {
    return place(name, std::forward<X>(tensor), &order);
  }

  /// Sets the order, as in `(A,B),(C,D)`. An empty text leaves it to weft.
  network& set_order(std::string_view text) {
    if (text.empty()) {
      of_.order.reset();
    } else {
      of_.order = detail::net::parse_order(operation, text, of_.names);
    }
    planned_ = nullptr;
    return *this;
  }

  /// The plan for the bound tensors. It is kept until one is bound with another shape, other
  /// strides or legs, or on another GPU.
  network_plan plan() {
    using element = typename kind::element;
    const auto& program = planned().program;
    return {detail::net::format_order(planned_->order.order(), of_.names),
            program.buffers.products() * (detail::complex_number<element> ? 8 : 2),
            program.buffers.peak() * static_cast<double>(sizeof(element)),
            std::ssize(program.steps)};
  }

  /// Contracts the bound tensors. Only planning for block tensors waits for the device.
  [[nodiscard]] Tensor launch() { return planned().run(operation, operands_); }

  /// The tensors' names, in the order of the text.
  const std::vector<std::string>& names() const { return of_.names; }

  /// The labels of the result's axes.
  std::vector<std::string> output_labels() const {
    std::vector<std::string> labels;
    labels.reserve(of_.output.size());
    for (const std::size_t label : of_.output) labels.push_back(of_.labels[label]);
    return labels;
  }

  /// How many of those stand before the `;`.
  int output_rows() const { return static_cast<int>(of_.output_rows); }

  /// Prints the plan, or else a tensor that is still unbound.
  friend std::ostream& operator<<(std::ostream& out, network copy) {
    const std::size_t missing = copy.first_unbound();
    if (missing == copy.operands_.size()) return out << copy.plan();
    return out << "no plan: " << copy.of_.names[missing] << " is not bound";
  }

 private:
  template <detail::net::tensor_type>
  friend class network;

  explicit network(detail::net::description of)
      : of_(std::move(of)),
        operands_(of_.names.size()),
        is_bound_(of_.names.size()),
        axis_labels_(of_.tensors) {}

  template <class X>
  network& place(std::string_view name, X&& tensor,
                 [[maybe_unused]] const std::vector<std::string>* order) {
    const auto found = std::find(of_.names.begin(), of_.names.end(), name);
    if (found == of_.names.end()) {
      detail::fail<value_error>(operation, ": no tensor is named '", name, "'");
    }
    const auto index = static_cast<std::size_t>(found - of_.names.begin());
    detail::net::label_list labels = of_.tensors[index];
    if constexpr (!array_like<X>) {
      const auto axes = kind::axes_for(operation, of_, index, tensor, order);
      for (std::size_t i = 0; i < axes.size(); ++i) labels[axes[i]] = of_.tensors[index][i];
    }
    auto operand = kind::make_operand(operation, std::forward<X>(tensor));
    if (!is_bound_[index] || labels != axis_labels_[index] ||
        !kind::shares_plan(operands_[index], operand)) {
      planned_ = nullptr;
    }
    operands_[index] = std::move(operand);
    axis_labels_[index] = std::move(labels);
    is_bound_[index] = true;
    return *this;
  }

  std::size_t first_unbound() const {
    return static_cast<std::size_t>(std::find(is_bound_.begin(), is_bound_.end(), false) -
                                    is_bound_.begin());
  }

  const detail::net::contraction<Tensor>& planned() {
    if (planned_ != nullptr) return *planned_;
    if (operands_.empty()) detail::fail<value_error>(operation, ": it was used after a move");
    if (const std::size_t missing = first_unbound(); missing < operands_.size()) {
      std::string labels;
      for (const std::size_t label : of_.tensors[missing]) {
        labels += (labels.empty() ? "" : ", ") + of_.labels[label];
      }
      detail::fail<value_error>(operation, ": ", of_.names[missing], " (", labels,
                                ") is not bound");
    }
    detail::net::description as_bound = of_;
    as_bound.tensors = axis_labels_;
    auto made = std::make_shared<const detail::net::contraction<Tensor>>(
        operation, as_bound, operands_, detail::net::unit_axes::must_match);
    kind::settle(operation, made->program, operands_[0].gpu);
    planned_ = std::move(made);
    return *planned_;
  }

  detail::net::description of_;
  std::vector<typename kind::operand> operands_;
  std::vector<bool> is_bound_;
  /// The labels of each line, in the order of the axes of its tensor.
  std::vector<detail::net::label_list> axis_labels_;
  std::shared_ptr<const detail::net::contraction<Tensor>> planned_;
};

}  // namespace weft
