#include "machine/kernel/scaling_law.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headroom {
namespace {

/// An extent that never changes, or always changes as an earlier one does, can explain nothing.
bool varies_by_itself(const std::vector<Extents>& sizes, std::size_t extent) {
  const auto in_step_with = [&](auto other) {
    return std::all_of(sizes.begin(), sizes.end(), [&](const Extents& size) {
      return std::abs(size[extent] * other(sizes[0]) / (sizes[0][extent] * other(size)) - 1) < 1e-9;
    });
  };
  if (in_step_with([](const Extents&) { return 1.0; })) return false;
  for (std::size_t earlier = 0; earlier < extent; ++earlier) {
    if (in_step_with([&](const Extents& size) { return size[earlier]; })) return false;
  }
  return true;
}

/// A term with a factor of 1, and its value at each size.
struct Candidate {
  Law::Term term;
  std::vector<double> values;
};

/// Those that grow slowest come first.
std::vector<Candidate> candidates_for(const std::vector<Extents>& sizes, int highest_degree) {
  std::vector<Law::Term> terms = {{1}};
  int free_extents = 0;
  for (std::size_t extent = 0; extent < sizes[0].size(); ++extent) {
    if (!varies_by_itself(sizes, extent)) continue;
    ++free_extents;
    for (std::size_t next = 0; next < terms.size(); ++next) {
      Law::Term higher = terms[next];
      ++higher.powers[extent];
      if (higher.degree() <= highest_degree) terms.push_back(higher);
    }
  }
  if (free_extents == 1 && varies_by_itself(sizes, 0)) {
    for (int power = 0; power <= std::min(1, highest_degree); ++power) terms.push_back({1, {power}, true});
  }
  std::stable_sort(terms.begin(), terms.end(), [](const Law::Term& one, const Law::Term& other) {
    return one.degree() < other.degree();
  });
  std::vector<Candidate> candidates;
  for (const Law::Term& term : terms) {
    Candidate& candidate = candidates.emplace_back(Candidate{term});
    for (const Extents& size : sizes) candidate.values.push_back(term.at(size));
  }
  return candidates;
}

/// By least squares of the relative errors, over all sizes but the last.
Law fitted_pair(const Candidate& first, const Candidate* second, const std::vector<double>& values) {
  double aa = 0, ab = 0, bb = 0, ay = 0, by = 0;  // NOLINT(readability-isolate-declaration): one matrix.
  const std::size_t last = values.size() - 1;
  // One term is taken from the largest of those sizes, where borders and rounding matter least.
  for (std::size_t size = second != nullptr ? 0 : last - 1; size < last; ++size) {
    const double weight = 1 / std::max(1.0, values[size]);
    const double a = first.values[size] * weight;
    const double b = second != nullptr ? second->values[size] * weight : 0;
    aa += a * a;
    ab += a * b;
    bb += b * b;
    ay += a * values[size] * weight;
    by += b * values[size] * weight;
  }
  Law law{{first.term, second != nullptr ? second->term : Law::Term{}}};
  const double determinant = aa * bb - ab * ab;
  if (second != nullptr && determinant <= 1e-12 * aa * bb) return {{}, HUGE_VAL};
  law.terms[0].factor = second != nullptr ? (ay * bb - by * ab) / determinant : ay / aa;
  law.terms[1].factor = second != nullptr ? (by * aa - ay * ab) / determinant : 0;
  for (std::size_t size = 0; size <= last; ++size) {
    const double predicted = law.terms[0].factor * first.values[size] +
                             (second != nullptr ? law.terms[1].factor * second->values[size] : 0);
    law.miss =
        std::max(law.miss, std::abs(predicted - values[size]) / std::max({1.0, values[size], predicted}));
  }
  return law;
}

/// A small term that grows faster can be fitted to any noise, and would then swamp the rest.
bool is_believable(const Law& law, const Extents& size, double value) {
  if (!law.any()) return false;
  if (law.exact() && value >= 1000) return true;
  return !law.terms[0].logarithmic && !law.terms[1].logarithmic && law.terms[0].at(size) >= 0.7 * value;
}

}  // namespace

int Law::Term::degree() const { return std::accumulate(powers.begin(), powers.end(), 0); }

double Law::Term::at(const Extents& extents) const {
  double value = logarithmic ? factor * std::log2(extents[0]) : factor;
  for (std::size_t extent = 0; extent < extents.size(); ++extent) {
    for (int power = 0; power < powers[extent]; ++power) value *= extents[extent];
  }
  return value;
}

double Law::at(const Extents& extents) const {
  const double value = std::max(0.0, terms[0].at(extents) + terms[1].at(extents));
  return std::abs(value - std::round(value)) <= 1e-10 * value + 1e-6 ? std::round(value) : value;
}

Law fit_law(const std::vector<Extents>& sizes, const std::vector<double>& values, int highest_degree) {
  if (std::equal(values.begin() + 1, values.end(), values.begin())) return Law::constant(values[0]);
  const std::vector<Candidate> candidates = candidates_for(sizes, highest_degree);
  Law single{{}, HUGE_VAL};
  for (const Candidate& each : candidates) {
    Law law = fitted_pair(each, nullptr, values);
    if (each.term.logarithmic ? !law.exact() : law.miss >= single.miss) continue;
    if (law.exact()) return law;
    law.terms[0].factor = values.back() / each.values.back();
    single = law;
  }
  Law pair{{}, HUGE_VAL};
  for (auto first = candidates.begin(); first != candidates.end() && !pair.exact(); ++first) {
    for (auto second = candidates.begin(); second != first; ++second) {
      const Law law = fitted_pair(*first, &*second, values);
      if (law.miss < pair.miss && is_believable(law, sizes.back(), values.back())) pair = law;
    }
  }
  return pair.holds() && pair.miss < single.miss / 2 ? pair : single;
}

}  // namespace headroom
