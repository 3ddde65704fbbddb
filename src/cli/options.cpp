#include "cli/options.hpp"

#include <optional>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"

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

/// Only names the options that are not `usual`.
void shorten_help(CLI::App& command, std::string_view usual) {
  constexpr size_t line_width = 100;
  std::string footer = "More options, which --help-all explains:\n ";
  for (CLI::Option* option : command.get_options()) {
    if (option->get_positional() || option == command.get_help_ptr() ||
        usual.find(" " + option->get_name() + " ") != std::string_view::npos)
      continue;
    if (footer.size() - footer.rfind('\n') > line_width - 20) footer += "\n ";
    footer += " " + option->get_name(false, true);
    option->group("");
  }
  command.footer(footer);
}

/// In the order of --help.
constexpr Command commands[] = {
    {"atlas", "The main job: neighbours, clusters with their markers, and a map", atlas_command,
     " --output --samples --batch-key --text --labels --metadata --where --show --show-bins --excerpts --dataset "
     "--transpose --bin-names --collapse --min-total --clusters --resolution --neighbors --seed --threads --force "},
    {"contrast", "Test what differs between groups: overall, in each bin, and in each cell type", contrast_command,
     " --output --samples --by --levels --unit --within --adjust --groups --atlas --text --metadata --where --dataset "
     "--bin-names --collapse --min-total --seed --threads --force "},
    {"run", "The paper's pipeline: learn a metric, then neighbours and clusters by its angles", run_command},
    {"learn", "Learn a metric without labels", learn_command},
    {"knn", "Find the nearest neighbours of every row, or of queries", knn_command},
    {"index", "Save a search of the rows, for later queries", index_command},
    {"query", "Give new rows their neighbours, label and novelty from an index or an atlas", query_command},
    {"cluster", "Find K-medoids clusters, or assign rows to earlier medoids", cluster_command},
    {"transform", "Map rows to unit vectors, whose angles are the metric", transform_command},
    {"compare", "Score learned and fixed metrics side by side", compare_command},
    {"classify", "Train a classifier on labelled rows, or apply a saved one", classify_command},
    {"kernel", "Write the distance matrix, or the diffusion kernel", kernel_command},
    {"convert", "Join and filter files of any format into one HDF5 corpus", convert_command},
    {"synth", "Generate a corpus of any size, with classes", synth_command},
    {"export", "Write a result for other tools: a table, AnnData, or QIIME 2's formats", export_command},
    {"report", "Write a folder's report.html and pictures again", report_command},
    {"info", "Show how a data file is read, or what a result or its folder holds", info_command},
};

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

CommandLine parse_command_line(int argc, char** argv) {
  CLI::App app("Finds the groups in a table of counts or in raw texts, and tests what differs between your samples.",
               "aitch");
  app.set_version_flag("--version", "aitch " + version());
  app.set_config("--config", "", "Read options from this file of `name = value` lines")->type_name("FILE");
  app.config_formatter(std::make_shared<FlatConfig>(app))->allow_config_extras(false);
  app.require_subcommand(0, 1)->fallthrough();

  CommandLine invocation;
  invocation.settings.command.assign(argv, argv + argc);
  invocation.settings.command[0] = "aitch";
  std::map<std::string, Perform> performs;
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.purpose);
    const OptionSet options(subcommand), general = options.section("General (and --config FILE)");
    performs[command.name] = command.declare(options, invocation.output);
    declare_general(general, invocation.settings, invocation.output);
    general.flag("-q,--quiet", invocation.quiet, "Print no progress");
    if (command.usual != nullptr) {
      subcommand.set_help_flag("-h,--help,--help-all", "Print this help; --help-all explains every option");
      // Only then, since a hidden option has no name in messages.
      if (std::any_of(argv, argv + argc, [](std::string_view word) { return word == "-h" || word == "--help"; }))
        shorten_help(subcommand, command.usual);
    }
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
    throw Error(Cause::input, fmt::format("{}; see aitch {}--help", error.what(), command));
  }
  if (app.get_subcommands().empty()) throw Error(Cause::input, "no command was given; see aitch --help");
  invocation.perform = performs.at(app.get_subcommands()[0]->get_name());
  invocation.output.spare = app.get_config_ptr()->results();
  return invocation;
}

}  // namespace aitch
