// The C library's functions that start a program. A launcher that passes an environment of its own would
// shake the collectors off, so their variables are put back. This lives in the OpenCL collector because that
// one is preloaded. It may run after `vfork`, where it must not allocate.
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "machine/collectors/spool_format.hpp"

namespace {

using Strings = char* const*;

struct Variable {
  std::string prefix;  ///< "NAME=".
  std::string entry;   ///< With our value.
  bool is_list;        ///< Our value can join another, after a colon.

  const char* value() const { return entry.c_str() + prefix.size(); }
  bool names(const char* other) const { return std::strncmp(other, prefix.c_str(), prefix.size()) == 0; }
  bool was_replaced_by(const char* other) const {
    return is_list && names(other) && other[prefix.size()] != '\0' && std::strstr(other, value()) == nullptr;
  }
};

template <class Function>
Function next_function(const char* name) {
  return reinterpret_cast<Function>(::dlsym(RTLD_NEXT, name));
}

/// What this process was started with. It is never destroyed, as an exit handler may start a program.
struct Inherited {
  using Exec = int (*)(const char*, Strings, Strings);
  using ExecFile = int (*)(int, Strings, Strings);
  using Spawn = int (*)(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                        Strings, Strings);

  static const Inherited& get() {
    static const Inherited& inherited = *new Inherited;
    return inherited;
  }

  Inherited() {
    namespace spool = headroom::spool;
    Dl_info self{};
    if (std::getenv(spool::folder_variable) == nullptr || ::dladdr(reinterpret_cast<void*>(&get), &self) == 0)
      return;
    library = self.dli_fname;
    const auto add = [this](const std::string& name, const char* value, bool is_list) {
      if (value != nullptr) variables.push_back({name + "=", name + "=" + value, is_list});
    };
    for (const char* name :
         {spool::folder_variable, spool::from_variable, spool::until_variable, spool::cuda_variable,
          spool::nvtx_variable, spool::cupti_variable, spool::counters_variable})
      add(name, std::getenv(name), false);
    add(spool::layers_variable, library.c_str(), true);
    // The CUDA collector is preloaded too, after this one, unless another tool has its place.
    const char* cuda = std::getenv(spool::cuda_variable);
    const std::string both = library + ":" + (cuda == nullptr ? "" : cuda);
    const char* preloaded = std::getenv(spool::preload_variable);
    const bool has_both =
        cuda != nullptr && preloaded != nullptr && std::strstr(preloaded, both.c_str()) != nullptr;
    add(spool::preload_variable, (has_both ? both : library).c_str(), true);
    add(spool::sanitizer_variable, spool::sanitizer_option, true);
  }

  std::string library;
  std::vector<Variable> variables;  ///< The folder's comes first. None outside `headroom run`.
  Exec exec = next_function<Exec>("execve");
  Exec exec_on_path = next_function<Exec>("execvpe");
  ExecFile exec_file = next_function<ExecFile>("fexecve");
  Spawn spawn = next_function<Spawn>("posix_spawn");
  Spawn spawn_on_path = next_function<Spawn>("posix_spawnp");
};

/// Before the program can change its environment.
[[gnu::constructor]] void remember_environment() { Inherited::get(); }

/// Calls `launch` with our variables added. Where only some were unset, that was meant, and they stay so.
template <class Launch>
int with_collectors(Strings given, Launch launch) {
  const std::vector<Variable>& ours = Inherited::get().variables;
  // After a change of root, the library may be out of reach.
  if (ours.empty() || ::access(Inherited::get().library.c_str(), R_OK) != 0) return launch(given);
  std::size_t count = 0;
  while (given != nullptr && given[count] != nullptr) ++count;
  const auto find = [&](const Variable& variable) {
    return static_cast<std::size_t>(
        std::find_if(given, given + count, [&](const char* entry) { return variable.names(entry); }) - given);
  };
  const std::size_t folder = find(ours.front());
  const bool is_new = folder == count;
  // Another `headroom run` has taken over.
  if (!is_new && ours.front().entry != given[folder]) return launch(given);

  auto** entries = static_cast<char**>(alloca((count + ours.size() + 1) * sizeof(char*)));
  char** last = std::copy(given, given + count, entries);
  for (const Variable& variable : ours) {
    const std::size_t at = find(variable);
    if (at == count && is_new) *last++ = const_cast<char*>(variable.entry.c_str());
    if (at == count || !variable.was_replaced_by(given[at])) continue;
    entries[at] = static_cast<char*>(alloca(std::strlen(given[at]) + std::strlen(variable.value()) + 2));
    ::stpcpy(::stpcpy(::stpcpy(entries[at], given[at]), ":"), variable.value());
  }
  *last = nullptr;
  return launch(entries);
}

/// For the functions whose arguments are a list up to a null, which the environment may follow.
int exec_list(Inherited::Exec exec, const char* file, const char* first, std::va_list rest,
              bool has_environment) {
  std::va_list counted;
  va_copy(counted, rest);
  std::size_t count = 0;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index <= count; ++index) arguments[index] = va_arg(rest, char*);
  return exec(file, arguments, has_environment ? va_arg(rest, Strings) : environ);
}

}  // namespace

int execve(const char* path, Strings arguments, Strings environment) noexcept {
  return with_collectors(environment,
                         [&](Strings ours) { return Inherited::get().exec(path, arguments, ours); });
}

int execvpe(const char* file, Strings arguments, Strings environment) noexcept {
  return with_collectors(environment,
                         [&](Strings ours) { return Inherited::get().exec_on_path(file, arguments, ours); });
}

int fexecve(int file, Strings arguments, Strings environment) noexcept {
  return with_collectors(environment,
                         [&](Strings ours) { return Inherited::get().exec_file(file, arguments, ours); });
}

int execv(const char* path, Strings arguments) noexcept { return execve(path, arguments, environ); }

int execvp(const char* file, Strings arguments) noexcept { return execvpe(file, arguments, environ); }

int execl(const char* path, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int status = exec_list(execve, path, first, rest, false);
  va_end(rest);
  return status;
}

int execle(const char* path, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int status = exec_list(execve, path, first, rest, true);
  va_end(rest);
  return status;
}

int execlp(const char* file, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int status = exec_list(execvpe, file, first, rest, false);
  va_end(rest);
  return status;
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  return with_collectors(environment, [&](Strings ours) {
    return Inherited::get().spawn(child, path, actions, attributes, arguments, ours);
  });
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  return with_collectors(environment, [&](Strings ours) {
    return Inherited::get().spawn_on_path(child, file, actions, attributes, arguments, ours);
  });
}
