#include "io/export.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

#include "api/jobs.hpp"
#include "formats/text.hpp"
#include "io/pending_file.hpp"

namespace aitch {
namespace {

bool same_contents(const std::string& first, const std::string& second) {
  std::ifstream one(first, std::ios::binary), other(second, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(one), Bytes(), Bytes(other), Bytes());
}

class ExportJob {
 public:
  explicit ExportJob(ExportRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    job.check_output(request_.output);
    int64_t rows = 0;
    job.comm().agree([&] {
      if (job.comm().is_root()) rows = write(job);
    });
    job.say(fmt::format("Wrote {}: a header and {} rows", request_.output, rows - 1));
  }

 private:
  int64_t write(const Job& job) const {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const std::string ending = fs::path(request_.output).extension();
    const bool present = fs::exists(request_.output, ignored);
    if (is_one_of(ending, {"gz", "h5", "xls", "xlsx"}) || (present && !fs::is_regular_file(request_.output, ignored))) {
      throw InputError(
          fmt::format("export writes a plain text file, and {} is none; name a .csv or .tsv", request_.output));
    }
    PendingFile pending(request_.output);
    std::ofstream out(pending.temporary_path(), std::ios::binary);
    TableWriter table(out, is_one_of(ending, {"tsv", "tab", "txt"}) ? '\t' : ',');
    export_result(request_.result, table, job.context().batch_bytes());
    out.close();
    if (out.fail()) throw_write_error(request_.output, std::strerror(errno));
    if (present && !job.settings().force && fs::file_size(request_.output, ignored) > 0 &&
        !same_contents(request_.output, pending.temporary_path())) {
      throw InputError(fmt::format("{} exists, with other contents; choose another name, or replace it with `force`",
                                   request_.output));
    }
    pending.publish();
    return table.rows();
  }

  ExportRequest request_;
};

}  // namespace

void perform(Job& job, const ExportRequest& request) { ExportJob(request).run(job); }

}  // namespace aitch
