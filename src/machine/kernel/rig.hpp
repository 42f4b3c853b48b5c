#pragma once

#include "machine/kernel/plan.hpp"

namespace headroom {

/// A compiled kernel, and where it runs.
struct Stage {
  Device& device;
  Queue& queue;
  UserKernel& kernel;
  const KernelWatch& watch;
};

/// The kernel's buffers, each between two guard zones that hold the same kind of data.
class Rig {
 public:
  /// The zones are long, so that a modest overrun does not crash. Only their near ends are checked.
  static constexpr std::size_t guard_bytes = std::size_t{1} << 20U;
  static constexpr std::size_t checked_bytes = std::size_t{64} << 10U;

  /// `elements` gives each buffer's capacity, by its slot.
  Rig(const Stage& stage, const Plan& plan, const std::vector<double>& elements);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  /// The slots that are buffers.
  const std::vector<std::size_t>& buffers() const { return buffers_; }
  const ValueType& type(std::size_t slot) const { return plan_.slots[slot].parameter.element; }
  /// The first `elements` of a buffer, with as much of the zones around them as is checked.
  Lanes with_guards(std::size_t slot, double elements) const;

  /// Sets the range of the indices that sequences and shuffles hold.
  void set_size(const ProblemSize& size) { elements_ = static_cast<std::int64_t>(size.elements()); }
  Image initial(std::size_t slot, Lanes lanes, bool altered = false) const;
  /// The data that repeat through a buffer.
  Image pattern(std::size_t slot) const;
  void fill(std::size_t slot, Lanes lanes, bool altered = false);
  Image read(std::size_t slot, Lanes lanes);

  /// Names what is being done, for the message if the kernel crashes or hangs in it.
  void begin(const std::string& step);
  /// Restarts the time limit.
  void still_alive() const { stage_.watch.on_step(step_, true); }
  std::vector<Argument> arguments(const Launch& launch) const;
  Work bind(const Launch& launch);
  /// Launches it once, and waits.
  void run(const Work& bound);

 private:
  struct Array {
    Contents contents;
    std::unique_ptr<Buffer> memory;
  };

  Span place(std::size_t slot, std::int64_t lane) const;

  Stage stage_;
  const Plan& plan_;
  std::vector<std::size_t> buffers_;
  std::map<std::size_t, Array> arrays_;
  std::int64_t elements_ = 1;
  std::string step_;
};

}  // namespace headroom
