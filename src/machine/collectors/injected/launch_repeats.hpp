#pragma once

// Decides from a program's launches when to learn what is behind them. A window opens when a launch comes
// round again that no window has covered, and lasts until it must hold one whole step.

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace headroom::spool {

class LaunchRepeats {
 public:
  /// Whether this is the first launch of its kernel and grid.
  bool add(std::uint64_t key) {
    ++count_;
    if (seen_.size() == most_keys) seen_.clear();
    const auto [entry, novel] = seen_.try_emplace(key);
    Seen& seen = entry->second;
    const std::uint64_t gap = count_ - seen.last;
    if (novel) {
      novel_at_ = count_;
    } else if (gap * 2 < longest_window && (open_ || gap * 2 > windows_[seen.window])) {
      period_ = std::max(period_, gap);
    }
    seen.last = count_;
    if (open_) seen.window = windows_.size();
    return novel;
  }

  bool wants_window() const { return !open_ && period_ > 0 && windows_.size() <= most_windows; }
  void open() {
    open_ = true;
    opened_at_ = count_;
  }
  /// Set-up and a model's layers repeat too, so each window is twice as long as the last at the least.
  bool window_is_full() const {
    const std::uint64_t length = count_ - opened_at_;
    const bool holds_a_step = length > 2 * period_ && count_ - novel_at_ > period_;
    return open_ && (length >= longest_window || (holds_a_step && length >= 8U << windows_.size()));
  }
  void close() {
    windows_.push_back(count_ - opened_at_);
    open_ = false;
    period_ = 0;
  }

  /// Nothing new has come for so long that launches need not be watched.
  bool is_settled() const { return !open_ && count_ - novel_at_ > longest_window; }
  void unsettle() { novel_at_ = count_; }

 private:
  static constexpr std::uint64_t longest_window = 20'000;
  static constexpr std::size_t most_windows = 10;
  static constexpr std::size_t most_keys = 65536;

  struct Seen {
    std::uint64_t last = 0;
    std::size_t window = 0;  ///< The latest that held it.
  };
  std::unordered_map<std::uint64_t, Seen> seen_;
  std::vector<std::uint64_t> windows_ = {0};  ///< Their launches. The first stands for none.
  std::uint64_t count_ = 0;
  std::uint64_t novel_at_ = 0;
  std::uint64_t opened_at_ = 0;
  std::uint64_t period_ = 0;  ///< The longest gap between like launches that is still to be covered.
  bool open_ = false;
};

}  // namespace headroom::spool
