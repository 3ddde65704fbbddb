#include "store/performance.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/erase.hpp>
#include <nlohmann/json.hpp>

#include "kernels/instruction_set.hpp"

namespace aitch {
namespace {

/// The longest first.
std::vector<std::string> folders_of(std::vector<std::string> paths, const std::vector<std::string>& more) {
  paths.insert(paths.end(), more.begin(), more.end());
  std::vector<std::string> folders;
  for (const std::string& path : paths) {
    const std::string whole = path.substr(0, path.find_last_not_of('/') + 1);
    if (const std::string parent = whole.substr(0, whole.rfind('/') + 1); parent.size() > 1) folders.push_back(parent);
  }
  std::ranges::sort(folders, std::greater(), &std::string::size);
  return folders;
}

std::string without(const std::vector<std::string>& folders, std::string text) {
  for (const std::string& folder : folders) boost::erase_all(text, folder);
  return text;
}

std::string shown_command(std::vector<std::string> words, const std::vector<std::string>& outputs,
                          const std::vector<std::string>& folders) {
  for (std::string& word : std::span(words).subspan(words.empty() ? 0 : 1)) {
    for (const std::string& output : outputs) {
      const bool joined = word == "-o" + output || (word.starts_with("--") && word.ends_with("=" + output));
      if (!output.empty() && (word == output || joined)) word.replace(word.size() - output.size(), output.size(), "…");
    }
    word = without(folders, word);
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

Json describe_performance(const Context& context, const std::vector<std::string>& command,
                          const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
  const std::vector<std::string> folders = folders_of(inputs, outputs);
  const auto cleaned = [&](std::vector<std::string> texts) {
    for (std::string& text : texts) text = without(folders, text);
    return texts;
  };
  Json phases = Json::array();
  for (const PhaseReport& phase : context.monitor.report()) {
    phases.push_back(
        {{"name", phase.name},
         {"seconds", {{"least", phase.seconds.least}, {"mean", phase.seconds.mean}, {"most", phase.seconds.most}}},
         {"bytes_exchanged", phase.bytes_exchanged},
         {"peak_memory_bytes", phase.peak_memory_bytes}});
  }
  Json profile = Json::array();
  double total = 0;
  for (const auto& [name, seconds] : context.monitor.profile()) {
    total += seconds.own_work + seconds.repeated_work + seconds.messages + seconds.waiting;
    profile.push_back({{"name", name.empty() ? "other" : name},
                       {"own_work", seconds.own_work},
                       {"repeated_work", seconds.repeated_work},
                       {"messages", seconds.messages},
                       {"waiting", seconds.waiting},
                       {"collective_calls", seconds.calls}});
  }
  return {{"ranks", context.comm.size()},
          {"threads", context.comm.ranks_in_process()},
          {"instruction_set", kernels::instruction_set()},
          {"seconds", total},
          {"bytes_exchanged", context.comm.wrapping_sum(context.comm.bytes_sent())},
          {"peak_memory_bytes", context.comm.max(static_cast<int64_t>(peak_memory_bytes()))},
          {"phases", phases},
          {"profile", profile},
          {"command", shown_command(command, outputs, folders)},
          {"notes", cleaned(context.monitor.told())},
          {"warnings", cleaned(context.monitor.warnings())}};
}

}  // namespace aitch
