#include "aitch/contrast.hpp"

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "present/contrast_findings.hpp"
#include "present/contrast_tables.hpp"

namespace aitch {

Contrast::Contrast(const Result& result) : Result(result) {
  if (result.kind() != "contrast") throw InputError(result.state().name() + " is not the folder of a contrast");
}

std::vector<OverallTerm> Contrast::overall() const { return overall_terms(state().bundle("contrast")); }
std::vector<BinChange> Contrast::bins() const { return bin_changes(state().bundle("contrast")); }
std::vector<ShareChange> Contrast::shares() const { return share_changes(state().bundle("contrast")); }

std::vector<std::string> Contrast::sentences() const {
  const Json summary = state().collection->summary();
  std::vector<std::string> all = report::contrast_findings(report::Field(summary));
  std::ranges::move(report::contrast_cautions(report::Field(summary)), std::back_inserter(all));
  return all;
}

}  // namespace aitch
