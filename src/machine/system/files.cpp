#include "machine/system/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(std::string_view verb, const std::string& path, int error) {
  throw InputError(fmt::format("cannot {} {}: {}", verb, path, std::strerror(error)));
}

/// A new file beside its target, which is removed unless it takes the target's place.
class Draft {
 public:
  explicit Draft(const std::string& path) : shown_(path) {
    std::error_code error;
    // A link stays a link: what it points to is replaced.
    target_ = std::filesystem::weakly_canonical(path, error);
    if (error) fail("write", path, error.value());
    struct stat existing {};
    const bool exists = ::stat(target_.c_str(), &existing) == 0;
    if (exists && S_ISDIR(existing.st_mode)) fail("write", path, EISDIR);
    if (exists && !S_ISREG(existing.st_mode))
      throw InputError(fmt::format("cannot write {}: not a regular file", path));
    if (exists && ::access(target_.c_str(), W_OK) != 0) fail("write", path, errno);
    draft_ = target_.parent_path() / fmt::format(".headroom-{}-{:x}.tmp", ::getpid(), std::random_device()());
    file_.reset(std::fopen(draft_.c_str(), "wxe"));
    if (!file_) fail("write", path, errno);
    if (exists) ::fchmod(::fileno(file_.get()), existing.st_mode & 0777);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(draft_.c_str()); }

  void publish(const std::function<void(std::FILE*)>& write) {
    write(file_.get());
    if (std::ferror(file_.get()) != 0 || std::fflush(file_.get()) != 0 ||
        ::fsync(::fileno(file_.get())) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0) {
      fail("write", shown_, errno);
    }
  }

 private:
  std::string shown_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  File file_;
};

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path), chunk_(std::size_t{1} << 18, '\0') {
  const int descriptor =
      path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail("read", name_, errno);
  struct stat status {};
  if (::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    size_ = static_cast<std::size_t>(status.st_size);
  file_ = ::gzdopen(descriptor, "rb");
  if (file_ == nullptr) {
    ::close(descriptor);
    fail("read", name_, ENOMEM);
  }
  ::gzbuffer(file_, 1U << 16);
}

InputFile::~InputFile() { ::gzclose(file_); }

std::size_t InputFile::size() const { return size_; }

bool InputFile::is_plain_file() const {
  return size_ > 0 && name_ != "standard input" && ::gzdirect(file_) != 0;
}

InputFile::int_type InputFile::underflow() {
  const int count = ::gzread(file_, chunk_.data(), static_cast<unsigned>(chunk_.size()));
  int error = Z_OK;
  ::gzerror(file_, &error);
  if (error == Z_ERRNO) fail("read", name_, errno);
  if (count < 0) throw InputError(name_ + " is damaged: its gzip data cannot be decompressed");
  read_ += count;
  if (Bytes(std::max(read_, static_cast<double>(size_))) > largest_input)
    throw InputError(fmt::format("{} is larger than the limit of {}", name_, binary_text(largest_input)));
  // A pipe has no offset.
  if (const auto packed = static_cast<double>(Bytes(read_) > mebibytes(64) ? ::gzoffset(file_) : 0);
      packed > 0 && read_ > packed * largest_compression) {
    throw InputError(fmt::format(
        "{} decompresses to more than the limit of {} times its size; if it is a real trace, gunzip it first",
        name_, largest_compression));
  }
  setg(chunk_.data(), chunk_.data(), chunk_.data() + count);
  return count == 0 ? traits_type::eof() : traits_type::to_int_type(chunk_.front());
}

std::string_view InputFile::ahead() {
  sgetc();
  return {gptr(), static_cast<std::size_t>(egptr() - gptr())};
}

std::string InputFile::text(Bytes limit) {
  std::string content;
  for (std::string_view part; !(part = ahead()).empty(); gbump(static_cast<int>(part.size()))) {
    content += part;
    if (Bytes(static_cast<double>(std::max(size(), content.size()))) > limit)
      throw InputError(fmt::format("{} is larger than the limit of {}", name_, binary_text(limit)));
  }
  return content;
}

std::string read_file(const std::string& path, Bytes limit) { return InputFile(path).text(limit); }

TemporaryFolder::TemporaryFolder(const std::string& purpose) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string parent = std::filesystem::absolute(chosen == nullptr || *chosen == 0 ? "/tmp" : chosen);
  path_ = parent + "/headroom-XXXXXX";
  if (::mkdtemp(path_.data()) == nullptr) {
    throw InputError(fmt::format("cannot make a folder for {} in {}: {}; set TMPDIR to another", purpose,
                                 parent, std::strerror(errno)));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void require_writable(const std::string& path) { const Draft trial(path); }

void replace_file(const std::string& path, std::string_view content) {
  Draft(path).publish([&](std::FILE* file) { std::fwrite(content.data(), 1, content.size(), file); });
}

void replace_file(const std::string& path, const std::function<void(std::FILE*)>& write) {
  Draft(path).publish(write);
}

}  // namespace headroom
