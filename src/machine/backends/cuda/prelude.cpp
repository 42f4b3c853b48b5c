#include "machine/backends/cuda/prelude.hpp"

#include <algorithm>

#include "analysis/model/text.hpp"
#include "machine/source/directives.hpp"

namespace headroom::cuda {
namespace {

// Each parameter becomes a number: its size, then from bit 16 a lane's size, from 24 its `Scalar`, from 26
// its `Passing`, and in 28 whether it points to const.
constexpr const char* signature_templates = R"(
namespace headroom_signature {
template <class T> struct Lane { static const unsigned code = __is_enum(T) ? sizeof(T) << 16 | 2 << 24 : 0; };
#define HEADROOM_LANE(T, kind) template <> struct Lane<T> { static const unsigned code = sizeof(T) << 16 | kind << 24; };
HEADROOM_LANE(float, 1) HEADROOM_LANE(double, 1) HEADROOM_LANE(char, 2) HEADROOM_LANE(signed char, 2)
HEADROOM_LANE(short, 2) HEADROOM_LANE(int, 2) HEADROOM_LANE(long, 2) HEADROOM_LANE(long long, 2)
HEADROOM_LANE(bool, 3) HEADROOM_LANE(unsigned char, 3) HEADROOM_LANE(unsigned short, 3) HEADROOM_LANE(unsigned, 3)
HEADROOM_LANE(unsigned long, 3) HEADROOM_LANE(unsigned long long, 3)
template <class T, class = void> struct Value { static const unsigned code = sizeof(T) | Lane<T>::code; };
template <class T> struct Value<T, decltype(void(&T::x))> {
  static const unsigned code = sizeof(T) | Lane<decltype(T::x)>::code;
};
template <class T, decltype(sizeof 0) N> struct Value<T[N], void> {
  static const unsigned code = sizeof(T[N]) | (Value<T>::code & ~0xFFFFu);
};
template <> struct Value<void, void> : Value<unsigned char> {};
template <class T> struct Value<T*, void> { static const unsigned code = sizeof(T*) | 3 << 26; };
template <class T> struct Target { static const unsigned code = Value<T>::code | 1 << 26; };
template <class T> struct Target<const T> { static const unsigned code = Target<T>::code | 1 << 28; };
template <class T> struct Target<volatile T> : Target<T> {};
template <class T> struct Target<const volatile T> : Target<const T> {};
template <class T> struct Code : Value<T> {};
template <class T> struct Code<T*> : Target<T> {};
template <class T> struct Code<T* __restrict__> : Target<T> {};
template <unsigned... Codes> struct List { unsigned codes[sizeof...(Codes) + 1] = {Codes..., 0}; };
template <class... Parameters> __host__ __device__ List<Code<Parameters>::code...> list(void (*)(Parameters...));
}
)";

constexpr std::pair<const char*, const char*> usual_types[] = {
    {"int8_t", "signed char"},
    {"uint8_t", "unsigned char"},
    {"int16_t", "short"},
    {"uint16_t", "unsigned short"},
    {"int32_t", "int"},
    {"uint32_t", "unsigned"},
    {"int64_t", "long"},
    {"uint64_t", "unsigned long"},
    {"uintptr_t", "unsigned long"},
    {"uint", "unsigned"},
    {"ushort", "unsigned short"},
    {"ulong", "unsigned long"},
};

constexpr std::pair<const char*, const char*> usual_constants[] = {
    {"FLT_MAX", "3.402823466e+38f"},
    {"FLT_MIN", "1.175494351e-38f"},
    {"FLT_EPSILON", "1.192092896e-07f"},
    {"DBL_MAX", "1.7976931348623157e+308"},
    {"INT_MAX", "2147483647"},
    {"INT_MIN", "(-2147483647 - 1)"},
    {"UINT_MAX", "4294967295u"},
    {"M_PI", "3.14159265358979323846"},
    {"INFINITY", "__int_as_float(0x7f800000)"},
    {"NAN", "__int_as_float(0x7fffffff)"},
};

std::string line_mark(std::string_view path) {
  std::string mark = "#line 1 \"";
  // The compiler copies the name into the PTX with no escapes.
  for (const char letter : path) mark += letter == '"' || letter == '\\' || letter == '\n' ? '_' : letter;
  return mark + "\"\n";
}

std::string name_for_header(std::size_t number) { return fmt::format("headroom_header_{}.h", number); }

/// It includes the unit's headers by their numbers, since a name may mean different files in different
/// folders.
std::string with_numbered_headers(const SourceFile& file, const SourceUnit& unit) {
  std::string code = file.code;
  const Tokens names = read_directives(file.code).includes;
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    const auto path = file.headers.find(std::string(*name));
    for (std::size_t number = 0; path != file.headers.end() && number + 1 < unit.size(); ++number) {
      if (unit[number].path == path->second)
        code.replace(name->data() - file.code.data(), name->size(), name_for_header(number));
    }
  }
  return code;
}

}  // namespace

const std::vector<const char*>& stand_in_headers() {
  static const std::vector<const char*> names = {"assert.h",
                                                 "cassert",
                                                 "cfloat",
                                                 "chrono",
                                                 "climits",
                                                 "cmath",
                                                 "cstddef",
                                                 "cstdint",
                                                 "cstdio",
                                                 "cstdlib",
                                                 "cstring",
                                                 "cuda.h",
                                                 "float.h",
                                                 "cuda_runtime.h",
                                                 "cuda_runtime_api.h",
                                                 "iostream",
                                                 "limits.h",
                                                 "math.h",
                                                 "stddef.h",
                                                 "device_launch_parameters.h",
                                                 "stdint.h",
                                                 "stdio.h",
                                                 "stdlib.h",
                                                 "string.h",
                                                 "time.h",
                                                 "vector",
                                                 "cublas_v2.h",
                                                 "cublasLt.h",
                                                 "cudnn.h",
                                                 "cufft.h",
                                                 "curand.h",
                                                 "cusparse.h",
                                                 "cuda_profiler_api.h",
                                                 "algorithm",
                                                 "string",
                                                 "fstream",
                                                 "sstream",
                                                 "iomanip",
                                                 "random",
                                                 "unistd.h",
                                                 "sys/time.h"};
  return names;
}

CompilerInput input_for(const SourceUnit& unit, const std::string& macros, bool own_headers) {
  const auto has = [&](const std::string& words) {
    return std::any_of(unit.begin(), unit.end(),
                       [&](const SourceFile& file) { return contains(file.code, words); });
  };
  std::string code = "namespace std { using ::size_t; }\n";
  for (const auto& [name, type] : usual_types) {
    if (!has(name) || has(fmt::format(" {};", name)) || has(fmt::format("using {} ", name))) continue;
    code += fmt::format("typedef {1} {0}; namespace std {{ using ::{0}; }}\n", name, type);
  }
  for (const auto& [name, value] : usual_constants) {
    if (!has(name) || has(fmt::format("#define {} ", name)) || has(fmt::format(" {} = ", name))) continue;
    code += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  }
  // The user's -D macros would reach into the templates, so they come after them.
  code += signature_templates;
  const auto text_of = [&](const SourceFile& file) {
    return line_mark(file.path) + (own_headers ? with_numbered_headers(file, unit) : file.code) + "\n";
  };
  CompilerInput input{code + macros + text_of(unit.back())};
  for (std::size_t number = 0; own_headers && number + 1 < unit.size(); ++number)
    input.headers[name_for_header(number)] = text_of(unit[number]);
  return input;
}

std::string question_mark(std::size_t number) { return fmt::format("headroom_kernel_{}_", number); }

std::string question_about(const std::string& kernel, std::size_t number) {
  return fmt::format(
      "{0}extern \"C\" {{ __global__ void {1}(void** to) {{ *to = (void*){2}; }} "
      "__device__ decltype(headroom_signature::list({2})) {1}types; }}\n",
      line_mark(question_mark(number)), question_mark(number), kernel);
}

std::optional<Signature> answer_in(const ptx::Module& module, std::size_t number) {
  const ptx::Definition* asker = module.find(question_mark(number));
  const ptx::Definition* types = module.find(question_mark(number) + "types");
  if (asker == nullptr || !asker->body || types == nullptr) return std::nullopt;
  const ptx::Definition* kernel = nullptr;
  for (const ptx::Statement& each : *asker->body)
    if (each.is("mov") && kernel == nullptr) kernel = module.find(each.operands.back());
  if (kernel == nullptr || !kernel->is_kernel) return std::nullopt;
  // These are bytes, and the zeros at their end are left out.
  const std::string_view head = types->head;
  const std::vector<std::string_view> bytes =
      ptx::words_of(head.substr(std::min(head.find('='), head.size())));
  Signature signature{kernel->name};
  for (std::size_t first = 0; first < 4 * kernel->parameters.size(); first += 4) {
    int code = 0;
    for (std::size_t at = first; at < std::min(first + 4, bytes.size()); ++at)
      code |= static_cast<int>(ptx::integer_in(bytes[at]).value_or(0)) << 8 * (at - first);
    Parameter& parameter = signature.parameters.emplace_back();
    parameter.element = {static_cast<Scalar>(code >> 24 & 3), std::max(1, code >> 16 & 0xFF), code & 0xFFFF};
    parameter.passing = static_cast<Passing>(code >> 26 & 3);
    parameter.read_only = (code >> 28 & 1) != 0;
  }
  return signature;
}

}  // namespace headroom::cuda
