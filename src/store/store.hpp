#pragma once

#include <set>

#include "aitch/settings.hpp"
#include "parallel/context.hpp"
#include "store/bundle_writer.hpp"
#include "store/checkpoint_store.hpp"
#include "store/collection.hpp"
#include "store/identity.hpp"
#include "store/leftovers.hpp"

namespace aitch {

class Store;

/// A step of a job, as the store has planned it. Unless its value is `kept`, the step makes that with writer() and
/// commit(), and never learns where it goes. Those two are collective.
class Step {
 public:
  BundleWriter writer(const std::string& kind) const;
  /// Adds `summary`, with the phases so far, as a JSON attribute. The step's checkpoints then go.
  Bundle commit(BundleWriter& writer, const Json& summary) const;

  Identity identity;
  std::optional<Bundle> kept;       // from an earlier run
  bool shares_checkpoints = false;  // with the next step, so that they stay

 private:
  friend class Store;
  explicit Step(Store& store) : store_(&store) {}

  Store* store_;
  std::string path_;             // empty for memory
  std::string algorithm_ = "1";  // the versions of this step and of those that it builds on
};

/// What else decides whether a part of a collection can be kept.
struct Lineage {
  /// Raise it whenever the step's answers change. A value of an earlier version is kept unless forced.
  int version = 1;
  const Step* builds_on = nullptr;
  /// For a value that also holds what its identity leaves out, such as labels: whether that is still as it should be.
  std::function<bool(const Bundle&)> serves = [](const Bundle&) { return true; };
};

/// What a call was given, as far as its results record it.
struct Invocation {
  std::vector<std::string> command;
  std::vector<std::string> inputs;  // the files that it reads, and so never replaces
};

/// Where one job's values go: to memory, to a file, or to a folder. The store alone decides whether a step's value is
/// kept, resumed, made again or refused, from the step's identity and the version of its algorithm. Nothing that an
/// earlier job finished is removed before its successor is whole. Everything but the accessors is collective.
class Store {
 public:
  Store(const Context& context, CheckpointStore& checkpoints, Output output, Invocation invocation)
      : context_(context), checkpoints_(checkpoints), output_(std::move(output)), invocation_(std::move(invocation)) {}

  const Context& context() const { return context_; }
  const Output& output() const { return output_; }
  /// Where all ranks can see a temporary copy of an input.
  std::string scratch_folder() const;

  // A job with one value.

  /// Call first, so that a night's work is not lost to a typing slip: refuses an output that cannot be written, or that
  /// is an input. Then waits until no other job is writing it, and keeps others waiting until this job ends.
  void claim();
  /// Call before the long work. Unless forced, refuses to replace a value of other data or settings. Starts
  /// checkpoints.
  Step plan(const Identity& identity);
  /// The same for the file that `Output::save` names.
  Step plan_saved(const Identity& identity);

  // A job with a collection.

  /// As claim(). Unless forced, refuses a folder that holds another `kind` of work, or whose summary has been edited.
  void claim_folder(const std::string& kind);
  Step plan_part(const std::string& name, const Identity& identity, const Lineage& lineage = {});
  /// A part that the folder already has, whoever made it.
  std::optional<Bundle> earlier_part(const std::string& name) const;
  /// If `given` is this very part of the folder, a step that keeps it.
  std::optional<Step> adopt_part(const std::string& name, const Identity& identity, const Bundle& given);
  /// Whether the folder has a finished collection with this identity.
  bool holds(const Identity& identity) const;
  /// Unless forced, refuses a folder with a finished collection of another identity.
  void check_replacement(const Identity& identity) const;
  /// After the plans: starts checkpoints, and says what is kept.
  void start(const Identity& identity, std::initializer_list<const Step*> steps);
  void warn_if_outdated(std::initializer_list<const Step*> steps) const;
  /// Gives a collection its summary, which is `findings` between the provenance and the performance.
  void summarize(Collection& collection, const Identity& identity, const Json& findings) const;
  /// Commits the collection that the steps have made. Only the root's `pages` count.
  Collection publish(Collection collection, const Pages& pages);

  // Values that exist.

  void save(const Bundle& bundle);
  void save(const Collection& collection, const Pages& pages);
  /// Into the folder, sparing those that their owner has edited.
  void write_pages(const Pages& pages);

 private:
  friend class Step;

  void claim_file(const std::string& path);
  void refuse_input(const std::string& path) const;
  std::optional<Bundle> find_same(const std::string& path, const Identity& identity, bool may_replace,
                                  bool verify) const;
  std::string path_to(const std::string& name) const;
  Json performance() const;

  const Context& context_;
  CheckpointStore& checkpoints_;
  Output output_;
  Invocation invocation_;
  std::map<std::string, WriteLock> locks_;  // on the root
  std::string kind_;
  bool staging_ = false;             // whether the folder has a finished collection, which must stay whole
  bool had_shares_ = false;          // whether that is a contrast with a table of shares, which the next may lack
  std::optional<Identity> earlier_;  // its identity
  std::set<std::string> staged_;     // the paths whose new files count
};

}  // namespace aitch
