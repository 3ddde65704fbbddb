#pragma once

#include <functional>

namespace aitch {

/// While it lives, stop_if_asked() on this thread calls `check`, which may throw an Error to stop the job. It is for
/// ranks that are threads, since only they are released when one of them throws.
class StopCheck {
 public:
  explicit StopCheck(std::function<void()> check);
  StopCheck(const StopCheck&) = delete;
  StopCheck& operator=(const StopCheck&) = delete;
  ~StopCheck();

 private:
  friend void stop_if_asked();
  std::function<void()> check_;
  const StopCheck* outer_;
};

/// Not collective, and cheap. Progress, reductions and the similarity kernel call it; so must any other long loop.
void stop_if_asked();

}  // namespace aitch
