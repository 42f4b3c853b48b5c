#include "machine/system/saved_files.hpp"

#include <algorithm>
#include <filesystem>
#include <istream>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/system/sqlite_file.hpp"

namespace headroom {
namespace {

std::string how_to_export(const std::string& name) {
  const std::string report = name == "standard input" ? "report.nsys-rep" : name;
  return fmt::format(
      "{0} is a report in Nsight Systems' own format, which only nsys reads. Export it, and use the export:\n"
      "  nsys export --type sqlite --output {1} {2}\n  headroom explain {1}",
      name, for_shell(std::filesystem::path(report).replace_extension(".sqlite")), for_shell(report));
}

}  // namespace

Document load_document(const std::string& path) {
  return parse_document(read_file(path, largest_document), path);
}

Profile load_profile(const std::string& path) {
  return parse_profile(read_file(path, largest_document), path);
}

SavedTrace load_trace(InputFile& file) {
  const TraceFormat format = trace_format_of(file.ahead());
  if (format == TraceFormat::nsight_report) throw InputError(how_to_export(file.name()));
  if (format == TraceFormat::sqlite) {
    SqliteFile database(file);
    return {read_nsight_export(database, file.name()), {}, true};
  }
  std::istream input(&file);
  // The stream would swallow the cause of a failed read.
  input.exceptions(std::ios::badbit);
  return read_trace(input, file.name(), file.size());
}

SavedTrace load_trace(const std::string& path) {
  InputFile file(path);
  return load_trace(file);
}

void save_trace(const std::string& path, const Timeline& trace, const std::vector<DeviceProfile>& ceilings) {
  replace_file(path, [&](std::FILE* file) { write_trace(file, trace, ceilings); });
}

}  // namespace headroom
