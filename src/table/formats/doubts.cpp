#include "table/formats/doubts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include <fmt/core.h>

#include "table/formats/pattern.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t telling_rows = 5;  // with fewer, chance makes any of these patterns
constexpr size_t telling_names = 200;
constexpr size_t margin = 8;         // facts about samples stand within so many columns of either end
constexpr size_t most_oddities = 3;  // more bins with one oddity are the nature of the data
constexpr double dwarfing = 20;      // times the next largest total

constexpr const char* is_a_sum = "is the sum of the others";
constexpr const char* is_a_numbering = "goes up by one with each row, like a numbering";

/// A kind of name that belongs on one side of a table.
struct NameKind {
  const char* plural;
  bool of_bins;
  bool exclusive;  // whether a table of these bins has no others
  Pattern pattern;
  double share = 0.8;  // of a side's names that must fit
};

const std::vector<NameKind>& name_kinds() {
  constexpr auto exact = Pattern::Case::exact;
  static const std::vector<NameKind> kinds{
      {"cell barcodes", false, false, Pattern("(.*[-_.:#])?([ACGT]{12,18}|[ACGT]{24})([-_.].*)?", exact)},
      {"sequencing runs", false, false, Pattern(R"(([SED]R[RSX]|GSM)\d{5,}.*|.*\.(bam|fastq|fq)(\.gz)?)")},
      {"gene identifiers", true, false, Pattern(R"((ENS[A-Z]*[GT]|FBgn|WBGene|AT\dG)\d{5,}.*)")},
      {"lineages", true, true, Pattern(R"((.*[;|] ?)?([kdpcofgs]|D_\d)__.*|(Bacteria|Archaea|Unassigned);.*)", exact)},
      {"OTU or ASV identifiers", true, true, Pattern(R"((z?otu|asv|denovo)[-_ ]?\d+)")},
      {"DNA sequences", true, true, Pattern("[ACGTN]{80}.*", exact)},
      {"gene symbols", true, false,
       Pattern(R"(A1BG|A2M|AAAS|ACTB|GAPDH|MALAT1|NOC2L|ISG15|XKR4|SOX17|MRPL15|LYPLA1|TSPAN6|DPM1|CD3[DE]|)"
               R"(MT-(CO|ND)\d|RP[LS]\d\d[AL]?|RP11-\d.*|LINC\d{5}|\d{7}[A-Z]\d\dRik)"),
       0}};
  return kinds;
}

bool are_of_kind(std::span<const std::string> names, const NameKind& kind) {
  names = names.first(std::min(names.size(), telling_names));
  const auto fitting =
      std::ranges::count_if(names, [&](const std::string& name) { return kind.pattern.matches(name); });
  return fitting >= 3 && fitting >= kind.share * names.size();
}

/// Whether tools and people give this name to a fact about a sample or a feature.
bool names_a_fact(std::string_view name) {
  static const Pattern facts(
      "(chrom|chr)?(start|end|stop)|pos|position|(gene|eff|effective)?length|lat|latitude|lon|long|longitude|"
      "(array|pxl|image)(row|col)(infullres)?|[xy](centroid|coord|location)|center[xy]|(umap|tsne)[12]|"
      "age|year|ph|bmi|batch|replicate|(ncbi)?tax(onomy)?id|entrez(gene)?id|n(count|feature)(rna|adt)|ngenes|"
      "percentmt|totalcounts|unmapped|nofeature");
  return name.size() < 40 && facts.matches(plain_word(name));
}

class Doubter {
 public:
  explicit Doubter(const TableSample& table) : table_(table), rows_(table.counts.size()), bins_(table.counts.bins) {}

  std::vector<std::string> find() {
    doubt_sides();
    doubt_repeated_bins();
    if (rows_ >= telling_rows && bins_ >= 3 && add_up()) {
      doubt_bins();
      doubt_rows();
    }
    return std::move(doubts_);
  }

  std::vector<OddBin> find_sure_bins() {
    constexpr size_t sure_rows = 8;
    std::vector<OddBin> found;
    if (rows_ < sure_rows || bins_ < 4 || !add_up()) return found;
    for (const FullBin& each : full_bins()) {
      if (each.sum || each.counting) found.push_back({each.bin, each.sum ? is_a_sum : is_a_numbering});
    }
    if (found.size() > std::min(most_oddities, (bins_ - 1) / 2)) found.clear();
    return found;
  }

 private:
  /// A bin that every row uses. No other can be a fact about each sample.
  struct FullBin {
    size_t bin = 0;
    double first = 0, total = 0;
    bool constant = true, counting = true, sum = true;
  };

  void doubt_sides() {
    if (table_.turning.empty()) return;
    for (const NameKind& kind : name_kinds()) {
      const auto wrong = kind.of_bins ? table_.sample_names : table_.bin_names;
      const auto right = kind.of_bins ? table_.bin_names : table_.sample_names;
      if (!are_of_kind(wrong, kind) || are_of_kind(right, kind)) continue;
      doubts_.push_back(fmt::format("the {} have names like {}, which look like {}; {}",
                                    kind.of_bins ? "samples" : "bins", shown(wrong[0]), kind.plural, table_.turning));
      return;
    }
  }

  /// A few gene symbols repeat in every genome, which does no harm.
  void doubt_repeated_bins() {
    std::unordered_set<std::string_view> seen;
    std::vector<std::string> repeats;
    for (const std::string& name : table_.bin_names) {
      if (!name.empty() && !seen.insert(name).second) repeats.push_back(name);
    }
    if (repeats.size() <= bins_ / rare_repeats) return;
    doubts_.push_back(fmt::format(
        "more than one bin is named {}; they stay apart, so add them up first if they are one", shown(repeats[0])));
  }

  /// False if a value is no count, which reading will report.
  bool add_up() {
    const auto is_count = [](double value) { return value >= 0 && std::isfinite(value); };
    if (!std::ranges::all_of(table_.counts.values, is_count)) return false;
    for (size_t i = 0; i < rows_; ++i) {
      const RowView<double> row = table_.counts[i];
      totals_.push_back(std::accumulate(row.values.begin(), row.values.end(), 0.0));
    }
    return true;
  }

  double value(size_t row_number, size_t bin) const {
    const RowView<double> row = table_.counts[row_number];
    if (!row.sparse) return row.values[bin];
    const auto place = std::ranges::lower_bound(row.indices, static_cast<int32_t>(bin));
    return place != row.indices.end() && *place == bin ? row.values[place - row.indices.begin()] : 0;
  }

  /// The first row may hold a zero, as where rows are counted from 0.
  std::vector<FullBin> full_bins() const {
    std::vector<FullBin> found;
    const RowView<double> second = table_.counts[1];
    for (size_t entry = 0; entry < second.size(); ++entry) {
      FullBin full{second.bin(entry), value(0, second.bin(entry))};
      size_t row = 0;
      for (; row < rows_; ++row) {
        const double here = value(row, full.bin);
        if (here == 0 && row > 0) break;
        full.total += here;
        full.constant = full.constant && here == full.first;
        full.counting = full.counting && here == full.first + static_cast<double>(row);
        full.sum = full.sum && std::abs(2 * here - totals_[row]) <= 1e-4 * totals_[row];
      }
      if (row == rows_) found.push_back(full);
    }
    return found;
  }

  void doubt_bin(size_t bin, std::string_view oddity) {
    if (!doubted_.insert(bin).second) return;
    const std::string name = table_.bin_names.empty() ? std::to_string(bin) : table_.bin_names[bin];
    const std::string remedy = table_.in_file ? fmt::format("give `drop_bins` '{}'", pattern_of(name)) : "leave it out";
    doubts_.push_back(fmt::format("the bin {} {}; if it is not a count, {}", shown(name), oddity, remedy));
  }

  void doubt_bins() {
    const std::vector<FullBin> full = full_bins();
    const auto doubt_if = [&](std::string_view oddity, auto test) {
      if (std::ranges::count_if(full, test) > std::min(most_oddities, (bins_ - 1) / 2)) return;
      for (const FullBin& each : full) {
        if (test(each)) doubt_bin(each.bin, oddity);
      }
    };
    doubt_if(is_a_sum, [](const FullBin& each) { return each.sum; });
    doubt_if(is_a_numbering, [](const FullBin& each) { return each.counting; });
    doubt_if("is the same in each of the first rows",
             [](const FullBin& each) { return each.constant && each.first > 1; });
    doubt_names(full);

    const auto largest = std::ranges::max_element(full, {}, &FullBin::total);
    const double all = std::accumulate(totals_.begin(), totals_.end(), 0.0);
    if (bins_ < margin || largest == full.end()) return;
    if (largest->total > dwarfing / 2 * (all - largest->total)) {
      doubt_bin(largest->bin,
                fmt::format("dwarfs the rest, with {:.0f}% of the first rows' sum", 100 * largest->total / all));
    }
  }

  void doubt_names(const std::vector<FullBin>& full) {
    const auto names = table_.bin_names;
    if (names.empty()) return;
    const auto at_an_end = [&](size_t bin) { return bin < margin || bin + margin >= bins_; };
    for (const FullBin& each : full) {
      if (at_an_end(each.bin) && names_a_fact(names[each.bin])) {
        doubt_bin(each.bin, "is named like a coordinate, a tally or another fact about the sample");
      }
    }
    for (const NameKind& kind : name_kinds()) {
      if (!kind.exclusive || !are_of_kind(names, kind)) continue;
      for (size_t bin = 0; bin < bins_; ++bin) {
        if (!at_an_end(bin) || kind.pattern.matches(names[bin])) continue;
        if (is_one_of(names[bin], {"other", "others", "unassigned", "unclassified", "unknown", "bacteria"})) continue;
        doubt_bin(bin, fmt::format("stands among {}, and is not one", kind.plural));
      }
    }
  }

  void doubt_rows() {
    const auto doubt_row = [&](size_t row, std::string_view oddity) {
      doubts_.push_back(fmt::format(
          "{} {}; if it is not a sample, remove it{}",
          table_.sample_names.empty() ? fmt::format("row {}", row) : "the sample " + shown(table_.sample_names[row]),
          oddity, table_.in_file ? ", or give `skip_columns` if it is a column" : ""));
    };
    const size_t largest = std::ranges::max_element(totals_) - totals_.begin();
    double others = 0, next = 0;
    for (size_t row = 0; row < rows_; ++row) {
      if (row == largest) continue;
      others += totals_[row];
      next = std::max(next, totals_[row]);
      if (row < std::min(margin, table_.sample_names.size()) && names_a_fact(table_.sample_names[row])) {
        doubt_row(row, "is named like a coordinate or another fact about the bins");
      }
    }
    if (next == 0) return;
    if (table_.whole && std::abs(totals_[largest] - others) <= 1e-4 * others) {
      doubt_row(largest, "is the sum of the others");
    } else if (totals_[largest] > dwarfing * next) {
      doubt_row(largest, fmt::format("dwarfs the rest, with {:.0f} times the next total", totals_[largest] / next));
    } else if (!table_.sample_names.empty() && names_a_fact(table_.sample_names[largest])) {
      doubt_row(largest, "is named like a coordinate or another fact about the bins");
    }
  }

  const TableSample& table_;
  size_t rows_, bins_;
  std::vector<double> totals_;  // of the rows
  std::unordered_set<size_t> doubted_;
  std::vector<std::string> doubts_;
};

}  // namespace

std::string sure_sign_of_turning(std::span<const std::string> sample_names, std::span<const std::string> bin_names) {
  static const Pattern numbered(R"(.*[-.]\d+)");  // without Cell Ranger's suffix, they may be k-mers or tags
  for (const NameKind& kind : name_kinds()) {
    const auto wrong = kind.of_bins ? sample_names : bin_names, right = kind.of_bins ? bin_names : sample_names;
    if (!are_of_kind(wrong, kind) || are_of_kind(right, kind)) continue;
    if (&kind == &name_kinds()[0] && !numbered.matches(wrong[0])) continue;
    return fmt::format("its {} are named by {}", kind.of_bins ? "lines" : "columns", kind.plural);
  }
  return {};
}

bool are_cell_barcodes(std::span<const std::string> names) { return are_of_kind(names, name_kinds()[0]); }

bool is_gene_id(const std::string& name) { return name_kinds()[2].pattern.matches(name); }

std::vector<OddBin> bins_that_are_no_counts(const TableSample& table) { return Doubter(table).find_sure_bins(); }

std::vector<std::string> doubts_about(const TableSample& table) { return Doubter(table).find(); }

}  // namespace aitch
