#include <hdf5.h>

#include "aitch/front_end.hpp"
#include "classify/steps.hpp"
#include "medoids/cluster.hpp"
#include "metric/learn/model_step.hpp"
#include "parallel/signals.hpp"
#include "search/settings.hpp"
#include "table/hdf5_table.hpp"

namespace aitch {

std::string version() { return AITCH_VERSION; }

std::vector<std::string> choices_of(const std::string& setting) {
  std::vector<std::string> angular = fixed_metric_names();
  std::erase_if(angular, [](const std::string& name) { return !is_angular(fixed_metric_distance(name)); });
  const std::map<std::string, std::vector<std::string>> choices{
      {"metric", fixed_metric_names()}, {"method", learning_methods},
      {"select", selection_criteria},   {"grid", paper_grids},
      {"search", search_methods},       {"algorithm", cluster_algorithms},
      {"classifier", classifier_kinds}, {"angular metric", angular}};
  return choices.at(setting);
}

void skip_hdf5_clean_up() { H5dont_atexit(); }

void take_over_process() {
  catch_stop_signal();
  keep_freed_memory();
  skip_hdf5_clean_up();
}

std::vector<std::string> symbol_headings() { return {std::begin(symbol_columns), std::end(symbol_columns)}; }

std::vector<std::string> id_headings() { return {std::begin(id_columns), std::end(id_columns)}; }

}  // namespace aitch
