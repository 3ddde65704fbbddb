#include "parallel/monitor.hpp"

#include <cmath>
#include <fstream>
#include <numeric>

#include "aitch/session.hpp"
#include "core/stop_check.hpp"

namespace aitch {
namespace {

constexpr double ticks_per_second = 1e7;  // a week on a million ranks fits 63 bits

int64_t as_ticks(double seconds) { return std::llround(seconds * ticks_per_second); }

double mean_seconds(int64_t ticks, const Communicator& comm) {
  return static_cast<double>(ticks) / ticks_per_second / comm.size();
}

}  // namespace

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
      outer_account_(monitor.account_),
      outer_(monitor.current_),
      started_(monitor.comm_.seconds()),
      bytes_before_(monitor.comm_.bytes_sent()) {
  monitor.current_.append(outer_.empty() ? "" : "/").append(name);
  record_ = std::ranges::find(monitor.records_, monitor.current_, &Record::name) - monitor.records_.begin();
  if (record_ == monitor.records_.size()) monitor.records_.push_back({monitor.current_});
  monitor.book_to(record_ + 1);
}

Monitor::Phase::~Phase() {
  Record& record = monitor_.records_[record_];
  record.seconds += monitor_.comm_.seconds() - started_;
  record.bytes += monitor_.comm_.bytes_sent() - bytes_before_;
  if (record.peak_memory == 0 || outer_.empty()) record.peak_memory = peak_memory_bytes();
  monitor_.current_ = outer_;
  monitor_.book_to(outer_account_);
}

Monitor::Monitor(Communicator& comm, Listener* listener)
    : comm_(comm), listener_(comm.is_root() ? listener : nullptr), started_(comm.seconds()) {}

void Monitor::say(const std::string& line) {
  if (listener_ != nullptr) listener_->say(line);
}

void Monitor::progress(std::string_view task, double done, double total) {
  stop_if_asked();
  if (listener_ == nullptr) return;
  listener_->progress(task, total > 0 ? std::clamp(done / total, 0.0, 1.0) : 1, elapsed_seconds());
}

void Monitor::note(std::string_view text) {
  if (listener_ != nullptr) listener_->note(text, elapsed_seconds());
}

void Monitor::tell(const std::string& text) {
  told_.push_back(listener_ == nullptr ? text : listener_->spell(text));
  if (listener_ != nullptr) listener_->tell(told_.back());
}

void Monitor::warn(const std::string& text) {
  const std::string spelt = listener_ == nullptr ? text : listener_->spell(text);
  if (std::ranges::find(warnings_, spelt) != warnings_.end()) return;
  warnings_.push_back(spelt);
  if (listener_ != nullptr) listener_->warn(spelt);
}

void Monitor::book_to(size_t account) {
  account_ = account;
  if (profile_) profile_->book_to(account);
}

std::vector<PhaseReport> Monitor::report() {
  std::vector<double> most;
  std::vector<int64_t> sums;
  for (const Record& record : records_) {
    most.insert(most.end(), {-record.seconds, record.seconds, static_cast<double>(record.peak_memory)});
    sums.insert(sums.end(), {as_ticks(record.seconds), static_cast<int64_t>(record.bytes)});
  }
  comm_.max_in_place(most);
  comm_.sum_in_place(sums);
  std::vector<PhaseReport> reports;
  reports.reserve(records_.size());
  for (size_t i = 0; i < records_.size(); ++i) {
    reports.push_back({records_[i].name,
                       {-most[3 * i], mean_seconds(sums[2 * i], comm_), most[3 * i + 1]},
                       static_cast<uint64_t>(sums[2 * i + 1]),
                       static_cast<size_t>(most[3 * i + 2])});
  }
  return reports;
}

void Monitor::start_profile() {
  profile_.emplace(comm_);
  started_ = comm_.seconds();
}

std::vector<PhaseProfile> Monitor::profile() {
  if (!profile_) return {};
  std::vector<int64_t> sums;
  const std::vector<TimeSplit> accounts = profile_->accounts();
  for (const TimeSplit& split : accounts) {
    for (const double seconds : {split.own_work, split.repeated_work, split.messages, split.waiting})
      sums.push_back(as_ticks(seconds));
  }
  comm_.sum_in_place(sums);
  std::vector<PhaseProfile> phases;
  for (size_t account = 0; 4 * account < sums.size(); ++account) {
    const auto mean = [&](size_t kind) { return mean_seconds(sums[4 * account + kind], comm_); };
    phases.push_back({account == 0 ? "" : records_[account - 1].name,
                      {mean(0), mean(1), mean(2), mean(3), accounts[account].calls}});
  }
  return phases;
}

}  // namespace aitch
