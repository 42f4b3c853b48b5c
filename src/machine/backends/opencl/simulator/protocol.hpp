#pragma once

// What Headroom and its simulator program tell each other. Both come from one build and run on one machine,
// so numbers travel as they lie in memory.

#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "machine/backends/user_kernel.hpp"

namespace headroom::simulator {

/// Appends the fields that it is called with.
struct Writer {
  std::string bytes;

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

 private:
  void put(const std::string& text) {
    put(std::uint64_t{text.size()});
    bytes += text;
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(std::uint64_t{items.size()});
    for (const Item& item : items) put(item);
  }
  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      Value::fields(value, *this);
    }
  }
};

/// Fills the fields that it is called with. It throws std::out_of_range where the bytes run out.
struct Reader {
  std::string_view rest;

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  void raw(void* to, std::size_t bytes) { std::memcpy(to, take(bytes).data(), bytes); }

 private:
  std::string_view take(std::size_t bytes) {
    const std::string_view taken = rest.substr(0, bytes);
    rest = rest.substr(bytes);
    return taken;
  }
  std::size_t length() {
    std::uint64_t count = 0;
    get(count);
    if (count > rest.size()) throw std::out_of_range("a length beyond the message");
    return count;
  }
  void get(std::string& text) { text = take(length()); }
  template <class Item>
  void get(std::vector<Item>& items) {
    items.resize(length());
    for (Item& item : items) get(item);
  }
  template <class Value>
  void get(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      raw(&value, sizeof value);
    } else {
      Value::fields(value, *this);
    }
  }
};

#define HEADROOM_SENT_AS(...)                           \
  template <class Self, class Visitor>                  \
  static void fields(Self& self, Visitor& each_field) { \
    each_field(__VA_ARGS__);                            \
  }

// `compile`

struct Source {
  std::string code;
  std::string options;
  HEADROOM_SENT_AS(self.code, self.options)
};

struct DeclaredArgument {
  std::string name;
  std::string type;  ///< With typedefs resolved: "float4*".
  Space space = Space::local;
  HEADROOM_SENT_AS(self.name, self.type, self.space)
};

struct CompiledKernel {
  std::string name;
  std::vector<DeclaredArgument> arguments;
  int item_axes = 0;
  int group_axes = 0;
  bool uses_range_size = false;
  HEADROOM_SENT_AS(self.name, self.arguments, self.item_axes, self.group_axes, self.uses_range_size)
};

struct Compiled {
  std::string bitcode;
  std::vector<CompiledKernel> kernels;
  HEADROOM_SENT_AS(self.bitcode, self.kernels)
};

// `count`

struct GivenArgument {
  std::string data;  ///< A value, or what repeats through a buffer.
  std::uint64_t local_bytes = 0;
  HEADROOM_SENT_AS(self.data, self.local_bytes)
};

struct Run {
  std::string bitcode;
  std::string kernel;
  std::vector<GivenArgument> arguments;
  Dimensions groups{};
  Dimensions group{};
  Dimensions offset{};
  std::vector<std::uint64_t> sample;  ///< The numbers of the only groups to run; empty for all.
  std::uint64_t most_instructions = 0;
  HEADROOM_SENT_AS(self.bitcode, self.kernel, self.arguments, self.groups, self.group, self.offset,
                   self.sample, self.most_instructions)
};

/// What one line's instructions did. Arithmetic is by the width of its type: 16, 32 and 64 bits.
struct LineSums {
  double warp_instructions = 0;
  double item_instructions = 0;
  std::array<double, 3> flops{};
  double special = 0;
  double special_fp64 = 0;
  double branches = 0;
  double divergent_branches = 0;
  double barriers = 0;
};

struct Line {
  std::string file;  ///< Empty for the source itself.
  int number = 0;
  LineSums sums;
  HEADROOM_SENT_AS(self.file, self.number, self.sums)
};

/// One warp's access. In `Counted::requests` a `Place` follows it for each bit of its mask.
struct RequestHead {
  std::uint64_t group;
  std::uint32_t mask;
  std::uint32_t line;
  std::uint32_t bytes;
  Space space;
  AccessKind kind;
};

struct Place {
  std::int64_t offset : 48;
  std::int64_t argument : 16;  ///< -1 for a variable of the program's own.
};

/// All but `ending` and `instructions` cover only the groups that were completed.
struct Counted {
  CountEnd ending = CountEnd::finished;
  std::uint64_t instructions = 0;
  std::uint64_t groups = 0;
  std::vector<Line> lines;
  std::string requests;
  HEADROOM_SENT_AS(self.ending, self.instructions, self.groups, self.lines, self.requests)
};

#undef HEADROOM_SENT_AS

}  // namespace headroom::simulator
