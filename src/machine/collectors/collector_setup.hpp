#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model/timeline.hpp"
#include "machine/system/files.hpp"

namespace headroom {

class SpoolFolder : public TemporaryFolder {
 public:
  SpoolFolder();
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;
  ~SpoolFolder();

  /// Where the collectors write, and nothing else does.
  std::string records() const { return path() + "/records"; }
  /// A path by which to read each spool, even if the program has deleted it since the last call.
  std::vector<std::string> spools();

 private:
  /// Holds open the spools that collectors have passed over since the last call. See spool_handover.hpp.
  void take_handovers();

  int listener_ = -1;
  std::vector<int> held_;
};

struct CollectorSetup {
  std::map<std::string, std::string> environment;
  std::vector<std::string> obstacles;  ///< Why an API will not be traced.
};

/// The environment under which a program loads the collectors that lie beside `executable`.
/// `from` and `until` are on the clock of `spool::now`.
CollectorSetup set_up_collectors(const std::string& executable, const SpoolFolder& folder, Nanos from,
                                 std::optional<Nanos> until, bool counters);

}  // namespace headroom
