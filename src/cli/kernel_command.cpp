#include "analysis/model/finding.hpp"
#include "analysis/model/quantity.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/text.hpp"
#include "cli/command.hpp"
#include "cli/gates.hpp"
#include "cli/kernel_child.hpp"
#include "cli/option_values.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

struct KernelArguments {
  KernelRequest request;
  std::string time_limit = "10 s";
  Gates gates;
  OutputOptions output;
};

constexpr const char* footer =
    R"(An EXPR may use n, items (all threads), block, grid, width, height, depth and the kernel's arguments.

Examples:
  headroom kernel examples/kernels/add.cl
  headroom kernel examples/kernels/add.cl --n 8192 --block 128 --json
  headroom kernel examples/kernels/scale.cl --arg reps=n/items --items 4096 --n 2^22)";

Seconds parse_limit(const std::string& typed) {
  const Seconds limit = parse_span(typed);
  if (limit < milliseconds(1))
    throw InputError(fmt::format("--time-limit must be at least 1 ms, not '{}'", typed));
  return limit;
}

/// The same command line, for the child.
std::vector<std::string> child_arguments(const CLI::App& command, const std::string& file) {
  std::vector<std::string> arguments = {"kernel"};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_lnames().empty()) continue;
    for (const std::string& value : option->results()) {
      if (value.empty()) throw InputError(fmt::format("{} needs a value", option->get_name()));
      arguments.push_back(fmt::format("--{}={}", option->get_lnames().front(), value));
    }
  }
  arguments.insert(arguments.end(), {"--", file});
  return arguments;
}

int run(const CLI::App& command, const KernelArguments& arguments) {
  const Seconds limit = parse_limit(arguments.time_limit);
  if (command.count("--child") > 0) serve_kernel(arguments.request, limit);
  if (!arguments.request.options.n.empty()) parse_count(arguments.request.options.n);
  check_outputs(arguments.output);
  const Answer answer = kernel_in_child(child_arguments(command, arguments.request.file), limit);
  emit(
      answer, [&](const TextStyle& style) { return answer_text(answer, style); }, arguments.output);
  for (const Verdict& verdict : answer.verdicts) {
    if (!verdict.time && is(verdict.findings.front(), Cause::wrong_output))
      throw DeviceError("wrong-output: " + verdict.findings.front().message);
  }
  return check_gates(arguments.gates, answer);
}

void add_overrides(CLI::App& command, KernelRequest& request) {
  KernelOptions& options = request.options;
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    command.add_option(flag, value, help)->type_name(type)->allow_extra_args(false)->group("Overrides");
  };
  add("--arg", options.arguments, "NAME=EXPR", "An argument's value, or a buffer's elements (repeatable)");
  add("--fill", options.fills, "NAME=DATA",
      "A buffer's data: random, sequence, shuffled or a number (repeatable)");
  add("--block", options.block, "B", "Threads in a block or work group: 256, 16x16");
  add("--grid", options.grid, "EXPR", "Blocks: 1024, 64x64, n/512, \"width/32,height/32\"");
  add("--items", options.items, "EXPR", "All threads or work items, instead of --grid");
  add("--shared", options.shared, "EXPR", "Bytes of CUDA's dynamic shared memory for each block");
  add("--bytes", options.bytes, "EXPR", "All that one launch reads and writes: 12*n");
  add("--flops", options.flops, "EXPR", "Its floating-point operations, for the roofline: 2*n^3");
  add("--dtype", options.dtype, "TYPE",
      "Their type, if not that of the buffers: fp32, fp64, tensor-fp16, ...");
  add("-D,--define", request.defines, "NAME=VALUE", "A macro (repeatable)");
  add("-I,--include", request.include_folders, "DIR", "A folder of headers (repeatable)");
}

}  // namespace

Action kernel_command(CLI::App& command) {
  const auto arguments = std::make_shared<KernelArguments>();
  KernelRequest& request = arguments->request;
  command.description("Time and judge the kernels in a .cu or .cl file, with no host program");
  command.add_option("file", request.file, "The kernel's source")->required()->type_name("FILE");
  command.add_option("-d,--device", request.device, "cuda:N or opencl:N (by default the first GPU)")
      ->type_name("ID");
  command
      .add_option("--name", request.name, "Only this kernel, instead of all; 'sum<double>' for a template")
      ->type_name("KERNEL");
  command.add_option("--n", request.options.n, "Judge exactly this many elements, instead of a sweep")
      ->type_name("COUNT");
  command.add_flag("--no-search", request.options.no_search, "Try no other launch shapes");
  command
      .add_option("--time-limit", arguments->time_limit,
                  "Stop a kernel whose launch takes longer (default 10 s)")
      ->type_name("TIME");
  command.add_option("--child", request.first_kernel)->group("");
  add_overrides(command, request);
  add_gate_options(command, arguments->gates);
  add_output_options(command, arguments->output);
  command.footer(footer);
  return [&command, arguments] { return run(command, *arguments); };
}

}  // namespace headroom
