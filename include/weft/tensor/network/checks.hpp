// The checks that the tensors of a network fit its description, whatever their kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <weft/core/shape.hpp>
#include <weft/core/space.hpp>
#include <weft/tensor/network/description.hpp>

namespace weft::detail::net {

/// What a label of one element means beside a longer one.
enum class unit_axes { must_match, broadcast };

/// Compares each tensor, as it is shown, with those before it.
class tensor_checks {
 public:
  tensor_checks(const char* operation, const description& of, unit_axes units)
      : operation_(operation),
        of_(of),
        units_(units),
        extents_(of.labels.size()),
        witness_(of.labels.size(), none) {}

  void show(std::size_t tensor, const shape_t<dyn>& shape, int gpu) {
    const label_list& labels = of_.tensors[tensor];
    if (shape.size() != labels.size()) {
      fail<shape_error>(operation_, ": ", of_.names[tensor], " has shape ", shape, ", but ",
                        labels.size(), " labels");
    }
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      for (std::size_t before = 0; before < axis; ++before) {
        if (labels[before] == labels[axis] && shape[before] != shape[axis]) {
          fail_extents(labels[axis], tensor, shape[before], tensor, shape[axis]);
        }
      }
      show_axis(tensor, labels[axis], shape[axis]);
    }
    if (tensor > 0 && gpu != gpu_) fail_gpus(tensor, gpu);
    gpu_ = gpu;
  }

  /// The extent of each label.
  const std::vector<int64_t>& extents() const { return extents_; }

 private:
  static constexpr std::size_t none = ~std::size_t{0};

  void show_axis(std::size_t tensor, std::size_t label, int64_t extent) {
    const bool broadcasts = units_ == unit_axes::broadcast;
    if (witness_[label] == none || (broadcasts && extents_[label] == 1)) {
      witness_[label] = tensor;
      extents_[label] = extent;
    } else if (extent != extents_[label] && !(broadcasts && extent == 1)) {
      fail_extents(label, witness_[label], extents_[label], tensor, extent);
    }
  }

  [[noreturn]] void fail_extents(std::size_t label, std::size_t a, int64_t in_a, std::size_t b,
                                 int64_t in_b) const {
    fail<shape_error>(operation_, ": the label '", of_.labels[label], "' has extent ", in_a, " in ",
                      of_.names[a], " and ", in_b, " in ", of_.names[b]);
  }

  /// Every earlier tensor is on `gpu_`, so any neighbour among them serves as the example.
  [[noreturn]] void fail_gpus(std::size_t tensor, int gpu) const {
    std::size_t other = 0;
    std::string joint;
    for (const std::size_t label : of_.tensors[tensor]) {
      if (witness_[label] == tensor) continue;
      other = witness_[label];
      joint = ", which share the label '" + of_.labels[label] + "',";
      break;
    }
    fail<device_error>(operation_, ": ", of_.names[other], " and ", of_.names[tensor], joint,
                       " are on different GPUs, ", gpu_, " and ", gpu);
  }

  const char* operation_;
  const description& of_;
  unit_axes units_;
  std::vector<int64_t> extents_;
  /// The tensor that gave each label its extent.
  std::vector<std::size_t> witness_;
  int gpu_ = no_gpu;
};

}  // namespace weft::detail::net
