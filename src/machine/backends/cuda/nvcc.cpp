#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/backends/cuda/compilers.hpp"
#include "machine/backends/cuda/toolkit.hpp"
#include "machine/system/files.hpp"
#include "machine/system/process.hpp"

namespace headroom::cuda {
namespace {

constexpr Bytes largest_output = mebibytes(256);
constexpr Seconds longest_quick_assembly(15);

void write_with_folders(const std::filesystem::path& path, std::string_view content) {
  std::error_code told_by_the_write;
  std::filesystem::create_directories(path.parent_path(), told_by_the_write);
  replace_file(path, content);
}

}  // namespace

std::optional<std::string> find_nvcc() {
  if (const char* chosen = std::getenv("HEADROOM_NVCC")) {
    if (*chosen == 0) return std::nullopt;
    if (auto found = find_program(chosen)) return found;
    throw InputError(fmt::format("HEADROOM_NVCC is {}, which is no program", chosen));
  }
  if (auto found = find_program("nvcc")) return found;
  for (const std::string& toolkit : toolkit_folders())
    if (auto found = find_program(toolkit + "/bin/nvcc")) return found;
  return std::nullopt;
}

int major_release_of(const std::string& nvcc) {
  const std::string printed = run_captured({{nvcc, "--version"}}).output;
  const std::size_t at = printed.find("release ");
  return at == std::string::npos ? 0 : std::atoi(printed.c_str() + at + std::strlen("release "));
}

CompilerOutput compile_with_nvcc(const std::string& nvcc, const CompilerInput& input) {
  const TemporaryFolder scratch("the compiler");
  // So deep that an include of "../x.h" finds no stranger's file in /tmp.
  const std::string folder = scratch.path() + "/0/1/2/3/4/5";
  const std::string output = scratch.path() + "/kernels.ptx";
  write_with_folders(folder + "/kernels.cu", input.code);
  ChildCommand command{
      {nvcc, "--ptx", "-arch=compute_" + input.architecture, "-lineinfo", "-w", "--expt-relaxed-constexpr",
       "--expt-extended-lambda", "-o", output, folder + "/kernels.cu"},
      {{"TMPDIR", scratch.path()}, {"LC_ALL", "C"}}};
  // nvcc hands its options to a shell and cuts them at commas, so it sees the user's folders through links.
  for (const std::string& each : input.folders) {
    const std::string link = fmt::format("{}/{}", scratch.path(), command.arguments.size() + 1);
    const bool is_plain = each.find_first_of(",\"$`\\\n") == std::string::npos;
    std::error_code told_by_the_compiler;
    if (!is_plain) std::filesystem::create_directory_symlink(each, link, told_by_the_compiler);
    command.arguments.push_back("-I" + (is_plain ? each : link));
  }
  command.arguments.push_back("-I" + folder);
  for (const auto& [name, text] : input.headers) write_with_folders(folder + "/" + name, text);
  const ChildResult result = run_captured(command);
  return {result.exit_status == 0 ? read_file(output, largest_output) : "", result.errors + result.output};
}

MachineCode assemble(const std::string& nvcc, const std::string& ptx, const std::string& architecture,
                     bool quick) {
  const TemporaryFolder scratch("the assembler");
  const std::string input = scratch.path() + "/kernel.ptx";
  const std::string output = scratch.path() + "/kernel.cubin";
  replace_file(input, ptx);
  const std::string ptxas =
      find_program(std::filesystem::path(nvcc).replace_filename("ptxas")).value_or("ptxas");
  const ChildResult result =
      run_captured({{ptxas, "-v", quick ? "-O1" : "-O3", "-arch=sm_" + architecture, "-o", output, input}},
                   {quick ? std::optional(longest_quick_assembly) : std::nullopt});
  const std::string report = result.errors + result.output;
  if (result.timed_out || result.signal != 0) throw InputError("ptxas " + ending_text(result));
  if (result.exit_status != 0) throw InputError(report.substr(0, report.find('\n')));
  return {read_file(output, largest_output), report};
}

}  // namespace headroom::cuda
