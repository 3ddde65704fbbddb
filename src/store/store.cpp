#include "store/store.hpp"

#include <unistd.h>

#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "store/performance.hpp"

namespace aitch {

BundleWriter Step::writer(const std::string& kind) const {
  const std::string command = fmt::format("{}", fmt::join(store_->invocation_.command, " "));
  return {store_->context_.comm, path_, {kind, command, store_->context_.seed, identity.text(), algorithm_}};
}

Bundle Step::commit(BundleWriter& writer, const Json& summary) const {
  Monitor& monitor = store_->context_.monitor;
  {
    const auto phase = monitor.phase("write");
    writer.open();
  }
  Json whole = summary;
  whole["performance"] = store_->performance();
  const auto phase = monitor.phase("write");
  writer.attribute("summary", to_text(whole));
  writer.commit();
  if (!shares_checkpoints) store_->checkpoints_.discard();
  return writer.result();
}

Json Store::performance() const {
  return describe_performance(context_, invocation_.command, invocation_.inputs,
                              {output_.path, output_.save, output_.checkpoint});
}

std::string Store::scratch_folder() const {
  if (!output_.path.empty()) return kind_.empty() ? folder_of(output_.path) : output_.path;
  std::error_code none;  // which leaves the working folder, as for several processes, which may not share /tmp
  const bool one_process = context_.comm.size() == context_.comm.ranks_in_process();
  return folder_of((one_process ? std::filesystem::temp_directory_path(none) : "") / "");
}

void Store::refuse_input(const std::string& path) const {
  for (const std::string& input : invocation_.inputs) {
    if (std::error_code ignored; !std::filesystem::equivalent(path, input, ignored)) continue;
    throw InputError(fmt::format("{} is an input of this command{}, and is never replaced; choose another `output`",
                                 path, input == path ? "" : fmt::format(" (as {})", input)));
  }
}

void Store::claim_file(const std::string& path) {
  namespace fs = std::filesystem;
  context_.comm.agree([&] {
    std::error_code error;
    if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
      throw InputError(fmt::format("'{}' is a folder or a device; give `output` the name of a file", path));
    }
    if (access(folder_of(path).c_str(), W_OK) != 0) {
      throw InputError(fmt::format("cannot write {}: the folder {} is missing or read-only", path, folder_of(path)));
    }
    if (!context_.comm.is_root()) return;
    refuse_input(path);
    const std::string target = fs::weakly_canonical(fs::absolute(path), error);
    if (error || locks_.contains(target)) return;
    remove_leftovers(folder_of(target));
    WriteLock& lock = locks_.try_emplace(target, target).first->second;
    if (!lock.busy()) return;
    context_.monitor.note(fmt::format("another job is writing {}; waiting for it to end", path));
    lock.wait();
  });
}

void Store::claim() {
  if (output_.path.empty()) return;
  if (std::filesystem::path(output_.save).lexically_normal() ==
      std::filesystem::path(output_.path).lexically_normal()) {
    throw InputError("`save` and `output` name the same file; give the classifier its own");
  }
  claim_file(output_.path);
  if (!output_.save.empty()) claim_file(output_.save);
}

/// The value at `path`, if it has this identity. Anything else there is refused, unless it `may_replace`.
std::optional<Bundle> Store::find_same(const std::string& path, const Identity& identity, bool may_replace,
                                       bool verify) const {
  Communicator& comm = context_.comm;
  bool present = false;
  comm.agree([&] {
    std::error_code missing;
    if (!comm.is_root() || path.empty()) return;
    refuse_input(path);
    present = std::filesystem::file_size(path, missing) > 0 && !missing;  // mktemp leaves an empty one
  });
  if (!comm.any(present)) return {};
  std::optional<Bundle> found;
  std::string difference = "aitch cannot tell where it came from";
  try {
    comm.agree([&] { found.emplace(path); });
    const std::string earlier = found.value().text_attribute("identity");
    if (!earlier.empty()) difference = identity.difference_from(Identity(earlier));
    if (difference.empty() && verify) found.value().verify(comm);
  } catch (const InputError& error) {
    if (may_replace) return {};
    if (difference.empty()) throw;
    difference += fmt::format(": {}", error.what());
  }
  if (difference.empty()) return found;
  if (may_replace) return {};
  throw InputError(fmt::format(
      "{} exists, and came from other data or options ({}); choose another name, or replace it with `force`", path,
      difference));
}

Step Store::plan_saved(const Identity& identity) {
  Step step(*this);
  step.identity = identity;
  step.kept = find_same(step.path_ = output_.save, identity, output_.force, false);
  return step;
}

Step Store::plan(const Identity& identity) {
  Step step(*this);
  step.identity = identity;
  step.kept = find_same(step.path_ = output_.path, identity, output_.force, false);
  if (!output_.checkpoint.empty()) checkpoints_.attach(output_.checkpoint, identity, output_.force);
  return step;
}

Step Store::plan_part(const std::string& name, const Identity& identity, const Lineage& lineage) {
  const auto& [version, builds_on, serves] = lineage;
  Step step(*this);
  step.identity = identity;
  step.algorithm_ = (builds_on == nullptr ? "" : builds_on->algorithm_ + ".") + std::to_string(version);
  const std::string path = path_to(name + ".h5");
  if (path.empty()) return step;
  step.path_ = staging_ ? staged_path(path) : path;
  const auto is_current = [&](const std::optional<Bundle>& found) {
    return found && found->text_attribute("algorithm") == step.algorithm_;
  };
  step.kept = find_same(path, identity, output_.force, true);
  // Only a value that the folder's other files were made from can stand in for one of today's algorithm.
  if (!is_current(step.kept) && (output_.force || (builds_on != nullptr && !builds_on->kept))) step.kept.reset();
  if (step.kept && !serves(*step.kept)) step.kept.reset();
  if (step.kept) {
    if (!is_current(step.kept)) step.algorithm_ = "earlier";
  } else if (staging_) {
    staged_.insert(path);
    if (std::optional waiting = find_same(step.path_, identity, true, true);
        is_current(waiting) && lineage.serves(*waiting))
      step.kept = waiting;
  }
  return step;
}

std::optional<Step> Store::adopt_part(const std::string& name, const Identity& identity, const Bundle& given) {
  std::error_code ignored;
  if (!context_.comm.any(std::filesystem::equivalent(given.name(), path_to(name + ".h5"), ignored))) return {};
  Step step(*this);
  step.identity = identity;
  step.kept = given;

  return step;
}

void Store::start(const Identity& identity, std::initializer_list<const Step*> steps) {
  const std::string folder = output_.checkpoint.empty() ? path_to("checkpoints") : output_.checkpoint;
  if (!folder.empty()) checkpoints_.attach(folder, identity, output_.force);
  for (const Step* step : steps) {
    if (step->kept) context_.monitor.say(fmt::format("Keeping {} from an earlier run", step->kept->name()));
  }
  warn_if_outdated(steps);
}

void Store::warn_if_outdated(std::initializer_list<const Step*> steps) const {
  if (std::ranges::any_of(steps, [](const Step* step) { return step->algorithm_ == "earlier"; })) {
    context_.monitor.warn(fmt::format(
        "{} was made by an earlier version of the algorithm, and is kept; `force` makes it anew", output_.path));
  }
}

void Store::save(const Bundle& bundle) {
  claim();
  find_same(output_.path, Identity(bundle.text_attribute("identity")), output_.force, false);
  write_copy(context_.comm, bundle, output_.path);
}

}  // namespace aitch
