#pragma once

// A source file with the headers of the user's own that it includes, and the search for those around it.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace headroom {

struct SourceFile {
  std::string path;
  std::string code;
  std::map<std::string, std::string> headers;  ///< The paths of those that were found, by their names in it.
};

/// The headers in the order in which they end, and then the file itself.
using SourceUnit = std::vector<SourceFile>;

/// Follows every #include that lies beside its file or in one of `folders`, whatever #if surrounds it.
SourceUnit unit_of(SourceFile file, const std::vector<std::string>& folders);

/// The folders around a file, in the same project, that hold the headers which `folders` lack.
std::vector<std::string> folders_beside(const SourceFile& file, std::vector<std::string> folders);

/// A .cu file near `path` that includes it, directly or not, and launches a kernel.
std::optional<SourceUnit> unit_that_includes(const std::string& path,
                                             const std::vector<std::string>& folders);

}  // namespace headroom
