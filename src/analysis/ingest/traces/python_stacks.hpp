#pragma once

// Finds the place in the user's code behind a moment on a thread, from the Python frames in a trace.

#include <map>
#include <string_view>
#include <unordered_map>

#include "analysis/model/timeline.hpp"

namespace headroom {

/// A name from a trace, cut to a sane length and without control characters or broken UTF-8.
std::string printable_name(std::string_view name);

class PythonStacks {
 public:
  PythonStacks() = default;
  /// For Headroom's own records, whose frames are single lines. The sources that it finds follow `known`.
  explicit PythonStacks(std::vector<TracedSource> known) : sources_(std::move(known)), by_lines_(true) {}

  /// One traced call: "model.py(88): forward", "nn.Module: Linear_3" or "<built-in function len>".
  void add_frame(Nanos start, Nanos end, std::uint32_t thread, std::string_view name);
  /// The source, or `no_index`, for an operator's own stack: frames from the innermost on, between
  /// semicolons.
  std::uint32_t source_of_stack(std::string_view stack);
  void count_from(Nanos origin);

  /// Begins a pass over the frames, in which `source_at` must be asked in order of time for each thread.
  void rewind();
  std::uint32_t source_at(std::uint32_t thread, Nanos time);

  std::vector<TracedSource> take_sources() { return std::move(sources_); }

 private:
  /// The better place for a fix comes later.
  enum class Owner { runtime, module, package, user };
  struct Place {
    Owner owner = Owner::runtime;
    TracedSource source;
  };
  struct Frame {
    Nanos start = 0;
    Nanos end = 0;
    std::uint32_t place = 0;
  };
  /// A frame that has not ended, with the best place and the innermost module among it and its callers.
  struct OpenFrame {
    Nanos end = 0;
    std::uint32_t place = no_index;
    std::uint32_t module = no_index;
  };
  struct Thread {
    std::vector<Frame> frames;
    std::size_t next = 0;
    std::vector<OpenFrame> open;
  };

  static Owner owner_of(std::string_view file);
  std::uint32_t place_named(std::string_view name);
  std::uint32_t source_of(std::uint32_t place, std::uint32_t module, bool function_start);

  std::vector<Thread> threads_;
  std::vector<Place> places_;
  std::vector<TracedSource> sources_;
  bool by_lines_ = false;
  std::string key_;
  std::unordered_map<std::string, std::uint32_t> places_by_name_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> sources_by_places_;
};

}  // namespace headroom
