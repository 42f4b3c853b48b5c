#include "analysis/ingest/sentence/restate.hpp"

#include <algorithm>
#include <set>

#include "analysis/ingest/sentence/sentence.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace prose {
namespace {

constexpr std::size_t most_listed = 8;

}  // namespace

Words values_of(const Mentions& mentions) {
  Words values;
  for (const Mention& mention : mentions) values.push_back(mention.value);
  return values;
}

Words distinct(const Words& values) {
  std::set<std::string> seen;
  Words kept;
  for (const std::string& value : values) {
    if (seen.insert(lower(join(split(value, ' '), ""))).second) kept.push_back(value);
  }
  return kept;
}

std::string listed(const Words& values) {
  Words some = distinct(values);
  const std::size_t more = some.size() - std::min(some.size(), most_listed);
  some.resize(some.size() - more);
  return join(some, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

Words things_found(const Passage& passage) {
  Words lines;
  const std::pair<const char*, std::vector<Topic>> kinds[] = {
      {"devices", {Topic::device, Topic::memory, Topic::link}},
      {"operations", {Topic::op, Topic::bare_copy, Topic::bare_access, Topic::other_work}},
      {"models", {Topic::model, Topic::weights}},
      {"sizes", {Topic::size, Topic::elements, Topic::shape}},
      {"times", {Topic::time}},
      {"rates", {Topic::rate}},
      {"peaks", {Topic::peak}},
      {"other", {Topic::range, Topic::aside}}};
  for (const auto& [heading, topics] : kinds) {
    Words all;
    for (const Topic topic : topics) {
      for (const std::string& value : values_of(passage.mentions(topic))) all.push_back(value);
    }
    if (!all.empty()) lines.push_back(fmt::format("{:<11} {}", heading, listed(all)));
  }
  return lines;
}

std::string command_line(const ExplainRequest& request, const Words& open) {
  std::string command = "headroom explain";
  const auto add_all = [&](const char* flag, const char* placeholder,
                           const std::vector<std::string>& values) {
    for (const std::string& value : values) command += fmt::format(" {} {}", flag, for_shell(value));
    if (values.empty() && std::find(open.begin(), open.end(), flag) != open.end())
      command += fmt::format(" {} {}", flag, placeholder);
  };
  const auto add = [&](const char* flag, const char* placeholder, const std::string& value) {
    add_all(flag, placeholder, value.empty() ? std::vector<std::string>{} : std::vector{value});
  };
  add("--device", "NAME", request.device);
  add("--profile", "FILE", request.profile);
  add("--peak", "RATE", request.peak);
  add("--memory", "TEXT", request.memory);
  add("--sockets", "N", request.sockets);
  add("--link", "TEXT", request.link);
  add("--clocks", "max", request.clocks);
  add("--power-mode", "NAME", request.power_mode);
  add_all("--op", "OP", request.op);
  add_all("--model", "MODEL", request.model);
  add_all("--quant", "Q", request.quant);
  add_all("--context", "N", request.context);
  add_all("--shape", "MxNxK", request.shape);
  add_all("--batch", "B", request.batch);
  add_all("--size", "SIZE", request.size);
  add_all("--bytes", "SIZE", request.bytes);
  add_all("--time", "TIME", request.time);
  add_all("--rate", "RATE", request.rate);
  add_all("--timing", "HOW", request.timing);
  add_all("--flops", "N", request.flops);
  add_all("--dtype", "TYPE", request.dtype);
  add_all("--accumulate", "TYPE", request.accumulate);
  add_all("--host-memory", "KIND", request.host_memory);
  add_all("--threads", "N", request.threads);
  add_all("--gpus", "N", request.gpus);
  add_all("--grid", "G", request.grid);
  add_all("--block", "B", request.block);
  return command;
}

}  // namespace prose

std::string reading_note(const Sentence& sentence) {
  std::vector<std::string> remarks;
  if (sentence.counts_copy_twice)
    remarks.emplace_back("a copy's --rate counts the bytes read plus those written");
  if (!sentence.unused.empty()) remarks.push_back("not used: " + prose::listed(sentence.unused));
  return "Read as: " + sentence.command + (remarks.empty() ? "" : " (" + join(remarks, "; ") + ")");
}

std::string why_incomplete(const Sentence& sentence) {
  std::string message = "the text does not settle the question.";
  for (const std::string& doubt : sentence.doubts) message += "\n  " + doubt;
  if (!sentence.found.empty()) message += "\nFound:";
  for (const std::string& line : sentence.found) message += "\n  " + line;
  return message + "\nCheck and complete this command:\n  " + sentence.command;
}

}  // namespace headroom
