#include "table/text_table.hpp"

#include <numeric>

#include <fmt/core.h>

#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"
#include "table/joined_tables.hpp"
#include "table/memory_table.hpp"
#include "table/sample_sheet.hpp"
#include "table/texts/documents.hpp"
#include "table/texts/vocabulary.hpp"

namespace aitch {
namespace {

class CountedWords : public RowSource {
 public:
  /// Collective.
  CountedWords(Communicator& comm, Points mine, std::string name)
      : owners_(comm.partition(mine.size())),
        first_(owners_.of(comm.rank()).first),
        entries_(comm.sum(std::ssize(mine.values))),
        mine_(std::move(mine)),
        name_(std::move(name)) {}

  int64_t rows() const override { return owners_.total(); }
  size_t bins() const override { return mine_.bins; }
  bool sparse() const override { return true; }
  int64_t entries() const override { return entries_; }
  std::string name() const override { return name_; }
  std::vector<int64_t> rank_cuts() const override { return owners_.cuts(); }
  Counts read(Range range) const override {
    Counts counts(bins(), true);
    for (int64_t row = range.first - first_; row < range.end - first_; ++row)
      std::ranges::copy(mine_[row].values, counts.append_like(mine_[row]).begin());
    return counts;
  }

 private:
  Partition owners_;
  int64_t first_, entries_;
  Points mine_;
  std::string name_;
};

/// On one line.
std::string excerpt_of(std::string_view text) {
  constexpr size_t most_bytes = 160;
  std::string excerpt;
  for (const char letter : text) {
    if (excerpt.size() >= most_bytes && (letter & 0xC0) != 0x80) return excerpt + "…";
    if (static_cast<unsigned char>(letter) > ' ') {
      excerpt += letter;
    } else if (!excerpt.empty() && excerpt.back() != ' ') {
      excerpt += ' ';
    }
  }
  return excerpt;
}

/// One rank's documents.
class Shelf {
 public:
  void add(const Document& document) {
    if (!counter.count(document.text, rows)) throw InputError(document.place() + ": the text is not UTF-8; save it so");
    excerpts.push_back(excerpt_of(document.text));
    for (const auto& [heading, cell] : document.fields) set(heading, cell);
  }

  /// Of the last document.
  void set(const std::string& heading, const std::string& cell) {
    if (!is_utf8(heading) || !is_utf8(cell))
      throw InputError(fmt::format("the column {} is not UTF-8; save it so", shown(heading)));
    const size_t place = headings_.number_of(heading);
    if (place >= max_columns) throw InputError(fmt::format("the texts have over {} other columns", max_columns));
    cells_.resize(headings_.size());
    cells_[place].resize(rows.size());
    cells_[place].back() = cell;
  }

  /// Collective. Those of all ranks, in the order in which they first come.
  std::vector<NamedColumn> columns(Communicator& comm) {
    const Partition owners = comm.partition(rows.size());
    Message message;
    for (size_t place = 0; place < headings_.size(); ++place) message.put_array(headings_[place]);
    StringNumbers all;
    for (Message& theirs : comm.all_gather(std::move(message))) {
      while (theirs.has_more()) all.number_of(theirs.take_text());
    }
    std::vector<NamedColumn> columns;
    for (size_t place = 0; place < all.size(); ++place) {
      const size_t own = headings_.number_of(all[place]);
      cells_.resize(headings_.size());
      cells_[own].resize(rows.size());
      const auto read = [cells = std::move(cells_[own]), first = owners.of(comm.rank()).first](Range range) {
        return std::vector(cells.begin() + (range.first - first), cells.begin() + (range.end - first));
      };
      columns.push_back(
          {{.name = std::string(all[place]), .separator = ','}, std::make_shared<MadeColumn>(owners.total(), read)});
    }
    return columns;
  }

  WordCounter counter;
  Points rows{0, true};
  std::vector<std::string> excerpts;

 private:
  StringNumbers headings_;
  std::vector<std::vector<std::string>> cells_;
};

/// Collective. Fills the shelf with this rank's even share of the documents in all the files.
void read_files(const Context& context, std::span<const std::string> paths, const std::string& column,
                const SampleSheet& sheet, Shelf& shelf) {
  constexpr int64_t endless = INT64_MAX / 2;
  Communicator& comm = context.comm;
  std::vector<int64_t> sizes(paths.size());
  comm.agree([&] {
    for (size_t file = comm.rank(); file < paths.size() && comm.size() > 1; file += comm.size())
      sizes[file] = read_documents(paths[file], column, {endless, endless}, {});
  });
  comm.sum_in_place(sizes);
  Range left = comm.size() > 1 ? comm.share(std::reduce(sizes.begin(), sizes.end())) : Range{0, endless};
  const std::vector<std::string> sources = source_names(paths);
  const auto goal = static_cast<double>(left.size());
  comm.agree([&] {
    for (size_t file = 0; file < paths.size() && left.end > 0; ++file) {
      if (comm.size() == 1 || left.first < sizes[file]) {
        const int64_t met = read_documents(
            paths[file], column, {std::max<int64_t>(left.first, 0), left.end}, [&](const Document& document) {
              shelf.add(document);
              if (paths.size() > 1 || !sheet.paths.empty()) shelf.set(source_heading, sources[file]);
              for (const auto& [heading, cell] : sheet.line(file)) shelf.set(heading.name, cell);
              context.monitor.progress("counting words", static_cast<double>(shelf.rows.size()), goal);
            });
        if (comm.size() == 1) sizes[file] = met;
      }
      left = {left.first - sizes[file], left.end - sizes[file]};
    }
  });
}

/// Takes the names of the rows, and their labels, from among the table's columns.
void find_names_and_labels(const DatasetOptions& options, const std::string& name, InputTable& table) {
  std::vector<std::string> headings;
  for (const NamedColumn& column : table.columns) headings.push_back(column.heading.name);
  const bool named = !options.labels.empty() && options.labels_file.empty();
  const size_t of_labels =
      named ? find_heading(headings, options.labels) : std::ranges::find_if(headings, names_labels) - headings.begin();
  if (named && of_labels == headings.size())
    throw InputError(fmt::format("`{}labels`: {} has no column {}; it has {}", options.setting_prefix, name,
                                 shown(options.labels), shown(headings, 20)));
  if (of_labels < headings.size())
    table.labels = {table.columns[of_labels].heading, table.columns[of_labels].values, name};
  const size_t of_names = std::ranges::find_if(headings, names_samples) - headings.begin();
  if (of_names == headings.size() || of_names == of_labels) return;
  table.sample_names = table.columns[of_names].values;
  table.columns.erase(table.columns.begin() + static_cast<int64_t>(of_names));
}

}  // namespace

bool holds_texts(Communicator& comm, std::span<const std::string> paths, DatasetOptions& options,
                 const Bins* expected) {
  if (options.table != nullptr) return comm.any(!options.table->texts.empty());
  if (paths.empty() || !options.text.empty()) return !paths.empty();
  int64_t sign = 0;
  comm.agree([&] {
    if (!comm.is_root()) return;
    if (!text_files_in(paths[0]).empty()) {
      sign = 1;
    } else if (expected != nullptr && !expected->text.empty() && has_text_column(paths[0], expected->text)) {
      sign = 2;
    }
  });
  sign = comm.max(sign);
  if (sign == 2 && expected != nullptr) options.text = expected->text;
  return sign > 0;
}

InputTable count_words(const Context& context, std::span<const std::string> paths, const DatasetOptions& options,
                       const SampleSheet& sheet, const Bins* expected, std::vector<std::string>& excerpts) {
  const auto phase = context.monitor.phase("words");
  Communicator& comm = context.comm;
  const std::string name = options.table != nullptr ? options.table->name
                           : paths.size() == 1
                               ? paths[0]
                               : fmt::format("the {} inputs from {} on, joined", paths.size(), paths[0]);
  if (options.transpose || options.are_points || !options.dataset.empty() || !options.bin_names.empty() ||
      !options.collapse.empty())
    throw InputError(
        name + " is raw texts, to which `transpose`, `dataset`, `bin_names`, `collapse` and `embed` do not apply");
  if (expected != nullptr && expected->names.empty())
    throw InputError(fmt::format("{} has no names for its bins, so the words of {} cannot be matched with them",
                                 expected->owner, name));
  Shelf shelf;
  InputTable table;
  if (options.table != nullptr) {
    const std::vector<std::string>& texts = options.table->texts;
    const bool shared = comm.ranks_in_process() == comm.size();
    const Range mine = shared ? comm.share(std::ssize(texts)) : Range{0, std::ssize(texts)};
    describe_memory_rows(comm, *options.table, std::ssize(texts), table);
    comm.agree([&] {
      for (int64_t row = mine.first; row < mine.end; ++row) {
        shelf.add({texts[row], {}, [&] { return fmt::format("{}, row {}", name, row); }});
        context.monitor.progress("counting words", static_cast<double>(row - mine.first),
                                 static_cast<double>(mine.size()));
      }
    });
  } else {
    read_files(context, paths, options.text, sheet, shelf);
    if (options.text.empty() && !options.as_is &&
        comm.sum(shelf.counter.lead_of_words()) <= comm.sum(std::ssize(shelf.rows))) {
      throw InputError(name +
                       " is a folder whose .txt files hold more numbers than words; to read them as tables, name each "
                       "file, and to read them as raw texts, give `as_is`");
    }
    table.columns = shelf.columns(comm);
    for (NamedColumn& column : table.columns) {
      const auto is_it = [&](const auto& cell) { return cell.first.name == column.heading.name; };
      column.heading.shown =
          std::ranges::any_of(sheet.line(0), is_it) || (paths.size() > 1 && column.heading.name == source_heading);
    }
    find_names_and_labels(options, name, table);
  }

  table.bins = {
      .owner = name,
      .names = expected != nullptr ? expected->names : choose_vocabulary(comm, shelf.counter.words(), shelf.rows),
      .text = options.text.empty() ? "text" : options.text};
  table.bins.count = table.bins.names.size();
  if (table.bins.count < 2) {
    throw InputError(fmt::format("{}: its {} texts have only {} words that two of them share; check `text`", name,
                                 comm.sum(std::ssize(shelf.rows)), table.bins.count));
  }
  renumber_words(shelf.counter.words(), table.bins.names, shelf.rows);
  table.source = std::make_unique<CountedWords>(comm, std::move(shelf.rows), name);
  table.reading.notes.push_back(
      fmt::format("{} is read as {} raw texts, with {} {}", name, table.source->rows(), table.bins.count,
                  expected != nullptr ? "known words" : "words that two or more of them have"));
  excerpts = std::move(shelf.excerpts);
  return table;
}

}  // namespace aitch
