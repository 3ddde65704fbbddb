#include "io/classes.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t max_classes = 100'000;

/// Collective. Every rank's classes.
std::set<std::string> gather_classes(Communicator& comm, const std::vector<std::string>& mine) {
  Message message;
  for (const std::string& name : mine) message.put_array(name);
  std::set<std::string> all;
  for (Message& theirs : comm.all_gather(std::move(message))) {
    while (theirs.has_more()) all.insert(theirs.take_text());
  }
  return all;
}

/// Labels are taken as they are written, so a slip in typing makes a class of its own.
void warn_of_slips(const Context& context, const LabelColumn& labels, const std::set<std::string>& classes,
                   int64_t labelled) {
  if (classes.size() == labelled && labelled >= 4) {
    context.monitor.warn(labels.origin + " gives every row a class of its own; are these names rather than labels?");
  }
  std::unordered_map<std::string, std::string_view> spellings;
  for (const std::string& name : classes) {
    std::string key;
    for (const unsigned char c : name) {
      if (c != ' ' && c != '_') key += static_cast<char>(std::tolower(c));
    }
    if (key.ends_with('.')) key.pop_back();
    const auto [earlier, is_new] = spellings.try_emplace(key, name);
    if (is_new) continue;
    return context.monitor.warn(fmt::format("{}: {} and {} are different classes; if they are one, spell them alike",
                                            labels.origin, shown(earlier->second), shown(name)));
  }
}

void report_matches(const Context& context, const LabelColumn& labels, int64_t labelled) {
  const int64_t rows = labels.values->size();
  if (labels.unmatched.empty()) {
    if (labelled == 0) context.monitor.warn(labels.origin + " gives no row a label");
    if (labelled == 0 || labelled == rows) return;
    return context.monitor.note(fmt::format("{}: {} of {} rows have a label", labels.origin, labelled, rows));
  }
  if (labelled == 0) throw InputError(labels.unmatched);
  const std::string finding =
      fmt::format("{}: {} of {} samples matched a label by name", labels.origin, labelled, rows);
  labelled == rows ? context.monitor.note(finding)
                   : context.monitor.warn(finding + "; the others are left out of votes and scores");
}

}  // namespace

Classes::Classes(const Context& context, const LabelColumn& labels, std::vector<int32_t>* codes) {
  if (!labels.values) return;
  Communicator& comm = context.comm;
  std::vector<std::string> mine;  // in the order met
  int64_t labelled = 0;
  const auto require_few = [&](size_t classes) {
    if (classes <= max_classes) return;
    throw InputError(fmt::format("{} has labels of over {} classes; choose others", labels.origin, max_classes));
  };
  comm.agree([&] {
    const Range rows = comm.share(labels.values->size());
    ColumnCursor cursor(labels.values.get(), rows);
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string label = cursor.next();
      if (!label.empty() && codes_.try_emplace(label, mine.size()).second) mine.push_back(label);
      require_few(mine.size());
      labelled += label.empty() ? 0 : 1;
      if (codes != nullptr) codes->push_back(code(label));
    }
  });
  std::set<std::string> used = gather_classes(comm, mine);
  require_few(used.size());
  labelled = comm.sum(labelled);
  report_matches(context, labels, labelled);
  warn_of_slips(context, labels, used, labelled);

  if (!used.empty()) {
    for (const std::string& name : labels.order) {
      if (used.erase(name) > 0 || labels.keep_unused) names_.push_back(name);
    }
  }
  const auto unlisted = names_.insert(names_.end(), used.begin(), used.end());
  std::ranges::stable_sort(unlisted, names_.end(), {},
                           [](const std::string& name) { return parse_number(name).value_or(INFINITY); });
  codes_.clear();
  for (const std::string& name : names_) codes_.try_emplace(name, &name - names_.data());
  if (codes == nullptr) return;
  std::vector<int32_t> final_codes(mine.size());
  std::ranges::transform(mine, final_codes.begin(), [&](const std::string& name) { return code(name); });
  for (int32_t& place : *codes) place = place < 0 ? -1 : final_codes[place];
  if (names_.empty()) codes->clear();
}

}  // namespace aitch
