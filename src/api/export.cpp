#include "io/export.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "api/result_folder.hpp"
#include "export/anndata.hpp"
#include "export/qiime.hpp"
#include "export/tables.hpp"
#include "formats/text.hpp"
#include "io/pending_file.hpp"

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
  ExportJob(Job& job, ExportRequest request)
      : job_(job), request_(std::move(request)), ending_(std::filesystem::path(request_.output).extension()) {}

  void run() {
    namespace fs = std::filesystem;
    std::error_code ignored;
    open_atlas();
    check_request();
    PendingFile pending(request_.output);
    const std::string& path = pending.temporary_path();
    const std::string written = is_one_of(ending_, {"h5ad"}) ? write_as_anndata(path) : write_as_text(path);
    if (fs::exists(request_.output, ignored) && !job_.settings().force && fs::file_size(request_.output, ignored) > 0 &&
        !same_contents(request_.output, path)) {
      throw InputError(fmt::format("{} exists, with other contents; choose another name, or replace it with `force`",
                                   request_.output));
    }
    pending.publish();
    job_.say(fmt::format("Wrote {}: {}", request_.output, written));
  }

 private:
  /// A file that has no meaning without the rest of its atlas stands for the folder.
  void open_atlas() {
    std::error_code ignored;
    std::string folder = request_.result;
    if (!std::filesystem::is_directory(folder, ignored)) {
      const std::string kind = ResultReader(request_.result).text_attribute("kind");
      if (!kind.starts_with("atlas ")) return;
      request_.markers = request_.markers || kind == "atlas markers";
      folder = folder_of(request_.result);
    }
    if (finished_summary(folder)["kind"] != "atlas") {
      throw InputError(fmt::format("{0} is not an atlas; export one of its files, such as {0}/model.h5", folder));
    }
    atlas_.emplace(folder);
  }

  void check_request() const {
    const bool as_anndata = is_one_of(ending_, {"h5ad"});
    const auto refuse_if = [](bool faulty, const std::string& message) {
      if (faulty) throw InputError(message);
    };
    refuse_if(!is_one_of(ending_, {"", "csv", "tsv", "tab", "txt", "h5ad"}),
              fmt::format("export cannot write a {} file; end `output` in .csv, .tsv, .tab, .txt or .h5ad", ending_));
    refuse_if(!atlas_ && (as_anndata || request_.markers),
              fmt::format("{} needs the folder of an atlas, and {} is none", as_anndata ? "AnnData" : "`markers`",
                          request_.result));
    refuse_if(!request_.into.empty() && !as_anndata, "`into` makes an AnnData file; end `output` in .h5ad");
    refuse_if(as_anndata && (request_.markers || request_.qiime),
              "`markers` and `qiime` make tables; end `output` in .csv or .tsv");
    refuse_if(request_.markers && request_.qiime, "`markers` and `qiime` make different tables; give one of them");
    refuse_if(request_.qiime && is_one_of(ending_, {"csv"}), "QIIME 2 reads tabs, not commas; end `output` in .tsv");
  }

  size_t memory_bytes() const { return job_.context().memory_bytes * job_.comm().ranks_in_process(); }

  std::string write_as_anndata(const std::string& path) const {
    const AnnDataOutcome outcome = write_anndata(*atlas_, {path, request_.output, request_.into, memory_bytes()});
    std::string text = request_.into.empty() ? fmt::format("{} rows without their counts", outcome.rows)
                                             : "a copy of " + request_.into;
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
    std::string written = request_.qiime ? write_for_qiime(out) : write_table(out);
    out.close();
    if (out.fail()) throw_write_error(request_.output, std::strerror(errno));
    return written;
  }

  std::string write_table(std::ostream& out) const {
    TableWriter table(out, is_one_of(ending_, {"tsv", "tab", "txt"}) ? '\t' : ',');
    if (!atlas_) {
      export_result(request_.result, table, job_.context().batch_bytes());
    } else if (request_.markers) {
      write_marker_table(*atlas_, table);
    } else {
      write_row_table(*atlas_, table, job_.context().batch_bytes());
    }
    return fmt::format("a header and {} {}", table.rows() - 1, request_.markers ? "markers" : "rows");
  }

  std::string write_for_qiime(std::ostream& out) const {
    const QiimeOutcome outcome =
        atlas_ ? write_qiime_metadata(*atlas_, out) : write_qiime_distances(request_.result, out, memory_bytes());
    if (outcome.renamed > 0) {
      job_.monitor().warn(
          fmt::format("{} names were changed, since QIIME 2 or a spreadsheet would misread them; they will not match "
                      "your own files",
                      outcome.renamed));
    }
    if (outcome.depth_ratio > 2) {
      job_.monitor().warn(fmt::format(
          "the rows' totals differ up to {:.0f}-fold, which a test between groups can take for a difference in "
          "content; for such a test, make the distances with aitch kernel --rarefy",
          outcome.depth_ratio));
    }
    if (outcome.empty > 0)
      job_.monitor().warn(fmt::format("empty rows have no distances, so {} left out",
                                      outcome.empty == 1 ? "one was" : fmt::format("{} were", outcome.empty)));
    return fmt::format("{} of {} samples, for QIIME 2", atlas_ ? "the metadata" : "the distances", outcome.samples);
  }

  Job& job_;
  ExportRequest request_;
  std::string ending_;
  std::optional<AtlasFolder> atlas_;
};

}  // namespace

void perform(Job& job, const ExportRequest& request) {
  job.check_output(request.output);
  job.comm().agree([&] {
    if (job.comm().is_root()) ExportJob(job, request).run();
  });
}

}  // namespace aitch
