#include "parallel/monitor.hpp"

#include <fstream>
#include <numeric>

namespace aitch {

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
    : monitor_(monitor),
      outer_(monitor.current_),
      started_(monitor.comm_.seconds()),
      bytes_before_(monitor.comm_.bytes_sent()) {
  monitor.current_.append(outer_.empty() ? "" : "/").append(name);
  record_ = std::ranges::find(monitor.records_, monitor.current_, &Record::name) - monitor.records_.begin();
  if (record_ == monitor.records_.size()) monitor.records_.push_back({monitor.current_});
}

Monitor::Phase::~Phase() {
  Record& record = monitor_.records_[record_];
  record.seconds += monitor_.comm_.seconds() - started_;
  record.bytes += monitor_.comm_.bytes_sent() - bytes_before_;
  if (record.peak_memory == 0 || outer_.empty()) record.peak_memory = peak_memory_bytes();
  monitor_.current_ = outer_;
}

Monitor::Monitor(Communicator& comm, FrontEnd* front_end)
    : comm_(comm), front_end_(comm.is_root() ? front_end : nullptr), started_(comm.seconds()) {}

void Monitor::say(const std::string& line) {
  if (front_end_ != nullptr) front_end_->say(line);
}

void Monitor::progress(std::string_view task, double done, double total) {
  if (front_end_ == nullptr) return;
  front_end_->progress(task, total > 0 ? std::clamp(done / total, 0.0, 1.0) : 1, elapsed_seconds());
}

void Monitor::note(std::string_view text) {
  if (front_end_ != nullptr) front_end_->note(text, elapsed_seconds());
}

void Monitor::warn(const std::string& text) {
  const std::string spelt = front_end_ == nullptr ? text : front_end_->spell(text);
  if (std::ranges::find(warnings_, spelt) != warnings_.end()) return;
  warnings_.push_back(spelt);
  if (front_end_ != nullptr) front_end_->warn(spelt);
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
