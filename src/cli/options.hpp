#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace aitch {

/// A thin face of CLI11, which is slow to compile, so that only options.cpp includes it.
class OptionSet {
 public:
  class Option {
   public:
    explicit Option(CLI::Option* option) : option_(option) {}
    Option required();
    /// In any letter case; the target gets the spelling given here.
    Option one_of(const std::vector<std::string>& choices);
    /// What --help calls the value.
    Option shown_as(const std::string& name);

   private:
    CLI::Option* option_;
  };

  explicit OptionSet(CLI::App& app, std::string heading = "Options") : app_(app), heading_(std::move(heading)) {}

  /// The same set, with what is added listed under another heading of --help.
  OptionSet section(const std::string& heading) const { return OptionSet(app_, heading); }

  /// `names` is like "-k,--neighbors", or "DATA" for a positional. T is std::string, int64_t, size_t, double,
  /// std::optional of either number, or std::vector<std::string>. The target's present value is the default.
  template <class T>
  Option add(const std::string& names, T& target, const std::string& help) const;

  /// For a value with a syntax of its own.
  Option parsed(const std::string& names, const std::function<void(const std::string&)>& read,
                const std::string& help) const;

  Option flag(const std::string& names, bool& target, const std::string& help) const;

 private:
  CLI::App& app_;
  std::string heading_;
};

}  // namespace aitch
