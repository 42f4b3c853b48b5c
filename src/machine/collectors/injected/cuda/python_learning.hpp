#pragma once

// Runs learner.py in the traced program's own interpreter. Python's C interface is found at run time, and
// only its stable part is used, so the program's environment and its `sitecustomize` are left alone.

#include <atomic>
#include <functional>

#include "machine/collectors/injected/spool_writer.hpp"

namespace headroom::spool {

/// Whether PyTorch's profiler is running on our behalf.
bool is_learning();

/// There is one in a process.
class PythonLearning {
 public:
  /// `on_change` is told when a window opens or closes, which the program can cause too.
  PythonLearning(Writer& writer, std::function<void(bool open)> on_change);

  /// False if this is no Python program, or learning has failed.
  bool is_possible() const { return possible_; }
  /// From any thread. The main thread obeys soon, or not at all if the moment is bad; then ask again.
  void ask_for(bool open);

 private:
  struct Interpreter;
  enum class Learning { starting, started, stopping, stopped };

  static int in_main_thread(void* self);
  static void* told(void* unused, void* stage);
  bool toggle();
  void* make_learner();
  void reach(Learning stage);

  Writer& writer_;
  std::function<void(bool)> on_change_;
  std::atomic<bool> possible_{false};
  std::atomic<bool> pending_{false};
  std::atomic<bool> wanted_{false};
  void* learner_ = nullptr;
  std::string files_;  ///< How the names of this window's files start.
  int windows_ = 0;
  Nanos opened_ = 0;
  Nanos pausing_ = 0;
};

}  // namespace headroom::spool
