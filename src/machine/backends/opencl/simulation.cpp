#include "machine/backends/opencl/simulation.hpp"

#include <filesystem>

#include "analysis/model/text.hpp"
#include "machine/backends/opencl/user_program.hpp"
#include "machine/backends/tally/tally.hpp"
#include "machine/system/own_command.hpp"
#include "machine/system/process.hpp"

namespace headroom::opencl {
namespace {

/// What Oclgrind runs in about a second.
constexpr double instructions_in_effort = 5e6;

template <class Result, class Request>
Result ask_simulator(const char* task, const Request& request) {
  const std::filesystem::path program =
      std::filesystem::path(own_executable()).parent_path() / HEADROOM_HELPER_FOLDER / "headroom-oclgrind";
  if (!std::filesystem::exists(program)) throw CannotCount("this Headroom was built without Oclgrind");
  simulator::Writer written;
  written(request);
  const Reply reply = ask_command(program, {task}, written.bytes);
  constexpr int library_is_missing = 127;
  if (reply.exit_status == library_is_missing) throw CannotCount("Oclgrind is not installed");
  if (reply.exit_status != 0) {
    throw CannotCount(reply.error.empty() ? fmt::format("Oclgrind ended with status {}", reply.exit_status)
                                          : fmt::format("Oclgrind cannot {} it ({})", task, reply.error));
  }
  Result result;
  simulator::Reader{reply.document}(result);
  return result;
}

void add_line_sums(const simulator::LineSums& sums, LineCounts& counts) {
  counts.instructions += sums.warp_instructions;
  counts.thread_instructions += sums.item_instructions;
  constexpr std::array types = {DataType::fp16, DataType::fp32, DataType::fp64};
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (sums.flops[type] > 0) counts.flops[{types[type]}] += Flops(sums.flops[type]);
  }
  counts.special += sums.special;
  counts.special_fp64 += sums.special_fp64;
  counts.branches += sums.branches;
  counts.divergent += sums.divergent_branches;
  counts.barriers += sums.barriers;
}

void add_requests(std::string_view requests, const std::vector<std::size_t>& lines, Tally& tally) {
  WarpRequest request;
  for (simulator::Reader read{requests}; !read.rest.empty();) {
    simulator::RequestHead head{};
    read(head);
    request.line = lines.at(head.line);
    request.space = head.space;
    request.kind = head.kind;
    request.width = static_cast<int>(head.bytes);
    request.mask = head.mask;
    request.block = head.group;
    std::array<simulator::Place, warp_threads> places{};
    read.raw(places.data(), __builtin_popcount(head.mask) * sizeof(simulator::Place));
    const simulator::Place* place = places.data();
    int* const parameters = request.parameter.data();
    std::int64_t* const offsets = request.offset.data();
    for (std::uint32_t left = head.mask; left != 0; left &= left - 1, ++place) {
      parameters[__builtin_ctz(left)] = static_cast<int>(place->argument);
      offsets[__builtin_ctz(left)] = place->offset;
    }
    tally.add(request);
  }
}

}  // namespace

Simulation::Simulation(std::string path, const std::string& code, const std::string& options)
    : path_(std::move(path)),
      compiled_(ask_simulator<simulator::Compiled>("compile", simulator::Source{code, options})) {}

const simulator::CompiledKernel& Simulation::find(const std::string& kernel) const {
  for (const simulator::CompiledKernel& each : compiled_.kernels) {
    if (each.name == kernel) return each;
  }
  throw CannotCount("it uses something that Oclgrind does not have");
}

IndexUse Simulation::index_use(const std::string& kernel) const {
  const simulator::CompiledKernel& found = find(kernel);
  return {found.item_axes, found.group_axes, found.uses_range_size};
}

std::vector<Parameter> Simulation::parameters(const std::string& kernel) const {
  std::vector<Parameter> parameters;
  for (const auto& [name, type, space] : find(kernel).arguments) {
    const Passing passing = space == Space::global   ? Passing::buffer
                            : space == Space::shared ? Passing::local_memory
                                                     : Passing::value;
    // A vector is "float __attribute__((ext_vector_type(4)))", and its lanes are enough here.
    const auto element = built_in_type(type.substr(0, type.find_first_of(" *")));
    parameters.push_back({name, type,
                          starts_with(type, "image") || type == "sampler_t" ? Passing::unsupported : passing,
                          false, element.value_or(ValueType{Scalar::opaque, 4, 4})});
  }
  return parameters;
}

CountOutcome Simulation::count(const std::string& kernel, const std::vector<Argument>& arguments,
                               const LaunchShape& shape, double most_effort, Tally& tally,
                               GroupSample* sample) const {
  simulator::Run run{compiled_.bitcode, find(kernel).name, {}, shape.grid, shape.block};
  for (const Argument& argument : arguments) {
    const std::vector<unsigned char>& data = argument.value.empty() ? argument.pattern : argument.value;
    run.arguments.push_back(
        {{reinterpret_cast<const char*>(data.data()), data.size()}, argument.local_bytes});
  }
  run.most_instructions = static_cast<std::uint64_t>(most_effort * instructions_in_effort);
  if (sample != nullptr) {
    run.sample = sample->numbers;
    run.offset = sample->global_offset;
  }
  const auto counted = ask_simulator<simulator::Counted>("count", run);
  if (sample != nullptr) sample->completed = counted.groups;
  std::vector<std::size_t> lines;
  for (const simulator::Line& line : counted.lines) {
    lines.push_back(tally.line({line.file.empty() ? path_ : line.file, line.number}));
    add_line_sums(line.sums, tally.sums(lines.back()));
  }
  if (sample != nullptr || counted.ending == CountEnd::finished) add_requests(counted.requests, lines, tally);
  return {counted.ending, static_cast<double>(counted.instructions) / instructions_in_effort};
}

}  // namespace headroom::opencl
