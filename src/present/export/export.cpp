#include "present/export/result_table.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "present/export/anndata.hpp"
#include "present/export/export.hpp"
#include "present/export/qiime.hpp"
#include "present/export/tables.hpp"
#include "store/pending_file.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

bool same_contents(const std::string& first, const std::string& second) {
  std::ifstream one(first, std::ios::binary), other(second, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(one), Bytes(), Bytes(other), Bytes());
}

/// The root's work. Each writer fills a temporary file, and returns what to say of it.
class ExportJob {
 public:
  ExportJob(const Store& store, const Result::State& result, ExportSettings settings)
      : context_(store.context()),
        output_(store.output()),
        result_(result),
        settings_(std::move(settings)),
        ending_(std::filesystem::path(output_.path).extension()) {}

  void run() {
    namespace fs = std::filesystem;
    std::error_code ignored;
    settings_.markers = settings_.markers || settings_.siblings;
    open_atlas();
    check_request();
    PendingFile pending(output_.path);
    const std::string& path = pending.temporary_path();
    const std::string written = is_one_of(ending_, {"h5ad"}) ? write_as_anndata(path) : write_as_text(path);
    if (fs::exists(output_.path, ignored) && !output_.force && fs::file_size(output_.path, ignored) > 0 &&
        !same_contents(output_.path, path)) {
      throw InputError(
          fmt::format("{} exists, with other contents; choose another name, or replace it with `force`", output_.path));
    }
    pending.publish();
    context_.monitor.say(fmt::format("Wrote {}: {}", output_.path, written));
  }

 private:
  /// A file that has no meaning without the rest of its atlas stands for the folder.
  void open_atlas() {
    if (result_.own && !result_.own->kind().starts_with("atlas ")) return;
    if (!result_.collection) throw InputError(result_.name() + " means nothing alone; export its whole atlas");
    settings_.markers = settings_.markers || (result_.own && result_.own->kind() == "atlas markers");
    if (result_.collection->summary()["kind"] != "atlas") {
      throw InputError(
          fmt::format("{0} is not an atlas; export one of its files, such as {0}/model.h5", result_.collection->name));
    }
    atlas_.emplace(*result_.collection);
  }

  void check_request() const {
    const bool as_anndata = is_one_of(ending_, {"h5ad"});
    const auto refuse_if = [](bool faulty, const std::string& message) {
      if (faulty) throw InputError(message);
    };
    refuse_if(!is_one_of(ending_, {"", "csv", "tsv", "tab", "txt", "h5ad"}),
              fmt::format("export cannot write a {} file; end `output` in .csv, .tsv, .tab, .txt or .h5ad", ending_));
    refuse_if(!atlas_ && (as_anndata || settings_.markers),
              fmt::format("{} needs the folder of an atlas, and {} is none", as_anndata ? "AnnData" : "`markers`",
                          result_.name()));
    refuse_if(!settings_.into.empty() && !as_anndata, "`into` makes an AnnData file; end `output` in .h5ad");
    refuse_if(as_anndata && (settings_.markers || settings_.qiime),
              "`markers` and `qiime` make tables; end `output` in .csv or .tsv");
    refuse_if(settings_.markers && settings_.qiime, "`markers` and `qiime` make different tables; give one of them");
    refuse_if(settings_.qiime && is_one_of(ending_, {"csv"}), "QIIME 2 reads tabs, not commas; end `output` in .tsv");
  }

  size_t memory_bytes() const { return context_.memory_bytes * context_.comm.ranks_in_process(); }

  std::string write_as_anndata(const std::string& path) const {
    const AnnDataOutcome outcome = write_anndata(*atlas_, {path, output_.path, settings_.into, memory_bytes()});
    std::string text = settings_.into.empty() ? fmt::format("{} rows without their counts", outcome.rows)
                                              : "a copy of " + settings_.into;
    text += R"(, with the clusters in obs["aitch"], the map in obsm["X_aitch"], and the graph)";
    if (outcome.rows > atlas_->rows()) {
      text += fmt::format("\n{} of its rows are not in the atlas, and have no cluster", outcome.rows - atlas_->rows());
    }
    if (outcome.set_aside.empty()) return text;
    return fmt::format("{}\nIts own {} are kept, with {} added to their names", text,
                       fmt::join(outcome.set_aside, ", "), outcome.ending);
  }

  std::string write_as_text(const std::string& path) const {
    std::ofstream out(path, std::ios::binary);
    std::string written = settings_.qiime ? write_for_qiime(out) : write_table(out);
    out.close();
    if (out.fail()) throw_write_error(output_.path, std::strerror(errno));
    return written;
  }

  std::string write_table(std::ostream& out) const {
    TableWriter table(out, is_one_of(ending_, {"tsv", "tab", "txt"}) ? '\t' : ',');
    if (!atlas_) {
      export_result(result_.bundle(), table, context_.batch_bytes());
    } else if (settings_.markers) {
      write_marker_table(*atlas_, table, settings_.siblings);
    } else {
      write_row_table(*atlas_, table, context_.batch_bytes());
    }
    return fmt::format("a header and {} {}", table.rows() - 1, settings_.markers ? "markers" : "rows");
  }

  std::string write_for_qiime(std::ostream& out) const {
    const QiimeOutcome outcome =
        atlas_ ? write_qiime_metadata(*atlas_, out) : write_qiime_distances(result_.bundle(), out, memory_bytes());
    if (outcome.renamed > 0) {
      context_.monitor.warn(
          fmt::format("{} names were changed, since QIIME 2 or a spreadsheet would misread them; they will not match "
                      "your own files",
                      outcome.renamed));
    }
    if (outcome.depth_ratio > 2) {
      context_.monitor.warn(fmt::format(
          "the rows' totals differ up to {:.0f}-fold, which a test between groups can take for a difference in "
          "content; for such a test, make the distances with aitch kernel --rarefy",
          outcome.depth_ratio));
    }
    if (outcome.empty > 0)
      context_.monitor.warn(fmt::format("empty rows have no distances, so {} left out",
                                        outcome.empty == 1 ? "one was" : fmt::format("{} were", outcome.empty)));
    return fmt::format("{} of {} samples, for QIIME 2", atlas_ ? "the metadata" : "the distances", outcome.samples);
  }

  Context context_;
  const Output& output_;
  const Result::State& result_;
  ExportSettings settings_;
  std::string ending_;
  std::optional<AtlasTables> atlas_;
};

}  // namespace

void export_result(Store& store, const Result::State& result, const ExportSettings& settings) {
  const Context& context = store.context();
  if (store.output().path.empty()) throw InputError("`output` is empty; give it the name of a file");
  store.claim();
  Result::State whole = result;
  if (whole.own) whole.own = whole.own->gathered(context.comm, context.memory_bytes);
  if (whole.collection) {
    Collection collection = *whole.collection;
    collection.parts.erase("index");
    for (auto& [name, part] : collection.parts) part = part.gathered(context.comm, context.memory_bytes);
    whole.collection = std::make_shared<Collection>(std::move(collection));
  }
  context.comm.agree([&] {
    if (context.comm.is_root()) ExportJob(store, whole, settings).run();
  });
}

}  // namespace aitch
