// Contraction orders against an exhaustive search and against known good orders.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <weft/tensor/network/order.hpp>

namespace order_test {
namespace {

using std::int64_t;
using std::size_t;
using weft::detail::net::label_list;
using weft::detail::net::most_optimal_tensors;
using weft::detail::net::node_pair;
using weft::detail::net::pair_order;

struct graph {
  std::vector<label_list> tensors;
  label_list output;
  std::vector<int64_t> extents;

  explicit graph(size_t count) : tensors(count) {}

  void add(const std::vector<size_t>& holders, int64_t extent, bool is_output = false) {
    for (const size_t tensor : holders) tensors[tensor].push_back(extents.size());
    if (is_output) output.push_back(extents.size());
    extents.push_back(extent);
  }

  double cost(const pair_order& order) const {
    return weft::detail::net::order_cost(tensors, output, extents, order);
  }

  /// The order found, which must use every node but the last once, and after it is made.
  pair_order order() const {
    pair_order found = weft::detail::net::find_order(tensors, output, extents);
    REQUIRE(found.size() + 1 == tensors.size());
    std::vector<int> uses(tensors.size());
    for (const node_pair pair : found) {
      REQUIRE(std::max(pair.left, pair.right) < uses.size());
      ++uses[pair.left];
      ++uses[pair.right];
      uses.push_back(0);
    }
    REQUIRE(std::count(uses.begin(), uses.end(), 1) + 1 == std::ssize(uses));
    return found;
  }

  double found_cost() const { return cost(order()); }

  /// The cost of taking the tensors as they are listed.
  double listed_cost() const {
    pair_order listed;
    for (size_t next = 1; next < tensors.size(); ++next) {
      listed.push_back({next == 1 ? 0 : tensors.size() + next - 2, next});
    }
    return cost(listed);
  }

  graph shuffled() const {
    graph result = *this;
    std::mt19937 random(1);
    for (size_t i = 1; i < tensors.size(); ++i) {
      std::swap(result.tensors[i], result.tensors[random() % (i + 1)]);
    }
    return result;
  }
};

/// The total cost, then the largest intermediate.
using merit = std::pair<double, double>;

/// The cost model as it is defined, on sets of tensors, and every sequence of pairs tried in turn.
class exhaustive {
 public:
  explicit exhaustive(const graph& net) : count_(net.tensors.size()), extents_(net.extents) {
    // The output acts as one more tensor, which no node contains.
    holders_.resize(extents_.size());
    for (const size_t label : net.output) holders_[label] |= 1U << count_;
    for (size_t tensor = 0; tensor < count_; ++tensor) {
      for (const size_t label : net.tensors[tensor]) holders_[label] |= 1U << tensor;
      leaves_.push_back(1U << tensor);
    }
  }

  merit best() const { return best_from(leaves_, {0, 0}); }

  merit of(const pair_order& order) const {
    std::vector<unsigned> nodes = leaves_;
    merit total{0, 0};
    for (const node_pair pair : order) {
      total = after(total, nodes[pair.left], nodes[pair.right]);
      nodes.push_back(nodes[pair.left] | nodes[pair.right]);
    }
    return total;
  }

 private:
  merit after(merit total, unsigned a, unsigned b) const {
    double cost = 1;
    double size = 1;
    for (size_t label = 0; label < holders_.size(); ++label) {
      const unsigned holders = holders_[label];
      const auto keeps = [=](unsigned node) {
        return (holders & node) != 0 && (holders & ~node) != 0;
      };
      if (keeps(a) || keeps(b)) cost *= static_cast<double>(extents_[label]);
      if (keeps(a | b)) size *= static_cast<double>(extents_[label]);
    }
    const bool is_result = (a | b) + 1 == 1U << count_;
    return {total.first + cost, is_result ? total.second : std::max(total.second, size)};
  }

  merit best_from(const std::vector<unsigned>& nodes, merit total) const {
    if (nodes.size() == 1) return total;
    merit least{HUGE_VAL, HUGE_VAL};
    for (size_t j = 1; j < nodes.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        std::vector<unsigned> rest = nodes;
        rest[i] |= rest[j];
        rest[j] = rest.back();
        rest.pop_back();
        least = std::min(least, best_from(rest, after(total, nodes[i], nodes[j])));
      }
    }
    return least;
  }

  size_t count_;
  std::vector<int64_t> extents_;
  std::vector<unsigned> holders_;
  std::vector<unsigned> leaves_;
};

/// Labels on one to four axes each: traces, hyperedges and, when there are few, separate parts.
graph random_graph(std::mt19937& random, size_t tensors, size_t labels, unsigned most_extent) {
  graph net(tensors);
  for (size_t label = 0; label < labels; ++label) {
    std::vector<size_t> holders(random() % 2 == 0 ? 2 : 1 + random() % 4);
    for (size_t& holder : holders) holder = random() % tensors;
    const auto extent = static_cast<int64_t>(1 + random() % most_extent);
    net.add(holders, extent, random() % 5 == 0);
  }
  return net;
}

/// Listed row by row.
graph grid(size_t rows, size_t columns, int64_t bond) {
  graph net(rows * columns);
  for (size_t site = 0; site < rows * columns; ++site) {
    if ((site + 1) % columns != 0) net.add({site, site + 1}, bond);
    if (site + columns < rows * columns) net.add({site, site + columns}, bond);
  }
  return net;
}

graph ring(size_t count, int64_t bond) {
  graph net(count);
  for (size_t site = 0; site < count; ++site) net.add({site, (site + 1) % count}, bond);
  return net;
}

/// Matrix `i` is `sides[i]` by `sides[i + 1]`.
graph matrix_chain(const std::vector<int64_t>& sides) {
  graph net(sides.size() - 1);
  net.add({0}, sides[0], true);
  for (size_t i = 1; i + 1 < sides.size(); ++i) net.add({i - 1, i}, sides[i]);
  net.add({sides.size() - 2}, sides.back(), true);
  return net;
}

/// The textbook recurrence for the cheapest parentheses.
double matrix_chain_cost(const std::vector<int64_t>& sides) {
  const size_t count = sides.size();
  std::vector<std::vector<double>> least(count, std::vector<double>(count));
  for (size_t span = 2; span < count; ++span) {
    for (size_t i = 0, j = span; j < count; ++i, ++j) {
      least[i][j] = HUGE_VAL;
      for (size_t k = i + 1; k < j; ++k) {
        const auto pair = static_cast<double>(sides[i] * sides[k] * sides[j]);
        least[i][j] = std::min(least[i][j], least[i][k] + least[k][j] + pair);
      }
    }
  }
  return least[0][count - 1];
}

std::vector<int64_t> random_sides(size_t matrices) {
  std::mt19937 random(2);
  std::vector<int64_t> sides(matrices + 1);
  for (int64_t& side : sides) side = static_cast<int64_t>(10 + random() % 90);
  return sides;
}

TEST_CASE("an order has the least cost of all trees, and of those the smallest intermediate") {
  std::mt19937 random(3);
  for (size_t trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const size_t tensors = trial % 20 == 0 ? 6 : 1 + trial % 5;
    // Small extents make ties common.
    const graph net = random_graph(random, tensors, random() % 12, trial % 2 == 0 ? 2 : 9);
    const exhaustive search(net);
    const pair_order order = net.order();
    CHECK(search.of(order) == search.best());
    CHECK(net.cost(order) == search.of(order).first);
  }
}

TEST_CASE("an order is optimal when its labels fill several words of bits") {
  // A label for each subset of the tensors and the output is more than 64 that cannot be merged.
  constexpr size_t tensors = 6;
  std::mt19937 random(4);
  graph net(tensors);
  for (unsigned set = 1; set < 2U << tensors; ++set) {
    std::vector<size_t> holders;
    for (size_t tensor = 0; tensor < tensors; ++tensor) {
      if ((set >> tensor & 1U) != 0) holders.push_back(tensor);
    }
    if (holders.empty()) continue;
    net.add(holders, static_cast<int64_t>(2 + random() % 4), set >> tensors != 0);
  }
  CHECK(net.found_cost() == doctest::Approx(exhaustive(net).best().first).epsilon(1e-12));
}

TEST_CASE("an outer product is taken where it is cheapest") {
  graph net(3);
  net.add({0, 1}, 2);
  net.add({2, 1}, 2);
  net.add({1}, 100, true);
  CHECK(net.order() == pair_order{{0, 2}, {3, 1}});
  CHECK(net.found_cost() == 4 + 400);
}

TEST_CASE("a label that one tensor sums costs nothing, and a repeated label counts once") {
  graph net(2);
  net.add({0}, 1000);
  net.add({1, 1}, 1000);
  net.add({0, 0, 1}, 7);
  CHECK(net.found_cost() == 7);
}

TEST_CASE("the most tensors that are searched in full do as well as the matrix chain recurrence") {
  const std::vector<int64_t> sides = random_sides(most_optimal_tensors);
  CHECK(matrix_chain(sides).shuffled().found_cost() == matrix_chain_cost(sides));
}

TEST_CASE("costs beyond 32 and 64 bits are exact") {
  graph cubes = ring(3, 40);
  for (size_t tensor = 0; tensor < 3; ++tensor) cubes.add({tensor}, 40, true);
  CHECK(cubes.found_cost() == 2 * std::pow(40.0, 5));

  constexpr int64_t huge = int64_t{1} << 40;
  const graph chain = matrix_chain({huge, huge, huge, huge / 4});
  CHECK(chain.order() == pair_order{{1, 2}, {0, 3}});
  CHECK(chain.found_cost() == 0x1p119);
}

TEST_CASE("an infinite cost is avoided if it can be, and still gives an order if not") {
  constexpr int64_t huge = int64_t{1} << 62;
  for (const size_t tensors : {size_t{6}, size_t{16}}) {
    CAPTURE(tensors);
    // Nine such bonds fit a double, and eighteen do not.
    graph net(tensors);
    for (size_t tensor = 0; tensor < tensors / 2; ++tensor) {
      for (int bond = 0; bond < 9; ++bond) net.add({tensor, tensor + tensors / 2}, huge);
    }
    CHECK(std::isinf(net.listed_cost()));
    CHECK(net.found_cost() == static_cast<double>(tensors) / 2 * std::ldexp(1.0, 9 * 62));
    for (size_t tensor = 0; tensor < tensors; ++tensor) {
      for (int axis = 0; axis < 20; ++axis) net.add({tensor}, huge, true);
    }
    CHECK(std::isinf(net.found_cost()));
  }
}

TEST_CASE("a shuffled grid is contracted at least as well as row by row") {
  for (const graph& net : {grid(6, 6, 4), grid(8, 3, 8)}) {
    CHECK(net.shuffled().found_cost() <= net.listed_cost());
  }
}

TEST_CASE("a batch label does not spoil the order of a grid") {
  graph net = grid(5, 5, 3);
  std::vector<size_t> everyone(net.tensors.size());
  for (size_t tensor = 0; tensor < everyone.size(); ++tensor) everyone[tensor] = tensor;
  net.add(everyone, 10, true);
  CHECK(net.shuffled().found_cost() <= net.listed_cost());
}

TEST_CASE("a shuffled ring costs one matrix product for each tensor but two") {
  CHECK(ring(20, 5).shuffled().found_cost() == 18 * 125 + 25);
}

TEST_CASE("a long matrix chain comes within a tenth of the recurrence") {
  const std::vector<int64_t> sides = random_sides(24);
  CHECK(matrix_chain(sides).shuffled().found_cost() <= 1.1 * matrix_chain_cost(sides));
}

TEST_CASE("a shuffled expectation value is contracted at least as well as site by site") {
  constexpr size_t sites = 12;
  graph net(3 * sites);
  for (size_t ket = 0; ket < 3 * sites; ket += 3) {
    net.add({ket, ket + 1}, 2);
    net.add({ket + 1, ket + 2}, 2);
    if (ket == 0) continue;
    net.add({ket - 3, ket}, 64);
    net.add({ket - 2, ket + 1}, 5);
    net.add({ket - 1, ket + 2}, 64);
  }
  CHECK(net.shuffled().found_cost() <= net.listed_cost());
}

TEST_CASE("separate parts and scalars are joined before the one large tensor") {
  graph net(17);
  for (size_t tensor = 0; tensor < 10; tensor += 2) net.add({tensor, tensor + 1}, 30);
  net.add({10}, 1000, true);
  // Five dot products, ten products of scalars, and one scaling.
  CHECK(net.shuffled().found_cost() == 5 * 30 + 10 + 1000);
}

TEST_CASE("a large random network gets a valid order, and always the same one") {
  std::mt19937 random(5);
  for (const size_t labels : {size_t{8}, size_t{36}}) {
    const graph net = random_graph(random, most_optimal_tensors + 2, labels, 4);
    const pair_order order = net.order();
    CHECK(order == net.order());
    CHECK(net.cost(order) == exhaustive(net).of(order).first);
    CHECK(net.cost(order) <= net.listed_cost());
  }
}

}  // namespace
}  // namespace order_test
