#include "machine/source/unit.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/source/directives.hpp"
#include "machine/system/files.hpp"

namespace headroom {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files = 200;
constexpr int most_levels_up = 5;

fs::path real_path(const fs::path& path) {
  std::error_code unreadable;
  return fs::weakly_canonical(fs::absolute(path), unreadable);
}

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

std::optional<std::string> code_in(const fs::path& path) {
  try {
    return is_file(path) ? std::optional(read_file(path, mebibytes(1))) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// In a fixed order, and none of a folder too large to be a project's.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator each(folder, unreadable); each != fs::directory_iterator();
       each.increment(unreadable)) {
    if (entries.size() == most_files) return {};
    entries.push_back(each->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

/// The file's own and those above it. They end at a repository's root, and before a folder such as /tmp,
/// where anyone may have left a header.
std::vector<fs::path> folders_around(const std::string& path) {
  std::vector<fs::path> folders = {real_path(path).parent_path()};
  std::error_code unreadable;
  while (folders.size() <= most_levels_up && !fs::exists(folders.back() / ".git", unreadable)) {
    const fs::path parent = folders.back().parent_path();
    const bool is_public =
        (fs::status(parent, unreadable).permissions() & fs::perms::others_write) != fs::perms::none;
    if (parent == parent.root_path() || parent == "/usr" || is_public) break;
    folders.push_back(parent);
  }
  return folders;
}

/// The nearest first.
std::vector<fs::path> places_for_headers(const std::string& path) {
  static const std::set<std::string> usual = {"common", "inc",  "include", "includes", "headers",
                                              "src",    "util", "utils",   "shared"};
  std::vector<fs::path> places;
  for (const fs::path& folder : folders_around(path)) {
    places.push_back(folder);
    for (const fs::path& child : entries_of(folder)) {
      if (usual.count(lower(child.filename().string())) != 0)
        places.insert(places.end(), {child, child / "inc", child / "include"});
    }
  }
  return places;
}

std::optional<fs::path> place_of(const std::string& header, const std::vector<fs::path>& places) {
  for (const fs::path& place : places)
    if (is_file(place / header)) return place;
  return std::nullopt;
}

class UnitReader {
 public:
  explicit UnitReader(const std::vector<std::string>& folders) : folders_(folders) {}

  const std::vector<std::string>& missing() const { return missing_; }

  SourceUnit read(SourceFile file) {
    add(std::move(file));
    return std::move(unit_);
  }

 private:
  void add(SourceFile file) {
    seen_.insert(real_path(file.path));
    std::vector<fs::path> places = {fs::absolute(file.path).parent_path()};
    places.insert(places.end(), folders_.begin(), folders_.end());
    for (const std::string_view written : read_directives(file.code).includes) {
      const std::string name(written);
      const auto place = place_of(name, places);
      if (!place && !is_file("/usr/include/" + name)) missing_.push_back(name);
      if (!place || seen_.size() >= most_files) continue;
      const fs::path path = real_path(*place / name);
      file.headers[name] = path;
      if (auto code = seen_.count(path) == 0 ? code_in(path) : std::nullopt) add({path, std::move(*code)});
    }
    unit_.push_back(std::move(file));
  }

  const std::vector<std::string>& folders_;
  std::set<fs::path> seen_;
  std::vector<std::string> missing_;
  SourceUnit unit_;
};

}  // namespace

SourceUnit unit_of(SourceFile file, const std::vector<std::string>& folders) {
  return UnitReader(folders).read(std::move(file));
}

std::vector<std::string> folders_beside(const SourceFile& file, std::vector<std::string> folders) {
  const std::vector<fs::path> places = places_for_headers(file.path);
  std::vector<std::string> found;
  // A header that is found may ask for more.
  for (std::size_t known = SIZE_MAX; known != found.size();) {
    known = found.size();
    UnitReader reader(folders);
    reader.read(file);
    for (const std::string& header : reader.missing()) {
      const auto place = place_of(header, places);
      if (!place || std::count(folders.begin(), folders.end(), place->string()) != 0) continue;
      found.push_back(*place);
      folders.push_back(*place);
    }
  }
  return found;
}

std::optional<SourceUnit> unit_that_includes(const std::string& path,
                                             const std::vector<std::string>& folders) {
  std::vector<fs::path> around = folders_around(path);
  around.resize(std::min<std::size_t>(around.size(), 3));
  const fs::path wanted = real_path(path);
  for (const fs::path& folder : around) {
    for (const fs::path& other : entries_of(folder)) {
      auto code = other.extension() == ".cu" && other != wanted ? code_in(other) : std::nullopt;
      if (!code || !contains(*code, "<<<")) continue;
      SourceUnit unit = unit_of({other, std::move(*code)}, folders);
      if (std::any_of(unit.begin(), unit.end(), [&](const SourceFile& each) { return each.path == wanted; }))
        return unit;
    }
  }
  return std::nullopt;
}

}  // namespace headroom
