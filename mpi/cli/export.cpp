#include "io/export.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

#include "cli/command.hpp"
#include "formats/text.hpp"
#include "io/pending_file.hpp"

namespace aitch {
namespace {

bool same_contents(const std::string& first, const std::string& second) {
  std::ifstream one(first, std::ios::binary), other(second, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(one), Bytes(), Bytes(other), Bytes());
}

class Export : public Command {
 public:
  void declare(const OptionSet& options) override {
    options.add("RESULT", result_, "Neighbours, clusters, a model, predictions or a matrix")
        .required()
        .shown_as("FILE");
    options.add("-o,--output", output_, "The table; with tabs if it ends in .tsv, .tab or .txt")
        .required()
        .shown_as("FILE");
  }

  void run(Job& job) override {
    job.check_output(output_);
    int64_t rows = 0;
    job.comm().agree([&] {
      if (job.comm().is_root()) rows = write(job);
    });
    job.say(fmt::format("Wrote {}: a header and {} rows", output_, rows - 1));
  }

 private:
  int64_t write(const Job& job) const {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const std::string ending = fs::path(output_).extension();
    const bool present = fs::exists(output_, ignored);
    if (is_one_of(ending, {"gz", "h5", "xls", "xlsx"}) || (present && !fs::is_regular_file(output_, ignored))) {
      throw InputError(fmt::format("export writes a plain text file, and {} is none; name a .csv or .tsv", output_));
    }
    PendingFile pending(output_);
    std::ofstream out(pending.temporary_path(), std::ios::binary);
    TableWriter table(out, is_one_of(ending, {"tsv", "tab", "txt"}) ? '\t' : ',');
    export_result(result_, table, job.context().batch_bytes());
    out.close();
    if (out.fail()) throw_write_error(output_, std::strerror(errno));
    if (present && !job.options().force && fs::file_size(output_, ignored) > 0 &&
        !same_contents(output_, pending.temporary_path())) {
      throw InputError(
          fmt::format("{} exists, with other contents; choose another name, or replace it with --force", output_));
    }
    pending.publish();
    return table.rows();
  }

  std::string result_, output_;
};

const Registration<Export> export_command(110, "export", "Write a result as a CSV or TSV table, with names");

}  // namespace
}  // namespace aitch
