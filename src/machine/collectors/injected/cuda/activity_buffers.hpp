#pragma once

// The buffers that CUPTI fills with records. Before CUDA 12.9 it may crash if it is refused one
// (pytorch/kineto#1534), so it never is: the collector stops recording while too many are out.

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <vector>

namespace headroom::spool {

class ActivityBuffers {
 public:
  static constexpr std::size_t size = std::size_t{1} << 20;

  std::uint8_t* lend() {
    const std::lock_guard<std::mutex> lock(mutex_);
    ++lent_;
    if (spare_.empty()) return static_cast<std::uint8_t*>(std::malloc(size));
    std::uint8_t* buffer = spare_.back();
    spare_.pop_back();
    return buffer;
  }

  void take_back(std::uint8_t* buffer) {
    const std::lock_guard<std::mutex> lock(mutex_);
    --lent_;
    spare_.push_back(buffer);
  }

  bool too_many_are_out() const { return lent_ >= most_lent; }

 private:
  static constexpr int most_lent = 256;

  std::mutex mutex_;
  std::vector<std::uint8_t*> spare_;
  std::atomic<int> lent_{0};
};

}  // namespace headroom::spool
