#include "present/parts.hpp"

#include <set>

#include <fmt/format.h>

#include "present/charts.hpp"
#include "present/findings.hpp"

namespace aitch::report {

Html page_title(Field summary) {
  return fmt::format("aitch {}: {}", escaped(summary["kind"], name_bytes),
                     escaped(without_folder(summary["data"]["name"].text()), name_bytes));
}

Html data_line(Field data) {
  Html text = fmt::format("{} rows of {} bins, {}", counted(data["rows"]), counted(data["bins"]),
                          data["sparse"].number() != 0 ? "sparse" : "dense");
  text += data["classes"].number() > 0 ? fmt::format(", in {} classes", counted(data["classes"])) : ", with no labels";
  if (data["empty_rows"].number() > 0) text += fmt::format("; {} empty, and skipped", counted(data["empty_rows"]));
  return note(text + ".");
}

Html warnings(Field summary) {
  std::set<std::string> seen;
  Html html;
  for (const Field told : summary["performance"]["notes"].items()) html += note(escaped(told) + ".");
  for (const Field part : {summary["model"], summary["neighbors"], summary["graph"], summary["clusters"], summary}) {
    for (const Field warning : part["performance"]["warnings"].items()) {
      // Before release 0.3 no "command" was recorded, and warnings kept their folders.
      if (!part["performance"]["command"].present() && warning.text().find('/') != std::string::npos) continue;
      if (seen.insert(warning.text()).second) html += element("p", "Warning: " + escaped(warning), "class=warning");
    }
  }
  return html;
}

Html time_by_phase(Field performance) {
  if (!performance.present()) return {};
  const auto megabytes = [](Field bytes) { return fmt::format("{:.0f}", bytes.number() / 1e6); };
  const double total = performance["seconds"].number();
  std::vector<std::vector<Html>> rows;
  for (const Field phase : performance["phases"].items()) {
    const Field seconds = phase["seconds"];
    if (phase["name"].text().find('/') != std::string::npos) continue;  // within another
    rows.push_back({escaped(phase["name"], name_bytes), element("mark", bar(seconds["mean"].number() / total)),
                    fmt::format("{:.2f}", seconds["mean"].number()),
                    fmt::format("{:.2f} to {:.2f}", seconds["least"].number(), seconds["most"].number()),
                    megabytes(phase["bytes_exchanged"]), megabytes(phase["peak_memory_bytes"])});
  }
  return fmt::format("<p>{:.1f} s on {} rank{} ({}), with at most {} MB on one.</p>", total,
                     counted(performance["ranks"]), performance["ranks"].number() == 1 ? "" : "s",
                     escaped(performance["instruction_set"], name_bytes), megabytes(performance["peak_memory_bytes"])) +
         table("llrrrr", {"phase", "share of the time", "mean s", "over the ranks", "MB exchanged", "peak MB"}, rows);
}

Html footer(Field summary) {
  const Field command = summary["performance"]["command"];
  return fmt::format("<footer>aitch {}, seed {:.0f}{}</footer>", escaped(summary["aitch_version"], name_bytes),
                     summary["seed"].number(), command.present() ? ": " + element("code", escaped(command)) : "");
}

}  // namespace aitch::report
