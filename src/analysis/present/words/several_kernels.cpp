// The kernels of one file in one answer.

#include <algorithm>
#include <functional>

#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

/// Takes out of the kernels' lists what several of them hold, if every kernel that was timed does.
template <class Item, class Same>
std::vector<Item> take_common(std::vector<KernelSummary>& kernels, std::vector<Item> KernelSummary::*list,
                              Same same) {
  const auto timed = [](const KernelSummary& kernel) { return !kernel.sweep.empty(); };
  std::vector<Item> common;
  if (std::count_if(kernels.begin(), kernels.end(), timed) < 2) return common;
  const std::vector<Item> candidates = (*std::find_if(kernels.begin(), kernels.end(), timed)).*list;
  for (const Item& item : candidates) {
    const auto is_it = [&](const Item& other) { return same(item, other); };
    const auto lacks = [&](const KernelSummary& kernel) {
      return timed(kernel) && std::none_of((kernel.*list).begin(), (kernel.*list).end(), is_it);
    };
    if (std::any_of(kernels.begin(), kernels.end(), lacks)) continue;
    common.push_back(item);
    for (KernelSummary& kernel : kernels) {
      std::vector<Item>& own = kernel.*list;
      own.erase(std::remove_if(own.begin(), own.end(), is_it), own.end());
    }
  }
  return common;
}

}  // namespace

Answer side_by_side(std::vector<Answer> answers) {
  if (answers.size() == 1) return std::move(answers.front());
  Answer all;
  for (Answer& one : answers) {
    if (all.devices.empty() || (all.devices.front().results.empty() && !one.devices.empty()))
      all.devices = std::move(one.devices);
    all.partial = all.partial || one.partial;
    all.verdicts.push_back(std::move(one.verdicts.front()));
    KernelSummary& kernel = all.kernels.emplace_back(std::move(*one.kernel));
    kernel.findings = std::move(one.findings);
    kernel.notes = std::move(one.notes);
  }
  all.notes = take_common(all.kernels, &KernelSummary::notes, std::equal_to<>());
  all.findings = take_common(all.kernels, &KernelSummary::findings, [](const Finding& a, const Finding& b) {
    return a.id == b.id && a.message == b.message;
  });
  all.summary = summarise(all);
  return all;
}

}  // namespace headroom
