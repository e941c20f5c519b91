// A libFuzzer entry for .net text. Build it with clang's -fsanitize=fuzzer,address,undefined.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <weft/tensor/network/net_text.hpp>
#include <weft/tensor/network/order.hpp>
#include <weft/tensor/network/order_text.hpp>

namespace fuzz_net {
namespace {

using namespace weft::detail::net;

void require(bool holds) {
  if (!holds) std::abort();
}

void check_message(std::string_view message) {
  constexpr std::size_t most_message_bytes = 256;
  require(message.starts_with("network: ") && message.size() <= most_message_bytes);
  for (const char c : message) require(static_cast<unsigned char>(c) >= ' ' && c != '\x7F');
}

/// Every label stands twice, the output included, and no list is longer than a shape.
void check_labels(const description& net) {
  require(!net.tensors.empty() && net.tensors.size() <= most_tensors);
  require(net.names.size() == net.tensors.size() && net.output_rows <= net.output.size());
  std::vector<int> uses(net.labels.size());
  const auto count = [&](const label_list& labels) {
    require(labels.size() <= std::size_t{weft::max_rank});
    for (const std::size_t label : labels) ++uses.at(label);
  };
  for (const label_list& tensor : net.tensors) count(tensor);
  for (const std::size_t label : net.output) require(uses.at(label) == 1);
  count(net.output);
  for (const int places : uses) require(places == 2);
}

/// Found and parsed orders are both depth first, so equal trees are equal lists.
void check_round_trip(const pair_order& order, const description& net) {
  require(order.size() + 1 == net.tensors.size());
  require(parse_order("fuzz", format_order(order, net.names), net.names) == order);
}

void check(std::string_view text) {
  description net;
  try {
    net = parse_net(text);
  } catch (const weft::value_error& error) {
    check_message(error.what());
    return;
  }
  check_labels(net);
  if (net.order) check_round_trip(*net.order, net);
  // A full search of more tensors, or any search of very many, would starve the parser of runs.
  constexpr std::size_t most_searched_in_full = 8;
  constexpr std::size_t most_searched = 20;
  const std::size_t tensors = net.tensors.size();
  if (tensors > (tensors > most_optimal_tensors ? most_searched : most_searched_in_full)) return;
  const std::vector<std::int64_t> extents(net.labels.size(), 2);
  check_round_trip(find_order(net.tensors, net.output, extents), net);
}

}  // namespace
}  // namespace fuzz_net

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz_net::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
