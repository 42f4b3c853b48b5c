#include "cli/kernel_child.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "analysis/documents/documents.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/kernel_setup.hpp"
#include "analysis/present/words/words.hpp"
#include "headroom/error.hpp"
#include "machine/system/process.hpp"

namespace headroom {
namespace {

/// A record is its kind's letter, its text, and a zero byte.
enum Record : char {
  own_step = 's',
  users_step = 'k',
  kernel_names = 'n',
  next_kernel = 'b',
  answer_so_far = 'a',
  left_out = 'l',
  bad_input = 'i',
  device_failure = 'd'
};

/// Compilers and drivers get longer than a kernel does.
Seconds own_limit(Seconds kernels_limit) { return std::max(kernels_limit, Seconds(120)); }

/// SIGALRM ends the process even while a driver holds every thread.
void end_process_in(Seconds time) {
  itimerval timer{};
  timer.it_value.tv_sec = static_cast<time_t>(time.value());
  timer.it_value.tv_usec = static_cast<suseconds_t>(std::fmod(time.value(), 1) * 1e6);
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

/// Takes standard output for the records, so that a kernel's printf cannot get among them.
std::FILE* private_output() {
  std::FILE* records = ::fdopen(::dup(STDOUT_FILENO), "w");
  ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
  return records;
}

constexpr const char* crash_advice =
    "It may index outside its buffers: give their lengths and its arguments with --arg, and its launch with "
    "--block and --grid";

/// What a child told of one kernel, or of the time before the first.
struct Story {
  std::string step = "its start";
  bool in_kernel = false;
  std::string answer;
  std::string refusal;
  std::optional<std::string> failure;
};

std::vector<Story> read_records(const std::string& output, std::vector<std::string>& names) {
  std::vector<Story> stories(1);
  std::vector<std::string> records = split(output, '\0');
  if (!records.empty()) records.pop_back();  // Whatever follows the last zero byte is incomplete.
  for (const std::string& record : records) {
    if (record.empty()) continue;
    const std::string body = record.substr(1);
    if (record[0] == bad_input) throw InputError(body);
    if (record[0] == kernel_names) names = split(body, '\n');
    Story& story = record[0] == next_kernel ? stories.emplace_back() : stories.back();
    if (record[0] == answer_so_far) story.answer = body;
    if (record[0] == left_out) story.refusal = body;
    if (record[0] == device_failure) story.failure = body;
    if (record[0] != own_step && record[0] != users_step) continue;
    story.step = body;
    story.in_kernel = record[0] == users_step;
  }
  return stories;
}

/// How the child came to end in this story.
std::string ending_of(const Story& story, const ChildResult& child, Seconds limit) {
  if (child.signal == SIGALRM && story.in_kernel) {
    return fmt::format(
        "the kernel did not finish within the time limit of {} and was stopped, in {}. If it only needs "
        "longer, raise --time-limit; "
        "otherwise look for a loop that never ends, or a barrier that some threads skip",
        to_text(limit), story.step);
  }
  if (child.signal == SIGALRM)
    return fmt::format("{} ran past its time limit of {}", story.step, to_text(own_limit(limit)));
  const std::string cause = story.failure.value_or("its process " + ending_text(child));
  if (story.in_kernel)
    return fmt::format("the kernel crashed in {}: {}. {}", story.step, cause, crash_advice);
  const std::string last_words(story.failure ? "" : trim(child.errors.substr(0, 2000)));
  return fmt::format("the run failed in {}: {}{}{}", story.step, cause, last_words.empty() ? "" : "\n",
                     last_words);
}

Answer answer_of_left_out(const std::string& name, const std::string& error) {
  Answer answer;
  answer.verdicts = {not_run(error)};
  answer.verdicts.front().label = name;
  answer.kernel = KernelSummary{name};
  return answer;
}

}  // namespace

void serve_kernel(const KernelRequest& request, Seconds limit) {
  const rlimit no_core_file{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(SIGALRM, SIG_DFL);
  std::FILE* records = private_output();
  std::string last;
  const auto send = [&](Record kind, const std::string& body) {
    if (last == static_cast<char>(kind) + body) return;
    last = static_cast<char>(kind) + body;
    std::fwrite(last.c_str(), 1, last.size() + 1, records);
    std::fflush(records);
  };
  KernelWatch watch;
  watch.on_step = [&](const std::string& step, bool users_code) {
    send(users_code ? users_step : own_step, step);
    end_process_in(users_code ? limit : own_limit(limit));
  };
  watch.on_kernels = [&](const std::vector<std::string>& names) { send(kernel_names, join(names, "\n")); };
  watch.on_kernel = [&](std::size_t place) { send(next_kernel, std::to_string(place)); };
  watch.on_answer = [&](const Answer& answer) { send(answer_so_far, to_json(answer)); };
  watch.on_refusal = [&](const std::string& error) { send(left_out, error); };
  try {
    judge_kernels(request, watch);
  } catch (const InputError& error) {
    send(bad_input, error.what());
  } catch (const std::exception& error) {
    send(device_failure, error.what());
  }
  std::exit(0);
}

Answer kernel_in_child(const std::vector<std::string>& arguments, Seconds limit) {
  std::vector<std::string> names;
  std::vector<Answer> answers;
  // A new child takes over after the kernel that ended the last one.
  do {
    ChildCommand command{arguments};
    command.arguments.insert(command.arguments.begin() + 1, fmt::format("--child={}", answers.size()));
    command.arguments.insert(command.arguments.begin(), own_executable());
    const ChildResult child = run_captured(command);
    const std::vector<Story> stories = read_records(child.output, names);
    if (stories.size() == 1 || (names.size() == 1 && stories.back().answer.empty()))
      throw DeviceError(ending_of(stories.back(), child, limit));
    for (auto story = stories.begin() + 1; story != stories.end(); ++story) {
      const std::string error = story->refusal.empty() ? ending_of(*story, child, limit) : story->refusal;
      answers.push_back(story->answer.empty()
                            ? answer_of_left_out(names.at(answers.size()), error)
                            : std::get<Answer>(parse_document(story->answer, "the kernel's result")));
    }
  } while (answers.size() < names.size());
  return side_by_side(std::move(answers));
}

}  // namespace headroom
