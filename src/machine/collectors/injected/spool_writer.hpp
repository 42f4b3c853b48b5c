#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "machine/collectors/spool_format.hpp"

namespace headroom::spool {

/// Appends records to this process's spool file, from any thread. The file is mapped a chunk at a time,
/// so memory is bounded and a crash loses nothing that was written. It never throws: what cannot be
/// written is counted as dropped.
class Writer {
 public:
  explicit Writer(Api api);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// False outside `headroom run`.
  bool is_open() const { return header_ != nullptr; }
  /// False in a forked child, which shares the mapping and must leave it alone.
  bool in_own_process() const;
  /// How the names of this process's other files start. They lie beside the folder of spools.
  std::string name_beside() const;
  bool in_window(Nanos time) const { return time >= from_ && time < until_ && wish() != Wish::enough; }
  /// Another process changes it.
  Wish wish() const { return is_open() ? *static_cast<const volatile Wish*>(&header_->wish) : Wish::none; }

  /// `following` fills the records after it.
  void write(const Record& record, std::string_view following = {});
  /// The id under which the reader will know this text.
  std::uint32_t intern(std::string_view words);
  void say(Kind kind, std::string_view words);
  void count_dropped(std::uint64_t count);
  void set_holds_records(bool holds);

 private:
  bool append(const void* bytes, std::size_t count);
  bool append(const Record& record, std::string_view following);
  void* map_part(std::size_t offset, std::size_t size) const;
  bool map_next_chunk();

  std::mutex mutex_;
  std::string path_;
  int file_ = -1;
  std::pair<std::uint64_t, std::uint64_t> identity_;  ///< The file's device and inode.
  Header* header_ = nullptr;
  Record* chunk_ = nullptr;
  std::size_t used_ = 0;
  std::size_t chunks_ = 0;
  bool full_ = false;
  Nanos from_;
  Nanos until_;
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
  std::uint32_t last_id_ = 0;
};

}  // namespace headroom::spool
