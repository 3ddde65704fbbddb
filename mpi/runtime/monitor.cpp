#include "runtime/monitor.hpp"

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <numeric>

#include "runtime/native.hpp"

namespace aitch {

double wall_seconds() { return MPI_Wtime(); }

size_t peak_memory_bytes() {
  // Not getrusage, whose peak is inherited from the process that started this one.
  std::ifstream status("/proc/self/status");
  size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) break;
  }
  return kibibytes * 1024;
}

Spread spread_over_ranks(Communicator& comm, double value) {
  const std::vector<double> all = comm.concatenate(std::vector{value});
  return {std::ranges::min(all), std::accumulate(all.begin(), all.end(), 0.0) / comm.size(), std::ranges::max(all)};
}

Monitor::Phase::Phase(Monitor& monitor, std::string_view name)
    : monitor_(monitor), outer_(monitor.current_), started_(wall_seconds()), bytes_before_(monitor.comm_.bytes_sent()) {
  monitor.current_.append(outer_.empty() ? "" : "/").append(name);
  record_ = std::ranges::find(monitor.records_, monitor.current_, &Record::name) - monitor.records_.begin();
  if (record_ == monitor.records_.size()) monitor.records_.push_back({monitor.current_});
}

Monitor::Phase::~Phase() {
  Record& record = monitor_.records_[record_];
  record.seconds += wall_seconds() - started_;
  record.bytes += monitor_.comm_.bytes_sent() - bytes_before_;
  if (record.peak_memory == 0 || outer_.empty()) record.peak_memory = peak_memory_bytes();
  monitor_.current_ = outer_;
}

Monitor::Monitor(Communicator& comm, Voice voice)
    : comm_(comm),
      voice_(comm.is_root() ? voice : Voice::silent),
      terminal_(isatty(STDERR_FILENO) != 0),
      started_(wall_seconds()),
      last_progress_(started_) {}

void Monitor::clear_line() {
  if (bar_shown_) std::fputs("\r\033[K", stderr);
  bar_shown_ = false;
}

void Monitor::progress(std::string_view task, double done, double total) {
  if (voice_ != Voice::everything || wall_seconds() - last_progress_ < (terminal_ ? 0.2 : 10)) return;
  last_progress_ = wall_seconds();
  const int percent = total > 0 ? static_cast<int>(100 * std::clamp(done / total, 0.0, 1.0)) : 100;
  if (!terminal_) return note(std::string(task) + ": " + std::to_string(percent) + "%");
  const std::string bar = std::string(percent / 4, '#') + std::string(25 - percent / 4, '.');
  std::fprintf(stderr, "\r\033[K[%s] %3d%% %s", bar.c_str(), percent, std::string(task).c_str());
  bar_shown_ = true;
}

void Monitor::note(std::string_view text) {
  if (voice_ != Voice::everything) return;
  clear_line();
  std::fprintf(stderr, "[%7.1f s] %s\n", elapsed_seconds(), std::string(text).c_str());
}

void Monitor::warn(const std::string& text) {
  if (std::ranges::find(warnings_, text) != warnings_.end()) return;
  warnings_.push_back(text);
  if (voice_ == Voice::silent) return;
  clear_line();
  std::fprintf(stderr, "aitch: warning: %s\n", text.c_str());
}

std::vector<PhaseReport> Monitor::report() {
  std::vector<PhaseReport> reports;
  reports.reserve(records_.size());
  for (const Record& record : records_) {
    reports.push_back({record.name, spread_over_ranks(comm_, record.seconds), comm_.wrapping_sum(record.bytes),
                       static_cast<size_t>(comm_.max(static_cast<int64_t>(record.peak_memory)))});
  }
  return reports;
}

}  // namespace aitch
