#include "machine/collectors/injected/spool_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "machine/collectors/injected/host_process.hpp"
#include "machine/collectors/spool_handover.hpp"

namespace headroom::spool {
namespace {

constexpr std::size_t chunk_records = 16384;
constexpr std::size_t chunk_size = chunk_records * sizeof(Record);
static_assert(chunk_size % header_size == 0, "chunks are mapped at page boundaries");
constexpr std::size_t most_texts_remembered = 16384;
constexpr std::size_t longest_text = 16384;

Nanos time_in(const char* variable, Nanos otherwise) {
  const char* value = std::getenv(variable);
  return value == nullptr ? otherwise : std::strtoll(value, nullptr, 10);
}

/// Whether `headroom run` now holds the file too.
bool hand_over(const char* folder, int file) {
  const int socket = handover_socket();
  const bool sent = ::connect(socket, HandoverAddress(folder).get(), HandoverAddress::size) == 0 &&
                    may_hand_over(::geteuid(), user_at(socket)) && DescriptorMessage().send(socket, file);
  ::close(socket);
  return sent;
}

/// A file with no name, as near as can be to where the deleted folder was.
int nameless_file(std::string folder) {
  while (true) {
    const std::size_t slash = folder.rfind('/');
    const bool last = slash == 0 || slash == std::string::npos;
    folder = last ? "/tmp" : folder.substr(0, slash);
    std::string path = folder + "/.headroom-XXXXXX";
    const int file = ::mkostemp(path.data(), O_CLOEXEC);
    if (file >= 0) ::unlink(path.c_str());
    if (file >= 0 || last) return file;
  }
}

std::pair<std::uint64_t, std::uint64_t> identity_of(int file) {
  struct stat status {};
  ::fstat(file, &status);
  return {status.st_dev, status.st_ino};
}

}  // namespace

Writer::Writer(Api api)
    : from_(time_in(from_variable, 0)), until_(time_in(until_variable, std::numeric_limits<Nanos>::max())) {
  const char* folder = std::getenv(folder_variable);
  if (folder == nullptr) return;
  path_ = std::string(folder) + "/XXXXXX";
  file_ = ::mkostemp(path_.data(), O_CLOEXEC);
  const bool nameless = file_ < 0;
  if (nameless) file_ = nameless_file(folder);
  if (file_ < 0) return;
  if (!hand_over(folder, file_) && nameless) {
    ::close(file_);
    return;
  }
  identity_ = identity_of(file_);
  header_ = static_cast<Header*>(map_part(0, header_size));
  if (header_ != nullptr) *header_ = {api, detect_framework(), ::getpid(), false, Wish::none, 0, 0};
}

/// The program may delete the file or close descriptors that it does not know, so either way in serves.
/// The blocks are reserved first: a full disk would otherwise be a SIGBUS in the program.
void* Writer::map_part(std::size_t offset, std::size_t size) const {
  const bool still_open = identity_of(file_) == identity_;
  const int file = still_open ? file_ : ::open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* part = MAP_FAILED;
  if (::posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(size)) == 0) {
    part = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset));
  }
  if (!still_open) ::close(file);
  return part == MAP_FAILED ? nullptr : part;
}

bool Writer::in_own_process() const { return is_open() && header_->process == ::getpid(); }

std::string Writer::name_beside() const {
  const std::size_t name = path_.rfind('/');
  return path_.substr(0, name) + "-" + path_.substr(name + 1);
}

bool Writer::map_next_chunk() {
  if (chunk_ != nullptr) ::munmap(chunk_, chunk_size);
  chunk_ = static_cast<Record*>(map_part(header_size + chunks_++ * chunk_size, chunk_size));
  used_ = 0;
  full_ = chunk_ == nullptr;
  return !full_;
}

bool Writer::append(const void* bytes, std::size_t count) {
  if (full_ || !is_open()) return false;
  if ((chunk_ == nullptr || used_ == chunk_records) && !map_next_chunk()) return false;
  std::memcpy(static_cast<void*>(chunk_ + used_++), bytes, count);
  ++header_->records;
  return true;
}

bool Writer::append(const Record& record, std::string_view following) {
  bool whole = append(&record, sizeof record);
  for (std::size_t done = 0; done < following.size(); done += sizeof record)
    whole = append(following.data() + done, std::min(sizeof record, following.size() - done));
  return whole;
}

void Writer::write(const Record& record, std::string_view following) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!append(record, following) && is_open()) ++header_->dropped;
}

std::uint32_t Writer::intern(std::string_view words) {
  if (words.empty()) return 0;
  words = words.substr(0, longest_text);
  const std::lock_guard<std::mutex> lock(mutex_);
  if (const auto known = ids_.find(words); known != ids_.end()) return known->second;
  if (ids_.size() == most_texts_remembered) {
    ids_.clear();
    texts_.clear();
  }
  Record record;
  record.kind = Kind::text;
  record.name = ++last_id_;
  record.amount = words.size();
  append(record, words);
  ids_.emplace(texts_.emplace_back(words), record.name);
  return record.name;
}

void Writer::say(Kind kind, std::string_view words) {
  Record record;
  record.kind = kind;
  record.name = intern(words);
  write(record);
}

void Writer::count_dropped(std::uint64_t count) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_open()) header_->dropped += count;
}

void Writer::set_holds_records(bool holds) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_open()) header_->holds_records = holds;
}

}  // namespace headroom::spool
