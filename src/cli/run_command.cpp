#include <algorithm>
#include <memory>

#include "analysis/model/text.hpp"
#include "analysis/present/text.hpp"
#include "app/run.hpp"
#include "cli/command.hpp"
#include "cli/gates.hpp"
#include "cli/option_values.hpp"
#include "cli/output_files.hpp"
#include "cli/progress_line.hpp"
#include "headroom/error.hpp"
#include "machine/system/saved_files.hpp"

namespace headroom {
namespace {

struct RunArguments {
  RunOptions options;
  std::string profile;
  std::optional<std::string> delay;
  std::optional<std::string> duration;
  std::vector<std::string> kernel_bytes;
  Gates gates;
  OutputOptions output;
};

bool is_zero(const std::string& typed) {
  return starts_with(typed, "0") && typed.find_first_of("123456789") == std::string::npos;
}

std::vector<std::string> program_among(std::vector<std::string> left_over) {
  if (!left_over.empty() && left_over.front() == "--") {
    left_over.erase(left_over.begin());
  } else if (!left_over.empty() && starts_with(left_over.front(), "-")) {
    throw InputError(fmt::format("unknown option {} (see `headroom run --help`)", left_over.front()));
  }
  return left_over;
}

RunOptions options_of(const RunArguments& arguments) {
  RunOptions options = arguments.options;
  if (!arguments.profile.empty()) {
    options.judging.devices = load_profile(arguments.profile).devices;
    if (options.judging.devices.empty()) throw InputError(arguments.profile + " holds no device");
  }
  if (arguments.delay && !is_zero(*arguments.delay)) options.delay = parse_span(*arguments.delay);
  if (arguments.duration) options.duration = parse_span(*arguments.duration);
  for (const std::string& typed : arguments.kernel_bytes)
    options.judging.kernel_bytes.push_back(parse_stated_bytes(typed));
  const std::vector<std::string>& outputs = arguments.output.files;
  if (std::count(outputs.begin(), outputs.end(), options.trace_file) > 0) {
    throw InputError(fmt::format("--trace and --output both name {}", options.trace_file));
  }
  return options;
}

int run(const RunArguments& arguments) {
  keep_inputs({arguments.profile}, arguments.output.files);
  keep_inputs(arguments.options.predict, arguments.output.files);
  check_outputs(arguments.output);
  RunOptions options = options_of(arguments);
  ProgressLine line;
  if (!arguments.output.json) {
    options.measuring.on_progress = [&](const Progress& progress) { line.show(progress); };
    options.on_step = [](const std::string& step) { std::fprintf(stderr, "%s\n", step.c_str()); };
    options.on_wait = [](const std::string& names) {
      std::fprintf(stderr,
                   "Waiting for %s, which the program left running. Press Ctrl-C to get the report now.\n",
                   printable(names).c_str());
    };
  }
  Answer answer;
  std::optional<InputError> unsaved;
  const int status = run_program(options, [&](Answer given) {
    answer = std::move(given);
    line.clear();
    try {
      emit(
          answer, [&](const TextStyle& style) { return "\n" + answer_text(answer, style); }, arguments.output,
          stderr);
    } catch (const InputError& error) {
      unsaved = error;
    }
  });
  if (unsaved && status == 0) throw InputError(*unsaved);
  if (unsaved) std::fprintf(stderr, "headroom: %s\n", printable(unsaved->what()).c_str());
  return status != 0 ? status : check_gates(arguments.gates, answer);
}

}  // namespace

Action run_command(CLI::App& command) {
  const auto arguments = std::make_shared<RunArguments>();
  RunOptions& options = arguments->options;
  command.description(
      "Trace an unmodified CUDA or OpenCL program, and say how much of its time was avoidable");
  command
      .add_option("--profile", arguments->profile,
                  "Judge against a file from `headroom measure --output`, not this machine")
      ->type_name("FILE");
  command.add_flag("--counters", options.counters,
                   "Run it again under Nsight Compute, to read each kernel's bytes");
  command.add_flag("--no-counters", options.no_counters, "Do not sample the GPU's counters while it runs");
  command.add_option("--steps", options.steps, "Report after this many steady steps; the program runs on")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  command
      .add_option(
          "--kernel-bytes", arguments->kernel_bytes,
          "All that one launch of a kernel moves; NAME=fill:SIZE names the operation too (repeatable)")
      ->type_name("NAME=SIZE")
      ->allow_extra_args(false);
  command.add_option("--delay", arguments->delay, "Start tracing this long after the program starts: 30s")
      ->type_name("TIME");
  command
      .add_option("--duration", arguments->duration, "Trace for this long; the program runs on to its end")
      ->type_name("TIME");
  command
      .add_option("--predict", options.predict,
                  "Also predict the run's time on this device, as `headroom predict` does (repeatable)")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("--trace", options.trace_file, "Save the trace, for Perfetto and `headroom explain`")
      ->type_name("FILE");
  add_gate_options(command, arguments->gates);
  add_output_options(command, arguments->output);
  // CLI11 would split "[a,b]" in a list of positionals. This one accepts nothing, so that the program and
  // all that follows it are left over as they were typed.
  command.add_option("PROGRAM", "The program and its arguments, after --")
      ->check(CLI::Validator([](std::string& /*word*/) { return "left over"; }, ""))
      ->type_name("[ARGS]...");
  command.validate_positionals();
  command.prefix_command();
  command.footer(
      "The report goes to standard error, and the exit status is the program's.\n\n"
      "Examples:\n"
      "  headroom run -- true\n"
      "  headroom run --trace trace.json --output report.html -- sh -c \"exit 0\"");
  return [arguments, &command] {
    arguments->options.command = program_among(command.remaining());
    return run(*arguments);
  };
}

}  // namespace headroom
