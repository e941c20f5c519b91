// Arrays that are made, sliced, moved, assigned, captured and dropped at random, against a model of
// shared vectors. On a GPU every action also runs on a stream that is chosen at random.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <utility>

#include "support/support.hpp"

#ifdef __CUDACC__
#include "memory/either_runtime.hpp"
#endif

namespace random_lives {

using namespace testing;
using namespace weft;

using number = unsigned;
using line = array_of<number, 1>;
using part = view<number, 1, space>;
using sum_of_parts = decltype(std::declval<const part&>() + std::declval<const part&>());

/// The model of a buffer.
struct cells {
  list<number> values;
  bool is_lent = false;
  bool has_array = true;
  int expressions = 0;
  /// The buffers that a move copied into this one, and whether this one's copy has changed since.
  list<std::weak_ptr<cells>> copied;
  bool is_outdated = false;

  void note_write() {
    for (const auto& old : std::exchange(copied, {})) {
      if (const auto source = old.lock()) source->is_outdated = true;
    }
  }
};

/// The model of two adjacent elements.
struct pair_of {
  std::shared_ptr<cells> whole;
  std::size_t first;

  number& operator[](std::size_t i) const { return whole->values[first + i]; }
};

struct variable {
  std::unique_ptr<line> real = std::make_unique<line>();
  std::shared_ptr<cells> model;
};

struct modelled_view {
  part real;
  pair_of model;
};

struct modelled_sum {
  modelled_sum(const modelled_view& a, const modelled_view& b)
      : real(a.real + b.real), left(a.model), right(b.model) {
    ++left.whole->expressions;
    ++right.whole->expressions;
  }
  modelled_sum(const modelled_sum&) = delete;
  modelled_sum& operator=(const modelled_sum&) = delete;
  ~modelled_sum() {
    --left.whole->expressions;
    --right.whole->expressions;
  }

  sum_of_parts real;
  pair_of left;
  pair_of right;
};

/// A graph that adds one view to another.
struct modelled_graph {
  graph real;
  pair_of to;
  pair_of from;
};

void add_to(const pair_of& to, const pair_of& from) {
  const number added[] = {from[0], from[1]};
  to.whole->note_write();
  to[0] += added[0];
  to[1] += added[1];
}

class world {
 public:
  explicit world(unsigned seed) : random_(seed) {}

  void act() {
    using action = void (world::*)();
    constexpr action actions[] = {
        &world::assign_new, &world::assign_new, &world::copy,       &world::move,
        &world::exchange,   &world::drop,       &world::make_view,  &world::make_view,
        &world::write_view, &world::make_sum,   &world::read_sum,   &world::drop_sum,
        &world::make_graph, &world::replay,     &world::read_array, &world::read_view};
    (this->*actions[below(std::size(actions))])();
  }

  void check_all() {
    for (variable& each : variables_) check(each);
  }

  /// How often a view or a graph has worked, and how often it has had to throw.
  int served = 0;
  int refused = 0;

 private:
  static constexpr std::size_t slots = 4;

  std::size_t below(std::size_t count) { return random_() % count; }
  auto& any(auto& among) { return among[below(slots)]; }

  static void let_go(variable& of) {
    if (of.model != nullptr) of.model->has_array = false;
    of.model = nullptr;
  }

  static bool has_size(const variable& of, std::size_t size) {
    return of.model != nullptr && of.model->values.size() == size;
  }

  static void set(variable& of, const list<number>& values) {
    if (!has_size(of, values.size())) {
      let_go(of);
      of.model = std::make_shared<cells>();
    }
    of.model->note_write();
    of.model->values = values;
  }

  static void check(const variable& of) {
    REQUIRE(values(*of.real) == (of.model == nullptr ? list<number>{} : of.model->values));
  }

  /// Runs `real`, which must throw unless the arrays of these are there. It says whether they are.
  bool uses(const pair_of& a, const pair_of& b, const std::function<void()>& real) {
    const bool is_valid = a.whole->has_array && b.whole->has_array;
    ++(is_valid ? served : refused);
    if (is_valid) {
      real();
    } else {
      REQUIRE_THROWS_AS(real(), value_error);
    }
    return is_valid;
  }

  void assign_new() {
    variable& to = any(variables_);
    list<number> fresh(below(5) == 0 ? 4 : 3);
    std::generate(fresh.begin(), fresh.end(), [&] { return static_cast<number>(below(100)); });
    *to.real = from_values(fresh);
    set(to, fresh);
  }

  void copy() {
    variable& to = any(variables_);
    const variable& from = any(variables_);
    if (&to == &from || from.model == nullptr) return;
    *to.real = *from.real;
    set(to, list<number>(from.model->values));
  }

  void move() {
    variable& to = any(variables_);
    variable& from = any(variables_);
    if (&to == &from || from.model == nullptr) return;
    *to.real = std::move(*from.real);
    ++moves_;
    if (has_size(to, from.model->values.size()) &&
        (to.model->is_lent || to.model->expressions > 0)) {
      set(to, from.model->values);
      to.model->copied.push_back(from.model);
      let_go(from);
    } else {
      let_go(to);
      to.model = std::exchange(from.model, nullptr);
    }
  }

  void exchange() {
    variable& a = any(variables_);
    variable& b = any(variables_);
    if (below(2) == 0) {
      swap(*a.real, *b.real);
    } else {
      std::swap(*a.real, *b.real);
    }
    ++moves_;
    std::swap(a.model, b.model);
  }

  void drop() {
    variable& of = any(variables_);
    if (below(2) == 0) return;
    of.real = std::make_unique<line>();
    let_go(of);
  }

  void make_view() {
    variable& of = any(variables_);
    if (of.model == nullptr) return;
    const std::size_t first = below(of.model->values.size() - 1);
    any(views_).emplace(modelled_view{(*of.real)(slice(first, first + 2)), {of.model, first}});
    of.model->is_lent = true;
  }

  void write_view() {
    const auto& to = any(views_);
    const auto& from = any(views_);
    if (!to || !from) return;
    if (uses(to->model, from->model, [&] { to->real = to->real + from->real; })) {
      add_to(to->model, from->model);
    }
  }

  void read_view() {
    const auto& v = any(views_);
    if (!v) return;
    list<number> seen;
    if (uses(v->model, v->model, [&] { seen = values(v->real); })) {
      REQUIRE(seen == list<number>{v->model[0], v->model[1]});
    }
  }

  void read_array() { check(any(variables_)); }

  void make_sum() {
    const auto& a = any(views_);
    const auto& b = any(views_);
    if (a && b) uses(a->model, b->model, [&] { any(sums_).emplace(*a, *b); });
  }

  void read_sum() {
    const auto& e = any(sums_);
    if (!e) return;
    try {
      const list<number> seen = values(e->real);
      REQUIRE(seen == list<number>{e->left[0] + e->right[0], e->left[1] + e->right[1]});
    } catch (const value_error&) {
      REQUIRE((e->left.whole->is_outdated || e->right.whole->is_outdated));
    }
  }

  void drop_sum() { any(sums_).reset(); }

  void make_graph() {
    const auto& to = any(views_);
    const auto& from = any(views_);
    if (!to || !from || !to->model.whole->has_array || !from->model.whole->has_array) return;
    const std::size_t slot = below(slots);
    graphs_[slot] = {capture<space>([a = to->real, b = from->real] { a = a + b; }), to->model,
                     from->model};
    captured_at_[slot] = moves_;
  }

  void replay() {
    const std::size_t slot = below(slots);
    const auto& step = graphs_[slot];
    if (!step) return;
    // A GPU's graph may also refuse buffers that have passed to other variables.
    const bool may_refuse = on_device && captured_at_[slot] != moves_;
    const bool is_valid = step->to.whole->has_array && step->from.whole->has_array;
    try {
      if (uses(step->to, step->from, [&] { step->real.launch(); })) add_to(step->to, step->from);
    } catch (const value_error& refusal) {
      REQUIRE((may_refuse && is_valid));
      REQUIRE(doctest::Contains("has been swapped").checkWith(refusal.what()));
    }
  }

  std::mt19937 random_;
  variable variables_[slots];
  std::optional<modelled_view> views_[slots];
  std::optional<modelled_sum> sums_[slots];
  std::optional<modelled_graph> graphs_[slots];
  int captured_at_[slots] = {};
  int moves_ = 0;
};

TEST_CASE("arrays, views, expressions and graphs agree with a model, in any order of events") {
  constexpr unsigned seeds = 12;
  constexpr int actions = 600;
  int served = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    world arrays(seed);
#ifdef __CUDACC__
    const stream streams[] = {stream(nullptr), {}, {}, {}};
    std::mt19937 chance(seed);
#endif
    for (int action = 0; action < actions; ++action) {
      CAPTURE(action);
#ifdef __CUDACC__
      // The default stream follows all the others, which would hide a missing order.
      const stream_scope scope(streams[chance() % 16 == 0 ? 0 : 1 + chance() % 3]);
      if (chance() % 8 == 0) stall(1);
#endif
      arrays.act();
    }
    arrays.check_all();
    served += arrays.served;
    refused += arrays.refused;
  }
  CHECK(served > actions / 2);
  CHECK(refused > actions / 2);
}

}  // namespace random_lives
