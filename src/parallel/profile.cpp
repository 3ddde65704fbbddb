#include "parallel/profile.hpp"

#include <utility>

namespace aitch {
namespace {

constexpr size_t calls_between_settlements = 4096;

}  // namespace

Profile::Profile(Communicator& comm) : comm_(comm), outer_(comm.profile()) {
  comm.barrier();
  settled_at_ = booked_until_ = comm.seconds();
  comm.set_profile(this);
}

Profile::~Profile() { comm_.set_profile(outer_); }

void Profile::book_work() {
  const double since = std::exchange(booked_until_, comm_.seconds());
  (repeated_ ? accounts_[account_].repeated_work : accounts_[account_].own_work) += booked_until_ - since;
}

void Profile::book_to(size_t account) {
  book_work();
  account_ = account;
  accounts_.resize(std::max(accounts_.size(), account + 1));
}

void Profile::enter_call() { book_work(); }

void Profile::leave_call() {
  const double entered = std::exchange(booked_until_, comm_.seconds());
  ++accounts_[account_].calls;
  calls_.push_back({entered, booked_until_, account_});
  if (calls_.size() == calls_between_settlements) settle_calls();
}

void Profile::settle_calls() {
  comm_.set_profile(nullptr);
  comm_.barrier();
  // Nodes' clocks differ and drift, so times are compared as shares of the span between two barriers.
  const double now = comm_.seconds(), span = std::max(now - settled_at_, 1e-9);
  calls_.push_back({booked_until_, now, account_});
  std::vector<double> last_entries(calls_.size());
  for (size_t i = 0; i < calls_.size(); ++i) last_entries[i] = (calls_[i].entered - settled_at_) / span;
  comm_.max_in_place(last_entries);
  for (size_t i = 0; i < calls_.size(); ++i) {
    const Call& call = calls_[i];
    const double complete = std::clamp(settled_at_ + span * last_entries[i], call.entered, call.left);
    accounts_[call.account].waiting += complete - call.entered;
    accounts_[call.account].messages += call.left - complete;
  }
  calls_.clear();
  settled_at_ = booked_until_ = now;
  comm_.set_profile(this);
}

const std::vector<TimeSplit>& Profile::accounts() {
  book_work();
  if (comm_.size() > 1) settle_calls();
  return accounts_;
}

WorkScope::WorkScope(const Communicator& comm, Work work) {
  Profile* profile = comm.profile();
  if (profile == nullptr || profile->repeated_ == (work == Work::repeated)) return;
  changed_ = profile;
  changed_->book_work();
  changed_->repeated_ = !changed_->repeated_;
}

WorkScope::~WorkScope() {
  if (changed_ == nullptr) return;
  changed_->book_work();
  changed_->repeated_ = !changed_->repeated_;
}

}  // namespace aitch
