#pragma once

#include <set>

#include "aitch/session.hpp"

namespace aitch {

/// The summary goes to standard output, and all else to standard error.
class Terminal : public Listener {
 public:
  /// Only these `flags` are taken for settings, so that backquotes in a user's own text stay.
  void configure(bool quiet, std::vector<std::string> flags);
  void print(const Error& error);

  std::string spell(const std::string& text) const override;
  void say(const std::string& line) override;
  void tell(const std::string& text) override;
  void warn(const std::string& text) override;
  void note(std::string_view text, double seconds) override;
  /// A bar on a terminal; in a log, a timed line now and then.
  void progress(std::string_view task, double share, double seconds) override;

 private:
  void clear_bar();

  bool quiet_ = false;
  std::vector<std::string> flags_;
  std::set<std::string> warned_;  // a job that starts again on fewer threads would repeat itself
  bool bar_shown_ = false;
  double last_progress_ = 0;
};

}  // namespace aitch
