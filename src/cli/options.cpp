#include "cli/options.hpp"

#include <optional>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "cli/command.hpp"

namespace aitch {
namespace {

/// Lets a config file give a command's options as plain `name = value` lines, with no section.
class FlatConfig : public CLI::ConfigTOML {
 public:
  explicit FlatConfig(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(input);
    if (app_.get_subcommands().empty()) return {};
    const std::string command = app_.get_subcommands()[0]->get_name();
    std::erase_if(items,
                  [&](const CLI::ConfigItem& item) { return !item.parents.empty() && item.parents[0] != command; });
    for (CLI::ConfigItem& item : items) {
      if (item.parents.empty()) item.parents = {command};
    }
    return items;
  }

 private:
  const CLI::App& app_;
};

/// CLI11 reads "010" as eight; users who pad their seeds mean ten.
std::string without_leading_zeros(std::string text) {
  while (text.size() > 1 && text[0] == '0' && std::isdigit(static_cast<unsigned char>(text[1])) != 0) text.erase(0, 1);
  return text;
}

void add_paths(const CLI::App& app, JobSettings& settings) {
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_positional() && option->get_type_name() != "FILE" && option->get_type_name() != "DIR") continue;
    const bool written =
        option->check_lname("output") || option->check_lname("save") || option->check_lname("checkpoint");
    std::ranges::copy(option->results(), std::back_inserter(written ? settings.outputs : settings.inputs));
  }
}

}  // namespace

OptionSet::Option OptionSet::Option::required() { return Option(option_->required()->default_str("")); }

OptionSet::Option OptionSet::Option::one_of(const std::vector<std::string>& choices) {
  return Option(option_->transform(CLI::IsMember(choices, CLI::ignore_case)));
}

OptionSet::Option OptionSet::Option::shown_as(const std::string& name) { return Option(option_->type_name(name)); }

template <class T>
OptionSet::Option OptionSet::add(const std::string& names, T& target, const std::string& help) const {
  CLI::Option* option = app_.add_option(names, target, help)->group(heading_);
  if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    if (option->nonpositional()) option->allow_extra_args(false);  // or it would swallow DATA
  } else if constexpr (std::is_same_v<T, std::string>) {
    option->default_str(target);
  } else {
    option->transform(without_leading_zeros);
    if constexpr (std::is_unsigned_v<T>) {
      option->check([](const std::string& text) { return text.starts_with('-') ? text + " is negative" : ""; });
    }
    if constexpr (std::is_arithmetic_v<T>) option->default_str(fmt::format("{}", target));
  }
  return Option(option);
}

template OptionSet::Option OptionSet::add(const std::string&, std::string&, const std::string&) const;
template OptionSet::Option OptionSet::add(const std::string&, int64_t&, const std::string&) const;
template OptionSet::Option OptionSet::add(const std::string&, size_t&, const std::string&) const;
template OptionSet::Option OptionSet::add(const std::string&, double&, const std::string&) const;
template OptionSet::Option OptionSet::add(const std::string&, std::optional<int64_t>&, const std::string&) const;
template OptionSet::Option OptionSet::add(const std::string&, std::optional<double>&, const std::string&) const;
template OptionSet::Option OptionSet::add(const std::string&, std::vector<std::string>&, const std::string&) const;

OptionSet::Option OptionSet::flag(const std::string& names, bool& target, const std::string& help) const {
  return Option(app_.add_flag(names, target, help)->group(heading_));
}

OptionSet::Option OptionSet::parsed(const std::string& names, const std::function<void(const std::string&)>& read,
                                    const std::string& help) const {
  return Option(app_.add_option_function(names, read, help)->group(heading_));
}

Invocation parse_command_line(int argc, char** argv) {
  CLI::App app("Learns a metric for histograms, then finds their neighbours and clusters.", "aitch");
  app.set_version_flag("--version", "aitch " AITCH_VERSION);
  app.set_config("--config", "", "Read options from this file of `name = value` lines")->type_name("FILE");
  app.config_formatter(std::make_shared<FlatConfig>(app))->allow_config_extras(false);
  app.require_subcommand(0, 1)->fallthrough();

  Invocation invocation;
  invocation.settings.command_line = "aitch";
  for (int i = 1; i < argc; ++i) invocation.settings.command_line.append(" ").append(argv[i]);
  invocation.settings.arguments.assign(argv + 1, argv + argc);
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.purpose);
    const OptionSet options(subcommand), general = options.section("General (and --config FILE)");
    command.declare(options);
    declare_general(general, invocation.settings);
    general.flag("-q,--quiet", invocation.quiet, "Print no progress");
    for (const CLI::Option* option : subcommand.get_options()) {
      invocation.flags.insert(invocation.flags.end(), option->get_lnames().begin(), option->get_lnames().end());
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream printed;
    if (app.exit(error, printed, printed) == 0) {
      invocation.text = printed.str();
      return invocation;
    }
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    throw InputError(fmt::format("{}; see aitch {}--help", error.what(), command));
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    invocation.perform = command.perform;
    add_paths(app, invocation.settings);
    add_paths(*app.get_subcommand(command.name), invocation.settings);
    return invocation;
  }
  throw InputError("no command was given; see aitch --help");
}

}  // namespace aitch
