#pragma once

#include <cstdio>
#include <functional>
#include <streambuf>
#include <string>
#include <string_view>

#include "headroom/units.hpp"

struct gzFile_s;

// Each of these throws an InputError that names the file and the cause.
namespace headroom {

/// Of any input, once it is decompressed.
constexpr Bytes largest_input = mebibytes(32 * 1024);
/// Traces shrink 10 to 50 times, and gzip can reach 1,032. It counts from the first 64 MiB on.
constexpr double largest_compression = 500;

/// A file, or standard input for "-". It is read once, so a pipe serves too. Gzip is decompressed,
/// and a stream of it that is cut off just ends there.
class InputFile : public std::streambuf {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() override;

  /// What messages call it.
  const std::string& name() const { return name_; }
  /// On disk; 0 for a pipe.
  std::size_t size() const;
  /// The next 256 KiB at most, which stay to be read.
  std::string_view ahead();
  /// All that is left. A file over `limit` is refused without reading it all.
  std::string text(Bytes limit);
  /// Whether it is a file on disk that holds the very bytes that are read.
  bool is_plain_file() const;

 private:
  int_type underflow() override;

  std::string name_;
  std::string chunk_;
  std::size_t size_ = 0;
  double read_ = 0;
  gzFile_s* file_ = nullptr;
};

/// Reads a whole file, or standard input for "-". One over `limit` is refused without reading it all.
std::string read_file(const std::string& path, Bytes limit);

/// A private folder in TMPDIR that goes away with its contents.
class TemporaryFolder {
 public:
  /// `purpose` is for the message if it cannot be made: "the trace".
  explicit TemporaryFolder(const std::string& purpose);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Fails now if `replace_file` would fail later for want of a folder or of permission.
void require_writable(const std::string& path);

/// Replaces the file whole or not at all.
void replace_file(const std::string& path, std::string_view content);
/// The same, for content too large to hold in memory.
void replace_file(const std::string& path, const std::function<void(std::FILE*)>& write);

}  // namespace headroom
