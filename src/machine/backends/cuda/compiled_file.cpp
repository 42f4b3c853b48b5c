#include "machine/backends/cuda/compiled_file.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "machine/source/host_code.hpp"
#include "machine/source/launches.hpp"
#include "machine/source/tokens.hpp"
#include "machine/system/compile_failure.hpp"

namespace headroom::cuda {
namespace {

constexpr std::size_t most_missing_headers = 40;

bool same_file(const std::string& one, const std::string& other) {
  std::error_code unreadable;
  return one == other || std::filesystem::equivalent(one, other, unreadable);
}

bool unit_mentions(const SourceUnit& unit, std::string_view words) {
  return std::any_of(unit.begin(), unit.end(),
                     [&](const SourceFile& file) { return contains(file.code, words); });
}

struct Demangled {
  std::string name;
  std::string parameters;  ///< With their brackets; empty for an extern "C" kernel.
};

Demangled demangled(const std::string& symbol) {
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, &status), std::free);
  if (!plain || !starts_with(symbol, "_Z")) return {symbol};
  std::string text = plain.get() + (starts_with(plain.get(), "void ") ? 5 : 0);
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = text.find(unnamed)) != std::string::npos;) text.erase(at, unnamed.size());
  std::size_t open = text.size();
  for (int depth = 0; open > 0 && (depth += text[open - 1] == ')' ? 1 : text[open - 1] == '(' ? -1 : 0) > 0;)
    --open;
  open = std::max<std::size_t>(open, 1) - 1;
  std::string name = text.substr(0, open);
  // "256u" is as well said by "256".
  const Tokens tokens = tokens_of(std::string_view(text).substr(0, open));
  for (auto token = tokens.rbegin(); token != tokens.rend(); ++token) {
    const std::size_t digits = token->find_first_not_of("0123456789");
    if (is_digit(token->front()) && digits != std::string_view::npos)
      name.erase(token->data() - text.data() + digits, token->size() - digits);
  }
  return {name, text.substr(open)};
}

std::string without_template_arguments(std::string_view name) {
  return std::string(trim(name.substr(0, name.find('<'))));
}

bool answers_to(const std::string& name, const std::string& typed) {
  const std::string bare = without_template_arguments(typed);
  return name == bare || ends_with(name, "::" + bare);
}

/// The log from the error whose lines hold `mark` on.
std::string from_error_at(const std::string& mark, const std::string& log) {
  const std::size_t error = log.rfind(": error", log.find('\n', log.find(mark)));
  return error == std::string::npos ? log : log.substr(log.rfind('\n', error) + 1);
}

/// A kernel to ask the compiler about.
struct Question {
  LaunchedKernel kernel;
  std::string cast;  ///< That tells it from its overloads.
  std::string log;   ///< Of its first instance that did not compile.
};

/// One way to compile the file. It asks again until the compiler has answered all that it can.
class Attempt {
 public:
  Attempt(const UserSource& source, const SourceUnit& unit, bool own_headers,
          const std::vector<LaunchedKernel>& kernels, CompiledFile file)
      : source_(source),
        unit_(unit),
        input_(input_for(unit, source.macros, own_headers)),
        code_(input_.code),
        file_(std::move(file)) {
    input_.folders = source.include_folders;
    input_.architecture = file_.architecture;
    for (const LaunchedKernel& kernel : kernels) questions_.push_back({kernel});
  }

  const std::string& log() const { return log_; }

  /// `finds_more` also takes the kernels that the text did not show, such as those that a macro makes.
  std::optional<CompiledFile> run(bool finds_more) {
    if (!compile()) return std::nullopt;
    if (finds_more && ask_about_others() && !compile()) return std::nullopt;
    for (std::size_t number = 0; number < questions_.size(); ++number) add_kernel(number);
    if (!missing_.empty()) {
      file_.notes.push_back(
          fmt::format("the device code compiles without {}, which cannot be found; if it matters, give its "
                      "folder with -I",
                      join(missing_, ", ")));
    }
    return std::move(file_);
  }

 private:
  bool compile() {
    for (;;) {
      input_.code = code_;
      for (std::size_t number = 0; number < questions_.size(); ++number) {
        const Question& question = questions_[number];
        if (question.kernel.instances.empty()) continue;
        input_.code +=
            question_about(fmt::format("{}(&{})", question.cast, question.kernel.instances[0]), number);
      }
      CompilerOutput output =
          file_.nvcc ? compile_with_nvcc(*file_.nvcc, input_) : compile_with_nvrtc(input_);
      if (!output.ptx.empty()) return take(std::move(output));
      // A header that is missing is the likeliest cause of whatever fails after it.
      if (missing_.empty()) log_ = output.log;
      if (!stand_in_for_header(output.log) && !withdraw_questions(output.log)) return false;
    }
  }

  bool take(CompilerOutput output) {
    file_.module = ptx::read_module(output.ptx, [&](const std::string& path) {
      return std::any_of(unit_.begin(), unit_.end(), [&](const SourceFile& file) {
        return same_file(file.path, path) || ends_with(path, "/" + file.path);
      });
    });
    for (std::string& path : file_.module.files)
      if (same_file(path, source_.path) || ends_with(path, "/" + source_.path)) path = source_.path;
    file_.code = std::move(output.code);
    return true;
  }

  bool stand_in_for_header(const std::string& log) {
    const std::string header = missing_header(log);
    if (header.empty() || contains(header, "..") ||
        input_.headers.size() > unit_.size() + most_missing_headers ||
        !input_.headers.emplace(header, "").second)
      return false;
    std::error_code unreadable;
    const bool is_systems =
        !contains(header, ".") || std::filesystem::exists("/usr/include/" + header, unreadable);
    if (!is_systems) missing_.push_back(header);
    return true;
  }

  bool withdraw_questions(const std::string& log) {
    bool any = false;
    for (std::size_t number = 0; number < questions_.size(); ++number) {
      Question& question = questions_[number];
      std::vector<std::string>& instances = question.kernel.instances;
      if (instances.empty() || !contains(log, question_mark(number))) continue;
      if (question.log.empty()) question.log = from_error_at(question_mark(number), log);
      instances.erase(instances.begin());
      any = true;
    }
    return any;
  }

  bool ask_about_others() {
    std::set<std::string> answered;
    for (std::size_t number = 0; number < questions_.size(); ++number) {
      if (const auto signature = answer_in(file_.module, number))
        answered.insert(without_template_arguments(demangled(signature->symbol).name));
    }
    const std::size_t asked = questions_.size();
    for (const ptx::Definition& entry : file_.module.definitions) {
      const auto [name, parameters] = demangled(entry.name);
      const std::string bare = without_template_arguments(name);
      // A library's own kernels have no line in the user's files. One instance stands for a template.
      if (!entry.is_kernel || entry.place.line == 0 || answered.count(bare) != 0) continue;
      if (bare != name) answered.insert(bare);
      const auto earlier = std::find_if(questions_.begin(), questions_.end(),
                                        [&](const Question& each) { return each.kernel.name == bare; });
      if (earlier != questions_.end()) earlier->kernel.name.clear();
      questions_.push_back(
          {{bare, "", {name}}, parameters.empty() ? "" : fmt::format("static_cast<void (*){}>", parameters)});
    }
    return questions_.size() > asked;
  }

  void add_kernel(std::size_t number) {
    const Question& question = questions_[number];
    const std::string& bare = question.kernel.name;
    if (const auto signature = answer_in(file_.module, number)) {
      auto [name, parameters] = demangled(signature->symbol);
      if (contains(source_.kernel, "<") && answers_to(bare, source_.kernel))
        name = bare + source_.kernel.substr(source_.kernel.find('<'));
      const bool taken =
          std::any_of(file_.kernels.begin(), file_.kernels.end(),
                      [&, &plain = name](const CompiledKernel& each) { return each.name == plain; });
      file_.kernels.push_back({taken ? name + parameters : name, *signature, question.kernel.launch});
      return;
    }
    // One that the compiler has never heard of is under an #if.
    const std::string last_word = bare.substr(bare.rfind(':') + 1);
    if (bare.empty() || contains(question.log, fmt::format("\"{}\" is undefined", last_word)) ||
        contains(question.log, fmt::format("no member \"{}\"", last_word)))
      return;
    const std::string advice = fmt::format("give its template arguments, as in --name '{}<...>'", bare);
    file_.kernels.push_back(
        {bare,
         {},
         {},
         question.log.empty()
             ? fmt::format("{} is a template over a number that no launch gives; {}", bare, advice)
             : fmt::format("{}\nIf it is a template, {}.", compile_failure(bare, question.log).what(),
                           advice)});
  }

  const UserSource& source_;
  const SourceUnit& unit_;
  CompilerInput input_;
  const std::string code_;
  CompiledFile file_;
  std::vector<std::string> missing_;  ///< The user's headers for which an empty file stands in.
  std::vector<Question> questions_;
  std::string log_;
};

bool is_complete(const CompiledFile& file) {
  return !file.kernels.empty() &&
         std::all_of(file.kernels.begin(), file.kernels.end(),
                     [](const CompiledKernel& each) { return each.refusal.empty(); });
}

/// Cooperative groups and CUB read every side of an index to find a thread's rank.
int axes_written(const SourceUnit& unit, const std::string& index, const char* accessor) {
  if (unit_mentions(unit, accessor) ||
      !(unit_mentions(unit, "cooperative_groups") || unit_mentions(unit, "cub::")))
    return 3;
  return unit_mentions(unit, index + ".z") ? 3 : unit_mentions(unit, index + ".y") ? 2 : 1;
}

/// The device code alone comes first. The whole may be needed for an instance that only host code makes.
std::optional<CompiledFile> compile_unit(const UserSource& source, const SourceUnit& whole,
                                         const std::vector<LaunchedKernel>& kernels, bool finds_more,
                                         CompiledFile file, std::string& log) {
  const SourceUnit alone = without_host_code(whole);
  file.thread_axes = axes_written(alone, "threadIdx", "thread_index");
  file.block_axes = axes_written(alone, "blockIdx", "group_index");
  Attempt first(source, alone, true, kernels, file);
  std::optional<CompiledFile> compiled = first.run(finds_more);
  if (log.empty()) log = first.log();
  const bool has_host_code = whole.size() > 1 || alone.back().code != whole.back().code;
  if (!file.nvcc || !has_host_code || (compiled && is_complete(*compiled))) return compiled;
  std::optional<CompiledFile> with_host_code = Attempt(source, whole, false, kernels, file).run(finds_more);
  return with_host_code ? with_host_code : compiled;
}

/// As when it has no host compiler that it accepts, or does not know the device.
bool nvcc_is_broken(const std::string& log) {
  return contains(log, "host_config.h") || contains(log, "nvcc fatal") || !contains(log, "error");
}

}  // namespace

CompiledFile compile_file(const UserSource& source, int architecture, std::optional<std::string> nvcc) {
  const SourceUnit unit = unit_of({source.path, source.code}, source.include_folders);
  const bool launches = contains(source.code, "<<<");
  const auto includer = launches ? std::nullopt : unit_that_includes(source.path, source.include_folders);
  std::vector<LaunchedKernel> kernels =
      launched_kernels(includer.value_or(unit), source.macros, source.kernel);
  const auto keep = [&](const auto& wanted) {
    kernels.erase(std::stable_partition(kernels.begin(), kernels.end(), wanted), kernels.end());
  };
  keep([&](const LaunchedKernel& kernel) {
    return std::any_of(unit.begin(), unit.end(),
                       [&](const SourceFile& file) { return same_file(file.path, kernel.file); });
  });
  const auto is_named = [&](const LaunchedKernel& kernel) { return answers_to(kernel.name, source.kernel); };
  const bool found_by_name = std::any_of(kernels.begin(), kernels.end(), is_named);
  if (found_by_name) keep(is_named);
  if (!found_by_name && contains(source.kernel, "<"))
    kernels.push_back({without_template_arguments(source.kernel), source.path, {source.kernel}});

  std::string log;
  const CompiledFile blank{
      std::move(nvcc),
      fmt::format("{}{}", architecture, architecture == 90 && unit_mentions(unit, "wgmma") ? "a" : "")};
  std::optional<CompiledFile> alone = compile_unit(source, unit, kernels, !found_by_name, blank, log);
  if (!alone && blank.nvcc && nvcc_is_broken(log)) {
    CompiledFile file = compile_file(source, architecture, std::nullopt);
    file.notes.push_back(
        fmt::format("NVRTC compiled it, since nvcc fails: {}", log.substr(0, log.find('\n'))));
    return file;
  }
  if (includer && !(alone && is_complete(*alone))) {
    // A header may lean on what its includer defines first.
    const SourceFile& outer = includer->back();
    UserSource wider = source;
    std::vector<std::string>& folders = wider.include_folders;
    folders.insert(folders.begin(), std::filesystem::path(outer.path).parent_path());
    for (std::string& folder : folders_beside(outer, folders)) folders.push_back(std::move(folder));
    if (auto file = compile_unit(wider, unit_of(outer, folders), kernels, false, blank, log)) {
      file->notes.push_back(
          fmt::format("it does not compile alone, so it was compiled as part of {}", outer.path));
      return std::move(*file);
    }
  }
  if (!alone) throw compile_failure(source.path, log);
  return std::move(*alone);
}

IndexUse index_use_of(const ptx::Module& part, const CompiledFile& file) {
  const std::string text = part.printed();
  const auto axes = [&](const std::string& index, int most) {
    int sides = most;
    while (sides > 0 && !contains(text, fmt::format("%{}.{}", index, "xyz"[sides - 1]))) --sides;
    return sides;
  };
  return {axes("tid", file.thread_axes), axes("ctaid", file.block_axes), contains(text, "%nctaid"),
          contains(text, ".extern .shared")};
}

Bytes spills_in(const std::string& report, const ptx::Module& part) {
  double bytes = 0;
  for (const ptx::Definition& function : part.definitions) {
    const std::size_t at = report.find(fmt::format("properties for {}\n", function.name));
    const std::size_t figures = report.find("frame,", at);
    unsigned stores = 0;
    unsigned loads = 0;
    if (function.body && figures != std::string::npos)
      std::sscanf(report.c_str() + figures, "frame, %9u bytes spill stores, %9u", &stores, &loads);
    bytes += stores + loads;
  }
  return Bytes(bytes);
}

}  // namespace headroom::cuda
