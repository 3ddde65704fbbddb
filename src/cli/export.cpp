#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform export_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<std::string, ExportSettings>>();
  auto& [result, settings] = *given;
  options
      .add("RESULT", result, "An atlas's folder, or a file of neighbours, clusters, a model, predictions or a matrix")
      .required()
      .shown_as("PATH");
  declare_output(options, output, "A table, with tabs if it ends in .tsv, .tab or .txt; or, for an atlas, an .h5ad");
  options.flag("--markers", settings.markers, "List an atlas's markers in place of its rows");
  options.flag("--siblings", settings.siblings, "List the markers of every level of its tree, against siblings");
  options.flag("--qiime", settings.qiime, "For QIIME 2: an atlas as sample metadata, or a matrix as a distance matrix");
  options.add("--into", settings.into, "Add the atlas to a copy of this AnnData file").shown_as("FILE");
  return [given](const Call& call) {
    auto& [result, settings] = *given;
    call.session.export_to(call.session.open<Result>(result), settings, call.output);
  };
}

}  // namespace aitch
