#include "machine/collectors/collector_setup.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/collectors/spool_format.hpp"
#include "machine/collectors/spool_handover.hpp"
#include "machine/system/environment.hpp"

namespace headroom {
namespace {

namespace fs = std::filesystem;

/// The variable's list, with ours last.
std::string appended(const char* variable, const std::string& ours) {
  const std::string theirs = own_variable(variable);
  return theirs.empty() ? ours : theirs + ":" + ours;
}

/// LD_PRELOAD cannot hold a space or a colon, so a collector under such a path is reached by a link.
std::optional<std::string> find_collector(const std::string& executable, const SpoolFolder& folder, Api api) {
  const fs::path name = fmt::format("libheadroom_trace_{}.so", name_of(api));
  const fs::path path =
      (fs::path(executable).parent_path() / HEADROOM_COLLECTOR_FOLDER / name).lexically_normal();
  if (!fs::exists(path)) return std::nullopt;
  if (path.string().find_first_of(" :") == std::string::npos) return path.string();
  fs::create_symlink(path, folder.path() / name);
  return (folder.path() / name).string();
}

}  // namespace

SpoolFolder::SpoolFolder() : TemporaryFolder("the trace") {
  fs::create_directory(records());
  // Where there can be no socket, the folder serves alone.
  listener_ = spool::handover_socket();
  if (::bind(listener_, spool::HandoverAddress(records()).get(), spool::HandoverAddress::size) == 0)
    ::listen(listener_, SOMAXCONN);
}

void SpoolFolder::take_handovers() {
  // Half of the usual limit on open files.
  constexpr std::size_t most_held = 512;
  constexpr int milliseconds_to_send = 1000;
  for (int sender = 0;
       (sender = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
    pollfd sent{sender, POLLIN, 0};
    const bool came = spool::may_hand_over(spool::user_at(sender), ::geteuid()) &&
                      ::poll(&sent, 1, milliseconds_to_send) > 0;
    const int file = came ? spool::DescriptorMessage().receive(sender) : -1;
    ::close(sender);
    if (file >= 0 && held_.size() == most_held) ::close(file);
    if (file >= 0 && held_.size() < most_held) held_.push_back(file);
  }
}

std::vector<std::string> SpoolFolder::spools() {
  take_handovers();
  std::vector<std::string> paths;
  std::set<std::pair<dev_t, ino_t>> listed;
  const auto add = [&](const std::string& path) {
    struct stat file {};
    if (::stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
        listed.emplace(file.st_dev, file.st_ino).second)
      paths.push_back(path);
  };
  for (const int file : held_) add(fmt::format("/proc/self/fd/{}", file));
  std::error_code deleted;
  for (fs::directory_iterator entry(records(), deleted); entry != fs::directory_iterator();
       entry.increment(deleted))
    add(entry->path().string());
  return paths;
}

SpoolFolder::~SpoolFolder() {
  ::close(listener_);
  for (const int file : held_) ::close(file);
}

CollectorSetup set_up_collectors(const std::string& executable, const SpoolFolder& folder, Nanos from,
                                 std::optional<Nanos> until, bool counters) {
  CollectorSetup setup;
  auto& environment = setup.environment;
  environment[spool::folder_variable] = folder.records();
  environment[spool::from_variable] = std::to_string(from);
  environment[spool::until_variable] = std::to_string(until.value_or(std::numeric_limits<Nanos>::max()));
  if (counters) environment[spool::counters_variable] = "1";

  const std::optional<std::string> cuda = find_collector(executable, folder, Api::cuda);
  const std::string other_tool = own_variable(spool::cuda_variable);
  if (!cuda) {
    setup.obstacles.emplace_back("this Headroom has no CUDA collector, which needs CUPTI's headers to build");
  } else if (!other_tool.empty() && other_tool != *cuda) {
    setup.obstacles.push_back(fmt::format(
        "another profiler is attached to CUDA (CUDA_INJECTION64_PATH is {}), and CUDA allows only one",
        other_tool));
  } else {
    environment[spool::cuda_variable] = *cuda;
    if (own_variable(spool::nvtx_variable).empty()) environment[spool::nvtx_variable] = *cuda;
  }

  const std::optional<std::string> opencl = find_collector(executable, folder, Api::opencl);
  if (!opencl) {
    setup.obstacles.push_back(
        fmt::format("the OpenCL collector is missing from {} beside the command", HEADROOM_COLLECTOR_FOLDER));
    return setup;
  }
  environment[spool::layers_variable] = appended(spool::layers_variable, *opencl);
  // The CUDA collector sees the calls to cuBLAS and its like only if it is loaded before them.
  const bool both = environment.count(spool::cuda_variable) != 0;
  environment[spool::preload_variable] =
      appended(spool::preload_variable, both ? *opencl + ":" + *cuda : *opencl);
  environment[spool::sanitizer_variable] = appended(spool::sanitizer_variable, spool::sanitizer_option);
  return setup;
}

}  // namespace headroom
