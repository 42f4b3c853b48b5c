#pragma once

// What the functions share that stand in front of NVIDIA's libraries, as the collector is preloaded.

#include <type_traits>

#include "machine/collectors/injected/spool_writer.hpp"

/// Defines an exported function under a name of its own, so that it clashes with no header's declaration.
/// In its body, `hook` leads to the library's function. Each of them gives a status that is 0 for success.
#define HEADROOM_HOOK(name, parameters, ...)             \
  extern "C" int hook_##name parameters __asm__(#name);  \
  extern "C" int hook_##name parameters {                \
    const Hook hook(#name, __builtin_return_address(0)); \
    return __VA_ARGS__;                                  \
  }

namespace headroom::spool {

class Hook {
 public:
  Hook(const char* name, const void* caller) : name_(name), caller_(caller) {}

  const char* name() const { return name_; }
  bool caller_is_in(std::string_view library) const;

  /// Calls the function that the caller would have reached without us.
  template <class... Arguments>
  int forward(Arguments... arguments) const {
    return call(name_, arguments...);
  }
  /// Another function of the same library. The name must be a literal.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    constexpr int not_initialised = 1;  // In cuBLAS. It is an error in all of them.
    const auto function = reinterpret_cast<int (*)(Arguments...)>(find(name));
    return function == nullptr ? not_initialised : function(arguments...);
  }

 private:
  void* find(const char* name) const;

  const char* name_;
  const void* caller_;
};

// The collector provides these.

/// Null unless calls to libraries are to be recorded now.
Writer* library_call_writer();
/// Ends recording and lets go of CUPTI, which serves one client at a time.
void give_way();

}  // namespace headroom::spool
