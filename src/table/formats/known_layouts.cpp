#include "table/formats/known_layouts.hpp"

#include <algorithm>
#include <unordered_set>

#include "table/formats/pattern.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t telling_headings = 8;
constexpr size_t telling_bins = 200;  // at each end

constexpr const char* htseq_tallies = "__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)";
constexpr const char* star_tallies = "N_(unmapped|multimapping|noFeature|ambiguous)";

constexpr KnownLayout layouts[] = {
    {.name = "a mothur shared file",
     .header = "label,group,num(otus|asvs)",
     .samples_in_columns = false,
     .names = "group",
     .other_columns = "label|num(otus|asvs)"},
    {.name = "a mothur count table", .header = "representativesequence,total", .other_columns = "total"},
    {.name = "a mothur taxonomy summary",
     .header = "taxlevel,rankid,taxon,daughterlevels",
     .refusal = "it counts each read once at every level; give the shared file"},
    {.name = "a MetaPhlAn profile",
     .header = "#?(cladename|classification)",
     .telltale = R"([kd]__[^|;]+\|p__[^;]*)",
     .other_columns = "ncbitaxid|cladetaxid|additionalspecies|coverage|estimatednumberofreadsfromtheclade",
     .other_bins = "unknown|unclassified",
     .nested = true},
    {.name = "a HUMAnN table",
     .header = "#(pathway|genefamily)",
     .telltale = R"(UNINTEGRATED|UNGROUPED|[^|]+\|g__[^|.]+\.s__[^|]+)",
     .other_bins = R"((READS_)?UNMAPPED|UNINTEGRATED|UNGROUPED|.*\|.*)"},
    {.name = "a stratified PICRUSt2 table",
     .header = "(pathway|function),(description,)?sequence|sample,function,taxon",
     .refusal = "it splits each function by taxon; give the table whose name has 'unstrat'"},
    {.name = "a PICRUSt2 table", .header = "pathway|function", .descriptions = "description"},
    {.name = "a Bracken table",
     .header = "name,taxonomyid,taxonomylvl",
     .other_columns = "taxonomy(id|lvl)|.*frac|krakenassignedreads|addedreads|fractiontotalreads"},
    {.name = "a mOTUs profile",
     .header = "#(consensustaxonomy|motu)",
     .descriptions = "consensustaxonomy",
     .other_columns = "ncbitaxid",
     .other_bins = "unassigned|-1"},
    {.name = "a featureCounts table",
     .header = "geneid,chr,start,end,strand,length",
     .descriptions = "genename",
     .other_columns = "chr|start|end|strand|length"},
    {.name = "a table of HTSeq counts", .telltale = htseq_tallies, .other_bins = htseq_tallies},
    {.name = "a table of STAR's gene counts", .telltale = star_tallies, .other_bins = star_tallies},
    {.name = "a Salmon quantification",
     .header = "name,length,effectivelength,tpm,numreads",
     .other_columns = "length|effectivelength|tpm"},
    {.name = "a kallisto quantification",
     .header = "targetid,length,efflength,estcounts,tpm",
     .other_columns = "length|efflength|tpm"},
    {.name = "an RSEM quantification",
     .header = "(geneid,transcriptids|transcriptid,geneid),length,effectivelength,expectedcount",
     .descriptions = "transcriptids|geneid",
     .other_columns = "length|effectivelength|tpm|fpkm|isopct"},
    {.name = "a table of genes by samples", .header = "geneid,genename", .descriptions = "genename"},
    {.name = "a MAGeCK count table", .header = "sgrna,gene", .descriptions = "gene"},
    {.name = "a GCT file", .header = "name,description", .first_line = R"(#1\.2)", .descriptions = "description"},
    {.name = "a SigProfiler matrix", .header = "mutationtypes?", .descriptions = "trinucleotide"},
    {.name = "a BD Rhapsody table", .header = "cellindex", .samples_in_columns = false},
    {.name = "MALLET's older list of topics",
     .first_line = "#doc (name|source) topic proportion.*",
     .refusal = "each line lists the topics in another order; write it with MALLET 2.0.8 or later, and no threshold"},
};

struct Signs {
  Pattern header, first_line, telltale;
};

const Signs& signs_of(const KnownLayout& layout) {
  static const std::vector<Signs> all = [] {
    std::vector<Signs> signs;
    for (const KnownLayout& each : layouts) {
      const std::string header = *each.header == 0 ? "" : "(?:" + std::string(each.header) + "),.*";
      signs.push_back({Pattern(header), Pattern(each.first_line), Pattern(each.telltale)});
    }
    return signs;
  }();
  return all[&layout - layouts];
}

}  // namespace

std::span<const KnownLayout> known_layouts() { return layouts; }

const KnownLayout* layout_of_header(std::string_view first_cell, std::span<const std::string> headings) {
  std::string joined = !headings.empty() && headings[0].starts_with('#') ? "#" : "";
  for (const std::string& heading : headings.first(std::min(headings.size(), telling_headings))) {
    joined += plain_word(std::string_view(heading).substr(0, 60)) + ",";
  }
  const auto* found = std::ranges::find_if(layouts, [&](const KnownLayout& layout) {
    const bool by_header = *layout.header != 0, by_first_line = *layout.first_line != 0;
    return (by_header || by_first_line) && (!by_header || signs_of(layout).header.matches(joined)) &&
           (!by_first_line || signs_of(layout).first_line.matches(first_cell));
  });
  return found == std::end(layouts) ? nullptr : found;
}

const KnownLayout* layout_of_bins(std::span<const std::string> names) {
  const size_t count = std::min(names.size(), telling_bins);
  const auto* found = std::ranges::find_if(layouts, [&](const KnownLayout& layout) {
    const auto tells = [&](const std::string& name) { return signs_of(layout).telltale.matches(name); };
    return std::ranges::any_of(names.first(count), tells) || std::ranges::any_of(names.last(count), tells);
  });
  return found == std::end(layouts) ? nullptr : found;
}

std::vector<bool> bins_left_out(const KnownLayout& layout, std::span<const std::string> names, bool only_whole_trees) {
  std::unordered_set<std::string_view> ancestors;
  for (std::string_view name : layout.nested ? names : std::span<const std::string>()) {
    while (name.find('|') != std::string_view::npos) ancestors.insert(name = name.substr(0, name.rfind('|')));
  }
  const auto is_ancestor = [&](std::string_view name) { return ancestors.contains(name); };
  if (only_whole_trees && std::ranges::count_if(names, is_ancestor) < std::ssize(ancestors)) ancestors.clear();
  const Pattern other(layout.other_bins);
  std::vector<bool> left_out;
  for (const std::string& name : names) left_out.push_back(is_ancestor(name) || other.matches(name));
  return left_out;
}

}  // namespace aitch
