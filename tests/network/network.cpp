// `network`: binding, the cached plan and its figures, and errors.
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

#include <weft/network.hpp>

#include "support/numpy.hpp"
#include "support/scratch.hpp"

namespace network_test {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;
using dense_network = network<array_of<double>>;

constexpr auto chain = "A: i; j\nB: j; k\nC: k; l\nTOUT: i; l\n";

template <class Printable>
std::string printed(const Printable& x) {
  std::ostringstream out;
  out << x;
  return out.str();
}

/// A view of any shape on one element, for plans that are never launched.
auto hollow(array_of<double, 1>& one, const list<int64_t>& shape) {
  return broadcast_to(one, shape);
}

TEST_CASE("a launch reads what is bound now, whatever was rebound or changed") {
  numpy_check numpy;
  auto a = seeded<double>({2, 30}, 1);
  const auto b = seeded<double>({30, 4}, 2), other = seeded<double>({30, 4}, 3);
  dense_network net(chain);
  net.bind("A", a).bind("B", b).bind("C", seeded<double>({4, 5}, 4));
  numpy.let("a", a);
  numpy.let("b", b);
  numpy.let("other", other);
  numpy.let("c", seeded<double>({4, 5}, 4));
  numpy.expect("a @ b @ c", net.launch(), 16);
  numpy.expect("a @ other @ c", net.bind("B", other).launch(), 16);
  assign(a, transpose(b)(slice(2), _));
  numpy.expect("b.T[:2] @ other @ c", net.launch(), 16);
  numpy.expect("b.T @ other @ c", net.bind("A", transpose(b)).launch(), 16);
  numpy.expect("b.T @ other @ c", net.set_order("A,(B,C)").launch(), 16);
  const dense_network copy = net;
  net = dense_network(chain);
  numpy.expect("b.T @ other @ c", dense_network(copy).launch(), 16);
  CHECK(numpy.agrees());
}

TEST_CASE("bound arrays stay live, of any element type and through assignments") {
  const auto diagonal = array_of<double, 2>{{2, 0}, {0, 3}};
  array_of<double> x = array_of<double, 1>{1, 1};
  dense_network net("A: i, j\nx: j\nTOUT: i");
  net.bind("A", diagonal).bind("x", x);
  for (int step = 0; step < 3; ++step) x = net.launch();
  CHECK(values(x) == list<double>{8, 27});

  array_of<float, 1> narrow{1, 2};
  net.bind("x", flip(narrow));
  CHECK(values(net.launch()) == list<double>{4, 3});
  narrow = array_of<float, 1>{10, 20};
  CHECK(values(net.launch()) == list<double>{40, 30});
  narrow = array_of<float, 1>{1};
  constexpr auto gone = "network: an array that it borrows has ended, or has taken another shape";
  CHECK_THROWS_WITH_AS((void)net.launch(), gone, value_error);
  {
    const array_of<double, 1> local{1, 1};
    net.bind("x", local);
  }
  CHECK_THROWS_WITH_AS((void)net.launch(), gone, value_error);
  CHECK(values(net.bind("x", array_of<int, 1>{1, 2}).launch()) == list<double>{2, 6});
  net.bind("x", std::add_const_t<array_of<double, 1>>{3, 1});
  CHECK(values(net.launch()) == list<double>{6, 3});
}

TEST_CASE("the plan states its order, its flops and the memory of what is alive at once") {
  const auto a = seeded<double>({10, 100}, 1), b = seeded<double>({100, 5}, 2);
  dense_network net(chain);
  CHECK(printed(net.bind("A", a)) == "no plan: B is not bound");
  net.bind("B", b).bind("C", seeded<double>({5, 50}, 3));
  CHECK(printed(net) == "order ((A,B),C), 15000 flops, 4400 bytes at the peak");
  CHECK(net.plan().steps == 2);
  CHECK(net.set_order("(B,C),A").plan().flops == 2 * (25'000 + 50'000));
  CHECK(net.set_order("").plan().flops == 15'000);
  CHECK(net.names() == list<std::string>{"A", "B", "C"});
  CHECK(net.output_labels() == list<std::string>{"i", "l"});
  CHECK(net.output_rows() == 1);

  dense_network five("A: i, j\nB: j, k\nC: k, l\nD: l, m\nE: m, n\nTOUT: i, n\nORDER: A,B,C,D,E");
  const auto square = seeded<double>({10, 10}, 4);
  for (const std::string& name : five.names()) five.bind(name, square);
  // Three intermediates take turns in two places, of which the second is aligned.
  CHECK(five.plan().peak_bytes == 8 * (128 + 100 + 100));
}

TEST_CASE("transposed operands and results, and a middle axis, need no copy") {
  const auto a = seeded<double>({40, 40}, 1), t = seeded<double>({7, 40, 64}, 2);
  dense_network pair("A: j, i\nB: k, j\nTOUT: k, i");
  CHECK(pair.bind("A", a).bind("B", a).plan().steps == 1);
  dense_network middle("A: x, j\nT: i, j, k\nTOUT: i, x, k");
  CHECK(middle.bind("A", a).bind("T", t).plan().steps == 1);
}

TEST_CASE("the two-site Hamiltonian copies nothing but its two small operators") {
  const auto l = zeros<double, space>({64, 5, 64});
  const auto state = zeros<double, space>({64, 2, 2, 64});
  const auto w = zeros<double, space>({5, 5, 2, 2});
  dense_network net("L: a,w,b\nS: b,s,t,d\nW1: w,x,u,s\nW2: x,y,v,t\nR: c,y,d\nTOUT: a,u,v,c");
  net.bind("L", l).bind("S", state).bind("W1", w).bind("W2", w).bind("R", l);
  CHECK(net.plan().order == "((((L,S),W1),W2),R)");
  CHECK(net.plan().steps == 4 + 2);
}

TEST_CASE("costs beyond any integer type do not overflow") {
  array_of<double, 1> one{1};
  dense_network ring("A: a, i, b\nB: b, j, c\nC: c, k, a\nTOUT: i, j, k");
  for (const std::string& name : ring.names()) ring.bind(name, hollow(one, {40, 40, 40}));
  CHECK(ring.plan().flops == 2 * 2 * 102'400'000.0);
  for (const std::string& name : ring.names()) ring.bind(name, hollow(one, {1 << 15, 2, 1 << 15}));
  CHECK(ring.plan().flops > 0x1p48);
  for (const std::string& name : ring.names()) {
    ring.bind(name, hollow(one, {1 << 20, 1 << 20, 1 << 20}));
  }
  CHECK_THROWS_WITH_AS(
      (void)ring.plan(),
      "network: the order makes a tensor of 4 axes, which is larger than any array", shape_error);
}

TEST_CASE("a mistake in binding names the tensor and the label, and can be mended") {
  const auto a = seeded<double>({2, 3}, 1);
  dense_network net(chain);
  CHECK_THROWS_WITH_AS(net.bind("D", a), "network: no tensor is named 'D'", value_error);
  net.bind("A", a).bind("C", a);
  CHECK_THROWS_WITH_AS((void)net.launch(), "network: B (j, k) is not bound", value_error);
  CHECK_THROWS_WITH_AS((void)net.bind("B", a).launch(),
                       "network: the label 'j' has extent 3 in A and 2 in B", shape_error);
  CHECK_THROWS_WITH_AS((void)net.bind("B", a(0, _)).launch(),
                       "network: B has shape (3,), but 2 labels", shape_error);
  CHECK_THROWS_AS(net.set_order("A,B"), value_error);
  CHECK(net.bind("B", transpose(a)).launch().shape() == shape_t<2>{2, 3});
}

TEST_CASE("tensors on two GPUs are named with a label that they share") {
  const auto described = detail::net::parse_net(chain);
  detail::net::tensor_checks checks("network", described, detail::net::unit_axes::must_match);
  checks.show(0, {2, 2}, 1);
  checks.show(1, {2, 2}, 1);
  CHECK_THROWS_WITH_AS(
      checks.show(2, {2, 2}, 0),
      "network: B and C, which share the label 'k', are on different GPUs, 1 and 0", device_error);
}

TEST_CASE("a .net file is read, and a mistake in it names the file") {
  const scratch directory;
  const auto path = directory / "trace.net";
  CHECK_THROWS_AS(dense_network::load(path), io_error);
  std::ofstream(path) << "\xEF\xBB\xBF# a trace\r\nM: -1; -1\r\nTOUT: ;\r\n";
  CHECK(item(dense_network::load(path).bind("M", array_of<double, 2>{{1, 2}, {3, 4}}).launch()) ==
        5);
  std::ofstream(path) << "M: a\n\nM a\n";
  CHECK_THROWS_WITH_AS(dense_network::load(path), doctest::Contains("line 3"), value_error);
  CHECK_THROWS_WITH(dense_network::load(path), doctest::Contains(path.c_str()));
}

#ifdef __CUDACC__
TEST_CASE("a launch can be captured and replayed") {
  const auto turn = array_of<double, 2>{{0, 1}, {-1, 0}};
  array_of<double> x = array_of<double, 2>{{1, 2}, {3, 4}};
  dense_network net(chain);
  net.bind("A", turn).bind("B", x).bind("C", array_of<double, 2>{{2, 0}, {0, 2}});
  const auto step = capture([&] { x = net.launch(); });
  step.launch();
  step.launch();
  CHECK(values(x) == list<double>{-4, -8, -12, -16});
}
#endif

}  // namespace
}  // namespace network_test
