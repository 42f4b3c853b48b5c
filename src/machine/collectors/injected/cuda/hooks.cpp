#include "machine/collectors/injected/cuda/hooks.hpp"

#include <dlfcn.h>

#include "machine/collectors/injected/host_process.hpp"

namespace headroom::spool {
namespace {

const char* file_holding(const void* address) {
  Dl_info found{};
  return ::dladdr(address, &found) != 0 && found.dli_fname != nullptr ? found.dli_fname : "";
}

/// In a loaded library or those that it needs, unless that leads back to us.
void* find_from(const char* library, const char* name) {
  void* handle = ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* found = ::dlsym(handle, name);
  ::dlclose(handle);
  const bool ours = file_holding(found) == file_holding(reinterpret_cast<void*>(&find_from));
  return ours ? nullptr : found;
}

}  // namespace

bool Hook::caller_is_in(std::string_view library) const {
  return std::string_view(file_holding(caller_)).find(library) != std::string_view::npos;
}

// Python loads each extension with a scope of its own, and two may need different releases of one library.
void* Hook::find(const char* name) const {
  struct Known {
    const char* name;
    const void* caller;
    void* function;
  };
  // It has no destructor, as libraries are also called from exit handlers.
  thread_local std::array<Known, 61> cache{};
  Known& known = cache[(reinterpret_cast<std::uintptr_t>(name) + reinterpret_cast<std::uintptr_t>(caller_)) %
                       cache.size()];
  if (known.name == name && known.caller == caller_) return known.function;
  void* found = ::dlsym(RTLD_NEXT, name);
  if (found == nullptr) found = find_from(file_holding(caller_), name);
  if (found == nullptr) {
    for (const std::string& library : loaded_libraries()) {
      if (found == nullptr) found = find_from(library.c_str(), name);
    }
  }
  if (found != nullptr) known = {name, caller_, found};
  return found;
}

}  // namespace headroom::spool
