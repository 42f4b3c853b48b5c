#include "machine/collectors/injected/cuda/python_learning.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "analysis/model/embedded.hpp"
#include "machine/collectors/injected/host_process.hpp"

namespace headroom {
const EmbeddedFiles& python_learner();
}

namespace headroom::spool {
namespace {

std::atomic<bool> window_is_open{false};
PythonLearning* the_learning = nullptr;

}  // namespace

/// A PyObject is a `void` here.
struct PythonLearning::Interpreter {
  struct Method {
    const char* name;
    void* (*function)(void*, void*);
    int flags;
    const char* help;
  };
  static constexpr int one_argument = 8;  // METH_O
  static constexpr int whole_file = 257;  // Py_file_input

  template <class Function>
  Function* find(const char* name) {
    void* found = ::dlsym(RTLD_DEFAULT, name);
    complete = complete && found != nullptr;
    return reinterpret_cast<Function*>(found);
  }
  static const Interpreter& get() {
    static const Interpreter python;
    return python;
  }

  bool complete = true;
  int (*is_running)() = find<int()>("Py_IsInitialized");
  int (*call_later)(int (*)(void*), void*) = find<int(int (*)(void*), void*)>("Py_AddPendingCall");
  void* (*compile)(const char*, const char*,
                   int) = find<void*(const char*, const char*, int)>("Py_CompileString");
  void* (*evaluate)(void*, void*, void*) = find<void*(void*, void*, void*)>("PyEval_EvalCode");
  void* (*builtins)() = find<void*()>("PyEval_GetBuiltins");
  void* (*value)(const char*, ...) = find<void*(const char*, ...)>("Py_BuildValue");
  void* (*item)(void*, const char*) = find<void*(void*, const char*)>("PyDict_GetItemString");
  void* (*call)(void*, const char*, ...) = find<void*(void*, const char*, ...)>("PyObject_CallFunction");
  void* (*call_method)(void*, const char*, const char*,
                       ...) = find<void*(void*, const char*, const char*, ...)>("PyObject_CallMethod");
  void* (*function)(Method*, void*, void*) = find<void*(Method*, void*, void*)>("PyCFunction_NewEx");
  long (*as_long)(void*) = find<long(void*)>("PyLong_AsLong");
  void (*release)(void*) = find<void(void*)>("Py_DecRef");
  int (*error_is)(void*) = find<int(void*)>("PyErr_ExceptionMatches");
  void (*clear_error)() = find<void()>("PyErr_Clear");
  void** ordinary_error = find<void*>("PyExc_Exception");
};

bool is_learning() { return window_is_open; }

PythonLearning::PythonLearning(Writer& writer, std::function<void(bool)> on_change)
    : writer_(writer),
      on_change_(std::move(on_change)),
      possible_(Interpreter::get().complete && Interpreter::get().is_running() != 0) {
  the_learning = this;
}

void PythonLearning::ask_for(bool open) {
  const Interpreter& python = Interpreter::get();
  wanted_ = open;
  if (!possible_ || python.is_running() == 0 || pending_.exchange(true)) return;
  if (python.call_later(in_main_thread, this) != 0) pending_ = false;
}

/// A result of -1 raises the pending exception in the program, as a KeyboardInterrupt must be.
int PythonLearning::in_main_thread(void* self) {
  PythonLearning& learning = *static_cast<PythonLearning*>(self);
  const bool due = learning.writer_.in_own_process() && learning.wanted_ != is_learning();
  const bool fine = !due || learning.toggle();
  learning.pending_ = false;
  return fine ? 0 : -1;
}

void* PythonLearning::make_learner() {
  const Interpreter& python = Interpreter::get();
  static Interpreter::Method tell = {"tell", told, Interpreter::one_argument, nullptr};
  const std::string source(python_learner().front().content);
  // torch.compile takes up any frame that starts within its function, but for those whose file is named so.
  void* code = python.compile(source.c_str(), "<frozen importlib: headroom>", Interpreter::whole_file);
  if (code == nullptr) return nullptr;
  void* names = python.value("{sOss}", "__builtins__", python.builtins(), "__name__", "headroom_learner");
  if (names == nullptr || python.evaluate(code, names, names) == nullptr) return nullptr;
  return python.call(python.item(names, "Learner"), "(O)", python.function(&tell, nullptr, nullptr));
}

bool PythonLearning::toggle() {
  const Interpreter& python = Interpreter::get();
  if (learner_ == nullptr) learner_ = make_learner();
  if (learner_ == nullptr) {
    possible_ = false;
    if (python.error_is(*python.ordinary_error) == 0) return false;
    python.clear_error();
    return true;
  }
  if (!is_learning()) files_ = writer_.name_beside() + "-" + std::to_string(windows_);
  void* goes_on = python.call_method(learner_, "toggle", "ss", (files_ + learned_files[0]).c_str(),
                                     (files_ + learned_files[1]).c_str());
  if (goes_on == nullptr) return false;
  possible_ = python.as_long(goes_on) != 0 || is_learning();
  python.release(goes_on);
  return true;
}

void* PythonLearning::told(void* /*unused*/, void* stage) {
  const Interpreter& python = Interpreter::get();
  the_learning->reach(static_cast<Learning>(python.as_long(stage)));
  return python.value("");
}

void PythonLearning::reach(Learning stage) {
  const Nanos time = now();
  if (stage == Learning::starting) {
    window_is_open = true;
    opened_ = time;
  }
  if (stage == Learning::starting || stage == Learning::stopping) {
    pausing_ = time;
    return;
  }
  writer_.write(timed_record(Kind::span, SpanKind::tracing, pausing_, time, thread_id()));
  if (stage == Learning::stopped) {
    window_is_open = wanted_ = false;
    ++windows_;
    writer_.write(timed_record(Kind::span, SpanKind::learning, opened_, time, thread_id()));
    Record record;
    record.kind = Kind::learned;
    record.name = writer_.intern(files_);
    record.amount = static_cast<std::uint64_t>(now(CLOCK_REALTIME) - now());
    writer_.write(record);
  }
  on_change_(stage == Learning::started);
}

}  // namespace headroom::spool
