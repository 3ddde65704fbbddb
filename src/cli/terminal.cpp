#include "cli/terminal.hpp"

#include <unistd.h>

#include <cstdio>

#include <boost/algorithm/string/replace.hpp>

namespace aitch {

void Terminal::configure(bool quiet, std::vector<std::string> flags) {
  quiet_ = quiet;
  flags_ = std::move(flags);
}

std::string Terminal::spell(const std::string& text) const {
  std::string spelt = text;
  for (const auto& [setting, flag] : {std::pair{"`k`", "-k"}, {"`model`", "-m"}, {"`output`", "-o"}}) {
    boost::replace_all(spelt, setting, flag);
  }
  if (spelt.find('`') == std::string::npos) return spelt;
  for (const std::string& flag : flags_) {
    boost::replace_all(spelt, "`" + boost::replace_all_copy(flag, "-", "_") + "`", "--" + flag);
  }
  return spelt;
}

void Terminal::clear_bar() {
  if (bar_shown_) std::fputs("\r\033[K", stderr);
  bar_shown_ = false;
}

void Terminal::print(const Error& error) {
  clear_bar();
  std::fprintf(stderr, "aitch: %s%s\n",
               error.cause() == Cause::interrupted ? "" : "error: ", spell(error.what()).c_str());
}

void Terminal::say(const std::string& line) {
  clear_bar();
  std::puts(spell(line).c_str());
  std::fflush(stdout);
}

void Terminal::tell(const std::string& text) {
  if (!warned_.insert(text).second) return;
  clear_bar();
  std::fprintf(stderr, "aitch: %s\n", text.c_str());
}

void Terminal::warn(const std::string& text) {
  if (!warned_.insert(text).second) return;
  clear_bar();
  std::fprintf(stderr, "aitch: warning: %s\n", text.c_str());
}

void Terminal::note(std::string_view text, double seconds) {
  if (quiet_) return;
  clear_bar();
  std::fprintf(stderr, "[%7.1f s] %s\n", seconds, spell(std::string(text)).c_str());
}

void Terminal::progress(std::string_view task, double share, double seconds) {
  static const bool watched = isatty(STDERR_FILENO) != 0;
  if (quiet_ || seconds - last_progress_ < (watched ? 0.2 : 10)) return;
  last_progress_ = seconds;
  const auto percent = static_cast<int>(100 * share);
  if (!watched) return note(std::string(task) + ": " + std::to_string(percent) + "%", seconds);
  const std::string bar = std::string(percent / 4, '#') + std::string(25 - percent / 4, '.');
  std::fprintf(stderr, "\r\033[K[%s] %3d%% %s", bar.c_str(), percent, std::string(task).c_str());
  bar_shown_ = true;
}

}  // namespace aitch
