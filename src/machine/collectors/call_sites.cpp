#include "machine/collectors/call_sites.hpp"

#include <set>

#include "analysis/ingest/traces/python_stacks.hpp"
#include "analysis/judge/program/kernel_names.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "machine/system/process.hpp"

namespace headroom {
namespace {

/// For each address, its function and then those into which that was inlined.
using Symbols = std::map<std::uint64_t, std::vector<TracedSource>>;

/// addr2line prints each address, and then a line with a function and a line with "FILE:LINE" for each frame.
Symbols symbols_in(const std::string& file, const std::set<std::uint64_t>& addresses,
                   const std::string& tool) {
  ChildCommand command{{tool, "--addresses", "--functions", "--inlines", "--demangle", "--exe=" + file}};
  for (const std::uint64_t address : addresses) command.arguments.push_back(fmt::format("{:x}", address));
  const std::vector<std::string> lines = split(run_captured(command, {Seconds(2)}).output, '\n');
  Symbols symbols;
  auto next = addresses.begin();
  std::vector<TracedSource>* frames = nullptr;
  for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
    if (starts_with(lines[index], "0x") && next != addresses.end()) {
      frames = &symbols[*next++];
      continue;
    }
    const std::string& function = lines[index];
    const std::string& printed = lines[++index];
    const std::string place = printed.substr(0, printed.find(" (discriminator"));
    const std::size_t colon = place.rfind(':');
    const auto line = static_cast<int>(number_value(place.substr(colon + 1)).value_or(0));
    if (frames != nullptr && function != "??")
      frames->push_back({printable_name(line > 0 ? place.substr(0, colon) : file), line,
                         printable_name(program::short_name(function))});
  }
  return symbols;
}

/// CUDA's runtime and headers, and the host's stand-in for a kernel, are linked into the program too.
bool is_plumbing(const TracedSource& frame, const std::string& kernel) {
  const auto starts = {"cuda",     "__cuda", "libcudart", "__device_stub", "__wrapper__device_stub",
                       "thrust::", "cub::",  "std::",     "_start"};
  const auto folders = {"/include/crt/", "/include/cuda_runtime", "/include/c++/", "cudafe1.stub"};
  const auto runtimes_own = [&](std::string_view start) {
    // The user's own `cuda_step` is no function of the runtime's, as `cudaLaunchKernel` is.
    return starts_with(frame.function, start) && !starts_with(frame.function, "cuda_");
  };
  return frame.function == kernel || std::any_of(starts.begin(), starts.end(), runtimes_own) ||
         std::any_of(folders.begin(), folders.end(),
                     [&](const char* folder) { return contains(frame.file, folder); });
}

/// nvcc names the file of a kernel's stub after the one that it compiles:
/// "tmpxft_00002f03_00000000-6_runner.cudafe1.stub.c".
std::string compiled_file(const std::string& stub, const std::string& callers_file) {
  const std::size_t end = stub.rfind(".cudafe1");
  const std::size_t start = stub.find('_', stub.find('-', stub.rfind("tmpxft_")));
  if (end == std::string::npos || start >= end) return "";
  const std::string name = stub.substr(start + 1, end - start - 1) + ".cu";
  return ends_with(callers_file, "/" + name) ? callers_file : name;
}

}  // namespace

void place_native_calls(Timeline& trace, const Callers& callers) {
  const std::optional<std::string> tool = callers.empty() ? std::nullopt : find_program("addr2line");
  if (!tool) return;
  std::map<std::string, std::set<std::uint64_t>> addresses;
  for (const auto& [id, frames] : callers) {
    for (const CallerFrame& frame : frames) addresses[frame.file].insert(frame.address);
  }
  std::map<std::string, Symbols> symbols;
  for (const auto& [file, of_file] : addresses) symbols[file] = symbols_in(file, of_file, *tool);
  std::map<std::uint32_t, std::string> kernels;
  for (const TracedWork& work : trace.work) {
    if (callers.count(work.call) != 0) kernels[work.call] = program::short_name(trace.type_of(work).name);
  }

  std::map<std::tuple<std::string, int, std::string>, std::uint32_t> known;
  const auto source_of = [&](std::uint32_t id, const std::vector<CallerFrame>& frames) {
    std::string stub;
    for (const CallerFrame& frame : frames) {
      for (TracedSource source : symbols[frame.file][frame.address]) {
        if (contains(source.file, ".cudafe1")) stub = source.file;
        if (is_plumbing(source, kernels[id])) continue;
        source.kernel_file = compiled_file(stub, source.file);
        const auto [entry, added] =
            known.try_emplace({source.file, source.line, source.function + source.kernel_file},
                              static_cast<std::uint32_t>(trace.sources.size()));
        if (added) trace.sources.push_back(source);
        return entry->second;
      }
    }
    return no_index;
  };
  for (Call& call : trace.calls) {
    if (const auto found = callers.find(call.work); found != callers.end())
      call.source = source_of(call.work, found->second);
  }
}

}  // namespace headroom
