#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/model/answer.hpp"

namespace headroom {

/// The options of `headroom kernel` that say how to run it, as typed. An empty one was not given.
struct KernelOptions {
  std::string n;
  std::vector<std::string> arguments;  ///< "reps=n/items"; for a pointer, its buffer's elements.
  std::vector<std::string> fills;      ///< "index=shuffled".
  std::string grid;
  std::string block;
  std::string items;
  std::string shared;
  std::string bytes;
  std::string flops;
  std::string dtype;
  bool no_search = false;
};

/// A user's kernel can crash or hang its process. These let another process tell what happened.
struct KernelWatch {
  /// Called before each piece of work. `users_code` says that the kernel runs in it.
  std::function<void(const std::string& step, bool users_code)> on_step = [](const std::string&, bool) {};
  /// The kernels that will be judged, and then the place among them of each as its turn comes.
  std::function<void(const std::vector<std::string>& names)> on_kernels =
      [](const std::vector<std::string>&) {};
  std::function<void(std::size_t place)> on_kernel = [](std::size_t) {};
  /// The present kernel's answer, which stands unless another follows.
  std::function<void(const Answer&)> on_answer = [](const Answer&) {};
  /// Why one of several kernels was left out.
  std::function<void(const std::string& error)> on_refusal = [](const std::string&) {};
};

}  // namespace headroom
