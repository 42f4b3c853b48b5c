#pragma once

// How a count follows a launch's size. A law is fitted at some sizes and must then predict a further one.

#include <array>
#include <vector>

namespace headroom {

/// What a count may depend on: the problem's three sides, one more size, and a looping kernel's threads.
using Extents = std::array<double, 5>;

/// At most two terms, each a product of whole powers of the extents.
struct Law {
  struct Term {
    double factor = 0;
    std::array<int, std::tuple_size_v<Extents>> powers{};
    bool logarithmic = false;  ///< Times log2 of the first extent.

    int degree() const;
    double at(const Extents& extents) const;
  };

  std::array<Term, 2> terms{};  ///< The one that grows faster comes first.
  double miss = 0;              ///< Its largest relative error, the further size's included.

  static Law constant(double value) { return {{Term{value}}}; }

  /// Never negative.
  double at(const Extents& extents) const;
  int degree() const { return terms[0].degree(); }
  bool any() const { return terms[0].factor > 0; }
  bool exact() const { return miss < 1e-9; }
  /// Counts that depend on the data, or on borders, are near their law but not on it.
  bool holds() const { return miss <= 0.06; }
};

/// The simplest law through `values`, of at most this degree. The last of `sizes` is the further one.
/// If none holds, the result is the nearest single term. One size alone gives a constant.
Law fit_law(const std::vector<Extents>& sizes, const std::vector<double>& values, int highest_degree = 4);

}  // namespace headroom
