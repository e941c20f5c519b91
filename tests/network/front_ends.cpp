// What .net text, einsum, tensordot and ncon describe, and what they refuse.
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include <doctest/doctest.h>

#include <weft/tensor/network/net_text.hpp>
#include <weft/tensor/network/numbered.hpp>
#include <weft/tensor/network/order_text.hpp>
#include <weft/tensor/network/subscripts.hpp>

namespace front_ends_test {
namespace {

using namespace weft::detail::net;
using std::size_t;
using std::string;
using strings = std::vector<string>;

/// Such as "a,b|b,c->a,c", followed by the order if there is one.
string spelled(const description& net) {
  string text;
  const auto append = [&](const label_list& labels) {
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      text.append(axis > 0 ? "," : "").append(net.labels.at(labels[axis]));
    }
  };
  for (size_t tensor = 0; tensor < net.tensors.size(); ++tensor) {
    text += tensor > 0 ? "|" : "";
    append(net.tensors[tensor]);
  }
  text += "->";
  append(net.output);
  if (net.order) text.append(" ").append(format_order(*net.order, net.names));
  return text;
}

/// The spelling of what `describe` returns, or its error after the kind of error.
template <class... Parameters>
string outcome(description (*describe)(Parameters...), std::type_identity_t<Parameters>... given) {
  try {
    return spelled(describe(given...));
  } catch (const weft::value_error& error) {
    return string("value: ") + error.what();
  } catch (const weft::shape_error& error) {
    return string("shape: ") + error.what();
  } catch (const weft::index_error& error) {
    return string("index: ") + error.what();
  }
}

using axes = std::vector<std::int64_t>;

string read(const string& text) { return outcome(parse_net, text); }

string einsum(const string& subscripts, const std::vector<int>& ranks) {
  return outcome(describe_einsum, subscripts, ranks);
}

string tensordot(int rank_a, int rank_b, const axes& a, const axes& b) {
  return outcome<int, int, const axes&, const axes&>(&describe_tensordot, rank_a, rank_b, a, b);
}

string tensordot(int rank_a, int rank_b, std::int64_t count) {
  return outcome<int, int, std::int64_t>(&describe_tensordot, rank_a, rank_b, count);
}

string ncon(const std::vector<std::vector<int>>& labels, const std::vector<int>& sequence = {}) {
  std::vector<int> ranks(labels.size());
  for (size_t i = 0; i < labels.size(); ++i) ranks[i] = static_cast<int>(labels[i].size());
  return outcome(describe_ncon, labels, ranks, sequence);
}

/// `before`, a number and `after`, for each number below `count`.
string numbered(const string& before, size_t count, const string& after) {
  string text;
  for (size_t i = 0; i < count; ++i) text.append(before).append(std::to_string(i)).append(after);
  return text;
}

void check_refused(const string& text, int line, const string& message) {
  CHECK(read(text) == "value: network: line " + std::to_string(line) + ": " + message);
}

TEST_CASE("a .net text gives names, labels, rows and an order") {
  const description net =
      parse_net("L: -1; t0-c0\nM': t0-c0, α; 2\nR: 2;\nTOUT: α; -1\nORDER: M',R,L");
  CHECK(net.names == strings{"L", "M'", "R"});
  CHECK(net.labels == strings{"-1", "t0-c0", "α", "2"});
  CHECK(net.output_rows == 1);
  CHECK(spelled(net) == "-1,t0-c0|t0-c0,α,2|2->α,-1 ((M',R),L)");
}

TEST_CASE("comments, blank lines, spacing, CRLF and a byte-order mark change nothing") {
  CHECK(read("\xEF\xBB\xBF# a: b\r\n\r\n \tA\t:a ,b # \x01\xFF;;\r\n  \nB :;b,c#\r\nTOUT : a ; "
             "c\r\n") == "a,b|b,c->a,c");
}

TEST_CASE("a line ends in LF, CR LF or CR, which also ends a comment") {
  CHECK(read("# two\rA: a,b\rB: b,c # last\r\rTOUT: a;c\r") == "a,b|b,c->a,c");
  CHECK(read("\xEF\xBB\xBF"
             "A: a,b\rB: b,c\r\nTOUT: a;c\nORDER: B,A") == "a,b|b,c->a,c (B,A)");
  check_refused("A:\r\rB:\r\n\n\rC", 6, "there is no ':' in 'C'");
  CHECK(read(string("\xFF\xFE"
                    "A\0:\0",
                    6)) == "value: network: the text is in UTF-16 or UTF-32; save it as UTF-8");
}

TEST_CASE("TOUT and ORDER may stand before the tensors") {
  CHECK(read("ORDER: B,A\nTOUT: a\nA: a,b\nB: b") == "a,b|b->a (B,A)");
}

TEST_CASE("a scalar's TOUT may be empty or missing, and an empty ORDER is none") {
  for (const char* ending : {"TOUT:", "TOUT: ;", "", "TOUT:\nORDER:", "ORDER: # later"}) {
    CHECK(read(string("A: ;a,b\nB: b,a;\n") + ending) == "a,b|b,a->");
  }
}

TEST_CASE("a tensor may be alone, have a trace, or have no labels") {
  CHECK(read("A: a,b,a\nTOUT: b\nORDER: A") == "a,b,a->b A");
  CHECK(read("A:\nB: ;") == "|->");
}

TEST_CASE("the rows of TOUT end at its semicolon, or else halfway") {
  const auto rows = [](const char* output) {
    return parse_net(string("A: a,b,c\nTOUT: ") + output).output_rows;
  };
  CHECK(rows(";a,b,c") == 0);
  CHECK(rows("a,b;c") == 2);
  CHECK(rows("a,b,c;") == 3);
  CHECK(rows("a,b,c") == 1);
}

TEST_CASE("a malformed line is refused with its number") {
  check_refused("# one\r\n\r\nA a,b", 3, "there is no ':' in 'A a,b'");
  check_refused(" : a", 1, "a name is missing");
  check_refused("A B: a", 1, "the name 'A B' is more than one word");
  check_refused("A(1): a", 1, "the name 'A(1)' has a '('");
  check_refused("A,B: a", 1, "the name 'A,B' has a ','");
  check_refused("A: a b", 1, "the label 'a b' is more than one word");
  check_refused("A: a:b", 1, "the label 'a:b' has a ':'");
  check_refused("A: a;b;c", 1, "there is more than one ';'");
  for (const char* text : {"A: a,,b", "A: a,", "A: ,a", "A: a,;b", "TOUT: a;,"}) {
    check_refused(text, 1, "a label is missing");
  }
  check_refused("A: a\nA: a", 2, "'A' is already on line 1");
  check_refused("A:\nTOUT:\nTOUT:", 3, "'TOUT' is already on line 2");
  check_refused("ORDER:\nA:\nORDER: A", 3, "'ORDER' is already on line 1");
  CHECK(read("") == "value: network: the text has no tensors");
  CHECK(read("# nothing\nTOUT:") == "value: network: the text has no tensors");
}

TEST_CASE("a label must be summed or in TOUT, and not both") {
  check_refused("A: x\nB: x\nC: x", 3, "the label 'x' is in three places");
  check_refused("A: x\nB: x,y\nTOUT:", 2, "the label 'y' is free, but not in TOUT");
  check_refused("A: x\nB: x,y", 2, "the label 'y' is free, but there is no TOUT line");
  check_refused("TOUT: x\nA: x\nB: x", 1, "the label 'x' is summed, so it cannot be in TOUT");
  check_refused("A: x\nTOUT: x;x", 2, "the label 'x' is in TOUT twice");
  check_refused("A: x\nTOUT: x,y", 2, "the label 'y' is in no tensor");
}

TEST_CASE("a message shows no control bytes, no broken UTF-8 and no long text") {
  check_refused("A: a\x1B[0m", 1, R"(the label 'a\x1b[0m' is not printable UTF-8)");
  check_refused(string("A\0: a", 5), 1, R"(the name 'A\x00' is not printable UTF-8)");
  check_refused("A: \xC2\x9B", 1, R"(the label '\xc2\x9b' is not printable UTF-8)");
  check_refused("A: é\xE2\x82", 1, R"(the label 'é\xe2\x82' is not printable UTF-8)");
  check_refused("A: \xED\xA0\x80", 1, R"(the label '\xed\xa0\x80' is not printable UTF-8)");
  check_refused(string(5000, 'x'), 1, "there is no ':' in '" + string(64, 'x') + "...'");
}

TEST_CASE("a text may reach each limit, but not pass it") {
  string text = "A:\n#";
  text.resize(most_text_bytes, 'x');
  CHECK(read(text) == "->");
  CHECK(read(text + 'x') == "value: network: the text has 1048577 bytes, and the limit is 1048576");

  text = numbered("T", most_tensors, ":\n");
  CHECK(parse_net(text).tensors.size() == most_tensors);
  check_refused(text + "U:", 1025, "there are more than 1024 tensors");

  text = string(most_word_bytes, 'w');
  CHECK(read(text + ":") == "->");
  check_refused(text + "w:", 1, "the name '" + string(64, 'w') + "...' is longer than 256 bytes");

  text = numbered("", weft::max_rank - 1, ",") + "x";
  CHECK(parse_net("A:" + text + "\nTOUT:" + text).output.size() == 32);
  check_refused("A:" + text + ";y", 1, "there are more than 32 labels");
  check_refused("A:" + text + "\nB: y\nTOUT:" + text + ",y", 3, "there are more than 32 labels");

  text = string(most_nesting, '(') + "A" + string(most_nesting, ')');
  CHECK(read("A:\nORDER:" + text) == "-> A");
  check_refused("A:\nORDER:(" + text + ")", 2, "the order is nested more than 1024 deep");
  check_refused("A:\nORDER:" + string(most_text_bytes / 2, '('), 2,
                "the order is nested more than 1024 deep");
}

TEST_CASE("commas in an order group from the left, inside parentheses too") {
  const strings names{"A", "B", "C", "D"};
  const auto again = [&](const char* text) {
    return format_order(parse_order("set_order", text, names), names);
  };
  CHECK(parse_order("set_order", "(A,B),(D,C)", names) == pair_order{{0, 1}, {3, 2}, {4, 5}});
  CHECK(again("B,C,A,D") == "(((B,C),A),D)");
  CHECK(again(" D , ( B,C,\tA ) ") == "(D,((B,C),A))");
  CHECK(again("(((A),B),((C,D)))") == "((A,B),(C,D))");
  CHECK(parse_order("set_order", "operand 1, operand 0", {"operand 0", "operand 1"}) ==
        pair_order{{1, 0}});
}

TEST_CASE("a malformed order is refused with its line, or its operation") {
  const auto check_order = [](const char* order, const char* message) {
    check_refused(string("A:\nORDER: ") + order + "\nB:", 2, string("the order ") + message);
  };
  check_order("A", "leaves out 'B'");
  check_order("A,B,A", "names 'A' twice");
  check_order("A,C", "names 'C', which is not a tensor");
  check_order("A B", "names 'A B', which is not a tensor");
  check_order("(A,B", "has a '(' without a ')'");
  check_order("A,B)", "has a ')' without a '('");
  check_order("A,B,", "ends in a comma");
  check_order("A,,B", "lacks a tensor before ','");
  check_order("A,B,()", "lacks a tensor before ')'");
  check_order("(A)(B)", "lacks a comma before '('");
  check_order("(A)B", "lacks a comma before 'B'");
  CHECK_THROWS_WITH_AS(parse_order("set_order", " ", {"A"}), "set_order: the order leaves out 'A'",
                       weft::value_error);
  CHECK_THROWS_WITH_AS(parse_order("set_order", string(most_text_bytes + 1, ' '), {"A"}),
                       "set_order: the text has 1048577 bytes, and the limit is 1048576",
                       weft::value_error);
}

TEST_CASE("a printed order parses back, however deep it is") {
  const strings names = parse_net(numbered("T", most_tensors, ":\n")).names;
  std::mt19937 random(1);
  for (const bool deepest : {true, false}) {
    std::vector<size_t> nodes(most_tensors);
    for (size_t node = 0; node < most_tensors; ++node) nodes[node] = node;
    pair_order order;
    while (nodes.size() > 1) {
      const size_t right = nodes.back();
      nodes.pop_back();
      size_t& left = deepest ? nodes.back() : nodes[random() % nodes.size()];
      order.push_back({left, right});
      left = most_tensors + order.size() - 1;
    }
    const string text = format_order(order, names);
    const pair_order parsed = parse_order("set_order", text, names);
    CHECK(format_order(parsed, names) == text);
    if (deepest) CHECK(parsed == order);
  }
}

TEST_CASE("einsum reads an explicit output, repeated labels, spaces and scalars") {
  CHECK(describe_einsum("i,i", {1, 1}).names == strings{"operand 0", "operand 1"});
  CHECK(einsum(" b i j, bjk -> k b i ", {3, 3}) == "b,i,j|b,j,k->k,b,i");
  CHECK(einsum("ii->i", {2}) == "i,i->i");
  CHECK(einsum("ij->", {2}) == "i,j->");
  CHECK(einsum("", {0}) == "->");
  CHECK(einsum(",i,", {0, 1, 0}) == "|i|->i");
}

TEST_CASE("einsum's implicit output has the single letters in ASCII order") {
  CHECK(einsum("zjA,jaZ", {3, 3}) == "z,j,A|j,a,Z->A,Z,a,z");
  CHECK(einsum("iij", {3}) == "i,i,j->j");
  CHECK(einsum("i,i,i", {1, 1, 1}) == "i|i|i->");
}

TEST_CASE("einsum aligns ellipses from the right, and an implicit output has them first") {
  CHECK(einsum("i...j,j...", {3, 3}) == "i,...1,j|j,...0,...1->...0,...1,i");
  CHECK(einsum("...i,i...->i...", {3, 1}) == "...0,...1,i|i->i,...0,...1");
  CHECK(einsum("...i->i", {1}) == "i->i");
  CHECK(einsum("i->...i", {1}) == "i->i");
}

TEST_CASE("einsum refuses what NumPy's grammar refuses") {
  const auto check = [](const string& subscripts, int rank, const char* message) {
    CHECK(einsum(subscripts, {rank}) == "value: einsum: in '" + subscripts + "', " + message);
  };
  check("i1", 2, "'1' is not a letter");
  check("i_", 2, "'_' is not a letter");
  check("i- >i", 1, "'-' is not a letter");
  check("i->i->i", 1, "'-' is not a letter");
  check("ij->i,j", 2, "',' is not a letter");
  check("i..", 2, "a '.' is not part of a '...'");
  check(". ..", 2, "a '.' is not part of a '...'");
  check("...->....", 2, "a '.' is not part of a '...'");
  check("...i...", 2, "'...i...' has more than one '...'");
  check("i->j", 1, "the output's 'j' is in no operand");
  check("i->ii", 1, "the output has 'i' twice");
  check("...i->i", 2, "the output needs a '...' for the axes that the operands' '...' stands for");
  CHECK(einsum("i\t", {1}) == R"(value: einsum: in 'i\x09', '\x09' is not a letter)");
  CHECK(einsum("i,j", {1}) == "value: einsum: 'i,j' is for 2 operands, not 1");
  CHECK(einsum("i", {1, 1}) == "value: einsum: 'i' is for 1 operand, not 2");
  CHECK(einsum("", {}) == "value: einsum: there are 0 operands, not 1 to 1024");
  CHECK(einsum(string(most_tensors, ','), std::vector<int>(most_tensors + 1)) ==
        "value: einsum: there are 1025 operands, not 1 to 1024");
}

TEST_CASE("einsum refuses ranks that do not fit") {
  CHECK(einsum("i,jk", {1, 3}) ==
        "shape: einsum: operand 1 has rank 3, but its subscripts 'jk' are for rank 2");
  CHECK(einsum("i...j", {1}) ==
        "shape: einsum: operand 0 has rank 1, but its subscripts 'i...j' are for rank 2 or more");
  CHECK(describe_einsum("...,i", {31, 1}).output.size() == 32);
  CHECK(einsum("...,i", {32, 1}) ==
        "shape: einsum: the result would have rank 33, and the limit is 32");
}

TEST_CASE("tensordot pairs the given axes and keeps the others in order") {
  const description net = describe_tensordot(3, 3, {-1, 0}, {0, -1});
  CHECK(net.tensors == std::vector<label_list>{{1, 2, 0}, {0, 3, 1}});
  CHECK(net.output == label_list{2, 3});
  CHECK(net.labels == strings{"axis 2 with axis 0", "axis 0 with axis 2", "axis 1 of operand 0",
                              "axis 1 of operand 1"});
  CHECK(tensordot(3, 4, 2) == tensordot(3, 4, {1, 2}, {0, 1}));
  CHECK(describe_tensordot(1, 2, 0).output == label_list{0, 1, 2});
  CHECK(tensordot(0, 0, 0) == "|->");
}

TEST_CASE("tensordot refuses axes that are out of range, repeated or unpaired") {
  CHECK(tensordot(2, 3, {2}, {0}) ==
        "index: tensordot: axis 2 is out of range for operand 0, of rank 2");
  CHECK(tensordot(2, 3, {0}, {-4}) ==
        "index: tensordot: axis -4 is out of range for operand 1, of rank 3");
  CHECK(tensordot(2, 3, {0, 1}, {2, -1}) == "value: tensordot: axis 2 of operand 1 is given twice");
  CHECK(tensordot(2, 3, {0, 1}, {0}) == "value: tensordot: the lists of axes have lengths 2 and 1");
  CHECK(tensordot(2, 3, -1) == "value: tensordot: the number of axes, -1, is negative");
  CHECK(tensordot(2, 3, 3) ==
        "index: tensordot: the number of axes, 3, is out of range for ranks 2 and 3");
  CHECK(tensordot(18, 17, 1) ==
        "shape: tensordot: the result would have rank 33, and the limit is 32");
}

TEST_CASE("ncon's output runs down from -1, across gaps") {
  CHECK(ncon({{-7, 1, -1}, {1, 2, 2, -3}}) == "-7,1,-1|1,2,2,-3->-1,-3,-7");
  CHECK(ncon({{std::numeric_limits<int>::min(), -1}}) == "-2147483648,-1->-1,-2147483648");
}

TEST_CASE("ncon's sequence skips labels inside a node, and ends with outer products") {
  CHECK(ncon({{1}, {1, 2}, {2}}, {2, 1}) == "1|1,2|2-> (operand 0,(operand 1,operand 2))");
  CHECK(ncon({{-1}, {1, 2, 3, 3}, {}, {2, 1}}, {3, 2, 1}) ==
        "-1|1,2,3,3||2,1->-1 ((operand 0,(operand 1,operand 3)),operand 2)");
  CHECK(ncon({{1, 1}}, {1}) == "1,1-> operand 0");
}

TEST_CASE("ncon refuses labels and sequences that break its convention") {
  CHECK(ncon({{1}, {-1}}) == "value: ncon: the label 1 must be in two places, not 1");
  CHECK(ncon({{1, 1}, {1}}) == "value: ncon: the label 1 must be in two places, not 3");
  CHECK(ncon({{-1}, {-1}}) == "value: ncon: the label -1 must be in one place, not 2");
  CHECK(ncon({{}, {0}}) ==
        "value: ncon: operand 1 has the label 0, which is neither summed nor free");
  CHECK(ncon({}) == "value: ncon: there are 0 operands, not 1 to 1024");
  CHECK(outcome(describe_ncon, {{-1}}, {1, 1}, {}) ==
        "value: ncon: the number of label lists, 1, is not that of the operands, 2");
  CHECK(outcome(describe_ncon, {{-1}}, {2}, {}) ==
        "shape: ncon: operand 0 has rank 2, but its labels are for rank 1");
  std::vector<std::vector<int>> vectors;
  for (int label = -1; label >= -33; --label) vectors.push_back({label});
  CHECK(ncon(vectors) == "shape: ncon: the result would have rank 33, and the limit is 32");

  const std::vector<std::vector<int>> labels{{1, 2}, {2, 1, -1}};
  CHECK(ncon(labels, {1}) == "value: ncon: the sequence leaves out 2");
  CHECK(ncon(labels, {1, 2, 1}) == "value: ncon: the sequence has 1 twice");
  CHECK(ncon(labels, {1, 3}) == "value: ncon: the sequence has 3, which is not a summed label");
  CHECK(ncon(labels, {-1}) == "value: ncon: the sequence has -1, which is not a summed label");
}

}  // namespace
}  // namespace front_ends_test
