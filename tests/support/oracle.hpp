// Records weft's results and has oracle.py compare them with NumPy's.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "support/record_file.hpp"
#include "support/support.hpp"

namespace testing {

/// The elements of one operand or result.
struct column {
  std::string type;
  std::string bytes;
};

template <class T>
column column_of(const T* elements, std::int64_t count) {
  return {weft::detail::type_name<T>(),
          {reinterpret_cast<const char*>(elements), static_cast<std::size_t>(count) * sizeof(T)}};
}

template <weft::array_like E>
column column_of(const E& e) {
  const auto copy = weft::to<weft::host>(e);
  return column_of(copy.data(), copy.size());
}

/// A C++ scalar, which NumPy is given as a Python scalar.
template <weft::detail::element T>
column column_of(T value) {
  column result = column_of(&value, 1);
  result.type = "weak-" + result.type;
  return result;
}

class oracle : record_file {
 public:
  /// The last column is the result. Its type may be "refused", with no bytes.
  void record(const std::string& operation, const std::vector<column>& columns) {
    file() << operation;
    for (const column& c : columns) file() << ' ' << c.type << ':' << c.bytes.size();
    file() << '\n';
    for (const column& c : columns) file() << c.bytes;
  }

  /// Whether NumPy agrees with every record. The script prints those where it does not.
  bool agrees() { return passes("oracle.py"); }
};

/// The values at which operations go wrong, and seeded ordinary ones.
template <class T>
std::vector<T> edge_values() {
  using limits = std::numeric_limits<T>;
  std::mt19937_64 random(sizeof(T));
  std::vector<T> result;
  const auto add = [&](auto... xs) { (result.push_back(static_cast<T>(xs)), ...); };
  if constexpr (weft::detail::complex_number<T>) {
    using real = typename T::value_type;
    const std::vector<real> parts = edge_values<real>();
    for (const real re : parts) {
      for (const real im : parts) result.emplace_back(re, im);
    }
  } else if constexpr (std::floating_point<T>) {
    add(0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2.5, 3, -4, 7, 1.5, 0.1, 1e-8, 1e-36, 89, -104, 710, 1e20);
    add(limits::infinity(), -limits::infinity(), limits::quiet_NaN(), limits::max(),
        limits::lowest());
    add(limits::min(), limits::denorm_min(), 0x1p31, -0x1p63, 0x1p64, 255.5);
    add(12735324, 1.68323004F);  // in float, a quotient halfway between two whole numbers
    for (int i = 0; i < 4; ++i) add(std::normal_distribution<double>(0, 3)(random));
  } else {
    add(0, 1, -1, 2, 3, -3, 5, 7, -7, 8, 15, 16, -19, 31, 32, 63, 64, 100);
    add(limits::max(), limits::lowest(), limits::max() - 1, limits::lowest() + 1,
        limits::max() / 2 + 1);
    for (int i = 0; i < 4; ++i) add(random() >> (8 * i));
  }
  return result;
}

/// Operand `position` of a call: all the edge values, in an order such that every real pair meets.
template <class T>
const array_of<T, 1>& operand(int position) {
  constexpr std::size_t period = 37;
  constexpr std::size_t count = period * period;
  const auto make = [](std::size_t step, std::size_t lag) {
    const std::vector<T> edges = edge_values<T>();
    std::vector<T> elements;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t real_index = (i * step + i / period * lag) % period;
      elements.push_back(
          edges[(edges.size() > period ? i * (step + 6 * lag) : real_index) % edges.size()]);
    }
    return from_values(elements);
  };
  static const std::vector<array_of<T, 1>> operands{make(1, 0), make(1, 1), make(5, 2)};
  return operands[static_cast<std::size_t>(position)];
}

template <class T>
const column& operand_column(int position) {
  static const std::vector<column> columns{column_of(operand<T>(0)), column_of(operand<T>(1)),
                                           column_of(operand<T>(2))};
  return columns[static_cast<std::size_t>(position)];
}

template <class T>
T* room_for_operand(int position) {
  static auto room = weft::empty<T>({3, operand<bool>(0).size()});
  return room.data() + position * room.shape()[1];
}

/// The elements of `operand<From>(position)`, converted as an operation converts its operands.
template <class To, class From>
const void* operand_as(int position) {
  namespace detail = weft::detail;
  const auto& from = operand<From>(position);
  if constexpr (std::same_as<To, From>) {
    return from.data();
  } else {
    To* const to = room_for_operand<To>(position);
    for (std::int64_t i = 0; i < from.size(); ++i) {
      detail::cpu::store<To>(
          to, i, detail::convert<detail::plain_t<To>>(detail::cpu::load<From>(from.data(), i)));
    }
    return to;
  }
}

/// Runs a functor on the back end's contiguous loop. The layers between that and the public
/// functions cost ten times as much to compile, and do not depend on the types.
template <class Node, class Indices, class... Inputs>
struct loop_of;

template <class Node, std::size_t... Is, class... Inputs>
struct loop_of<Node, std::index_sequence<Is...>, Inputs...> {
  static column run(const std::vector<const void*>& inputs) {
    namespace detail = weft::detail;
    auto out = weft::empty<typename Node::value_type, space>(operand<bool>(0).size());
    const detail::tuple<detail::memory_leaf<Inputs>...> leaves{
        {{static_cast<Inputs*>(const_cast<void*>(inputs[Is]))}}...};
    REQUIRE(detail::backend<space>::run_flat(out.data(), Node{}, leaves, out.size()));
    return column_of(out);
  }
};

/// An operand as NumPy is given it, and as weft's loop is.
struct operand_source {
  const column& (*original)(int position);
  const void* (*input)(int position);
};

/// Without a `loop`, weft refuses the operands. Not a template: there are thousands of calls.
[[gnu::noinline]] inline void record_loop(oracle& numpy, const char* name,
                                          column (*loop)(const std::vector<const void*>&),
                                          std::initializer_list<operand_source> operands) {
  std::vector<column> columns;
  std::vector<const void*> inputs;
  for (int position = 0; const operand_source& source : operands) {
    columns.push_back(source.original(position));
    if (loop != nullptr) inputs.push_back(source.input(position));
    ++position;
  }
  columns.push_back(loop != nullptr ? loop(inputs) : column{"refused", {}});
  numpy.record(name, columns);
}

/// Where operands are converted. A loop for each pair of types takes many minutes to compile;
/// converted beforehand, all the pairs that promote alike share one.
enum class conversion { in_loop, beforehand };

template <class Signature, std::size_t I, class T>
using argument_t = typename Signature::template argument<I, array_of<T, 1>>;

template <conversion Where, class Signature, std::size_t I, class T>
using input_t = std::conditional_t<Where == conversion::in_loop, T, argument_t<Signature, I, T>>;

/// Records the functor that `weft::name(operands...)` would build.
template <class Op, conversion Where, class... Ts, std::size_t... Is>
void record_call(oracle& numpy, const char* name, std::index_sequence<Is...>) {
  namespace detail = weft::detail;
  if constexpr (weft::supports<Op, space, Ts...>) {
    using types = detail::signature<Op, array_of<Ts, 1>...>;
    using node = detail::call_node<
        typename types::result, Op,
        detail::converted_t<argument_t<types, Is, Ts>,
                            detail::input_node<input_t<Where, types, Is, Ts>>>...>;
    record_loop(numpy, name,
                loop_of<node, std::index_sequence<Is...>, input_t<Where, types, Is, Ts>...>::run,
                {{operand_column<Ts>, operand_as<input_t<Where, types, Is, Ts>, Ts>}...});
  } else {
    record_loop(numpy, name, nullptr, {{operand_column<Ts>, nullptr}...});
  }
}

template <class... Ts>
struct types {};

using c64 = std::complex<float>;
using c128 = std::complex<double>;

#ifdef __clang_analyzer__
// clang-tidy reads every instantiation, and one type of each kind shows it the same code.
using all_types = types<bool, std::int8_t, std::uint64_t, float, c128>;
#else
using all_types = types<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                        std::uint32_t, std::int64_t, std::uint64_t, float, double, c64, c128>;
#endif

template <class Op, conversion Where, class... Ts>
void record_call(oracle& numpy, const char* name, types<Ts...>) {
  record_call<Op, Where, Ts...>(numpy, name, std::index_sequence_for<Ts...>{});
}

template <class Op, conversion Where = conversion::in_loop, class... Lists>
void record_calls(oracle& numpy, const char* name, types<Lists...>) {
  (record_call<Op, Where>(numpy, name, Lists{}), ...);
}

template <class Op, class... Ts>
void record_unary(oracle& numpy, const char* name, types<Ts...>) {
  record_calls<Op>(numpy, name, types<types<Ts>...>{});
}

/// Every type on the host. The device runs the same functors, so it takes a chosen few.
template <class Op>
void record_unary(oracle& numpy, const char* name) {
  using chosen = types<std::int32_t, float, double, c64, c128>;
  record_unary<Op>(numpy, name, std::conditional_t<on_device, chosen, all_types>{});
}

template <class Op, class A, class... Bs>
void record_row(oracle& numpy, const char* name, types<Bs...>) {
  record_calls<Op, conversion::beforehand>(numpy, name, types<types<A, Bs>...>{});
}

/// Some mixed pairs in both spaces; on the host each type with itself, and then every pair.
template <class Op, class... As>
void record_binary(oracle& numpy, const char* name, [[maybe_unused]] types<As...> all) {
  using mixed =
      types<types<bool, std::int8_t>, types<std::int64_t, std::uint64_t>, types<c64, double>>;
  using few = types<types<std::int32_t, std::int32_t>, types<float, float>, types<c64, c64>>;
  record_calls<Op>(numpy, name, mixed{});
  record_calls<Op>(numpy, name, std::conditional_t<on_device, few, types<types<As, As>...>>{});
  if constexpr (!on_device) (record_row<Op, As>(numpy, name, all), ...);
}

}  // namespace testing

#define WEFT_RECORD_UNARY(name) testing::record_unary<weft::op::name>(numpy, #name)
#define WEFT_RECORD_BINARY(name) \
  testing::record_binary<weft::op::name>(numpy, #name, testing::all_types{})
