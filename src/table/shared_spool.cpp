#include "table/shared_spool.hpp"

#include "parallel/in_process.hpp"

namespace aitch {

SharedSpool::SharedSpool(const Context& context, std::string parent, int filler)
    : comm_(context.comm),
      parent_(std::move(parent)),
      sort_bytes_(2 * context.batch_bytes()),
      fills_(comm_.rank() == filler),
      one_machine_(comm_.ranks_on_node() == comm_.size()) {
  comm_.agree([&] {
    if (!fills_) return;
    folder_ = held_->folder.emplace(parent_).path();
    open();
  });
  if (comm_.ranks_in_process() == comm_.size()) {
    held_->folder.reset();
    held_ = shared_among_threads(comm_, held_, filler);  // or each thread would open the files again
    return;
  }
  comm_.broadcast(folder_, filler);
  if (!one_machine_) return;
  comm_.agree([&] { open(); });
  held_->folder.reset();
}

void SharedSpool::open() {
  if (!held_->spool) held_->spool.emplace(folder_, parent_, sort_bytes_);
}

void SharedSpool::fill(const std::function<void(Spool&)>& write) {
  if (!fills_) return;
  write(*held_->spool);
  if (!one_machine_) held_->spool->sync();
}

std::shared_ptr<const Spool> SharedSpool::share() {
  if (!one_machine_) comm_.agree([&] { open(); });
  return {held_, &*held_->spool};
}

}  // namespace aitch
