// Bringing the one element of a normal form to the host.
#pragma once

#include <concepts>

#include <weft/detail/eval/write.hpp>

namespace weft::detail {

template <class Space, class Form>
typename Form::value_type read_only_element(const Form& form) {
  using value_type = typename Form::value_type;
  if (element_count(form.shape) != 1) {
    fail<shape_error>("item: shape ", form.shape, " does not have exactly one element");
  }
  value_type value{};
  if constexpr (!std::same_as<Space, device>) {
    detail::write<host>("item", layout<value_type, 0>{&value, {}, {}, no_gpu}, form);
  } else if constexpr (stored_form<Form, value_type>) {
    // No kernel, so that a .cpp file can read an element.
    memory<Space>::download(&value, item_at<0>(form.leaves).data, sizeof value, form.gpu);
  } else {
    const auto result = allocate<value_type, Space>("item", shape_t<0>{}, form.gpu);
    detail::write<Space>("item", result.elements, form);
    memory<Space>::download(&value, result.elements.data, sizeof value, result.elements.gpu);
  }
  return value;
}

}  // namespace weft::detail
