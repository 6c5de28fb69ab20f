#include "train/run/run_settings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "checkpoint/model_files.h"
#include "checkpoint/run_checkpoints.h"
#include "checkpoint/run_folder.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/config/settings.h"

namespace attend {
namespace {

constexpr const char* kCommandLine = "command line";

StoredModel open_model(const fs::path& folder) {
  return {folder, Manifest::read(folder)};
}

// Which of them is whole is found out later, by all ranks together.
std::optional<StoredModel> newest_readable(const std::vector<fs::path>& checkpoints) {
  for (const fs::path& folder : checkpoints | std::views::reverse) {
    try {
      return open_model(folder);
    } catch (const NewerFormatError&) {
      throw;
    } catch (const InputError&) {
      continue;
    }
  }
  return {};
}

std::string as_given(const std::string& path) {
  return (fs::path(path) / "").lexically_normal();
}

// `named` are the keys of the shape that the user has asked for.
void start_from(const fs::path& model, const std::string& given, const std::set<std::string>& named,
                RunSettings& settings) {
  const auto& [folder, manifest] = settings.init.emplace(open_model(find_model(model)));
  settings.config.model = initial_shape(manifest.config.model, settings.config.model, named);
  settings.origin.init = {given, folder, manifest.identity()};
}

RunSettings settings_of_new_run(const TrainRequest& request, const ConfigFiles& files) {
  RunSettings settings{files.config, {files.recipe, files.own, files.own_file}};
  apply_settings(request.overrides, kCommandLine, settings.config);
  const std::set<std::string> named = files.keys_named_with(request.overrides);
  if (files.is_auto) {
    if (!request.init.empty()) {
      throw InputError(
          "{} designs a model that starts from random weights, and its learning rate would undo "
          "{}. To fine-tune, take the config tiny with train.peak_lr=0.0003 "
          "train.warmup_steps=100{}, and "
          "train.minutes if you like",
          files.recipe, request.init,
          files.config.loss.guided_alignment > 0 ? " train.guided_alignment=0.1" : "");
    }
    settings.left_by_rules = named;
  }
  if (!request.init.empty()) start_from(request.init, as_given(request.init), named, settings);
  return settings;
}

// The model may be long gone, or be a run that has newer checkpoints by now.
void check_is_same_init(const TrainRequest& request, const RunOrigin& origin) {
  if (request.init.empty() || !origin.is_init_known) return;
  if (const std::optional<InitialModel>& init = origin.init) {
    const fs::path folder =
        as_given(request.init) == init->given ? fs::path(init->folder) : find_model(request.init);
    if (!Manifest::exists_in(folder) || Manifest::read(folder).identity() == init->identity) return;
  }
  throw InputError(
      "{} holds a run that began {}, and --init {} is another model. For a new run choose another "
      "--out, or leave out --init to resume this one",
      request.out,
      origin.init ? "from what was then " + origin.init->folder : "from random weights",
      request.init);
}

// The keys that `files` give another value than they did when the run last started.
std::set<std::string> keys_changed_in(const ConfigFiles& files, const RunOrigin& origin) {
  std::set<std::string> keys;
  if (files.recipe != origin.recipe && !files.recipe.empty() &&
      shipped_configs().contains(origin.recipe)) {
    const Config before = load_config(origin.recipe);
    Config now = load_config(files.recipe);
    if (origin.init) now.model = with_shape_of(now.model, before.model);
    for (const SettingChange& change : changes_between(before, now)) {
      if (!files.own.contains(change.key)) keys.insert(change.key);
    }
  }
  for (const auto& [key, value] : files.own) {
    if (!origin.own.contains(key) || origin.own.at(key) != value) keys.insert(key);
  }
  for (const auto& [key, value] : origin.own) {
    if (files.own_file == origin.own_file && !files.own.contains(key)) keys.insert(key);
  }
  return keys;
}

// Setting one of two alternatives lifts the other. Here that other one takes its value from
// `values` instead, where `keeps` says so.
std::vector<std::string> with_alternatives(std::vector<std::string> settings,
                                           const SettingValues& values,
                                           const std::function<bool(const Alternatives&)>& keeps) {
  const auto sets = [&](std::string_view key) {
    return std::ranges::any_of(
        settings, [&](const std::string& one) { return one.starts_with(std::string(key) + '='); });
  };
  for (const Alternatives& pair : kAlternatives) {
    if (sets(pair.first) == sets(pair.second) || !keeps(pair)) continue;
    const std::string other(sets(pair.first) ? pair.second : pair.first);
    settings.push_back(other + '=' + values.at(other));
  }
  return settings;
}

void apply_changes_of(const ConfigFiles& files, const std::string& name, RunSettings& settings) {
  const SettingValues values = values_of(files.config);
  std::vector<std::string> changes;
  for (const std::string& key : keys_changed_in(files, settings.origin)) {
    if (values.contains(key)) changes.push_back(key + '=' + values.at(key));
  }
  apply_settings(with_alternatives(changes, values, [](const Alternatives&) { return true; }), name,
                 settings.config);
  if (!files.recipe.empty()) settings.origin.recipe = files.recipe;
  if (files.own_file.empty()) return;
  settings.origin.own = files.own;
  settings.origin.own_file = files.own_file;
}

// Without a record, a file's value that is not the run's may be an edit, or be what an earlier
// command line overrode. Only the run's length is safe to take for an edit.
void check_file_agrees_with_run(const TrainRequest& request, const ConfigFiles& files,
                                const Config& of_run) {
  Config scratch;
  const std::set<std::string> named = apply_settings(request.overrides, kCommandLine, scratch);
  std::vector<std::string> choices;
  for (const auto& [key, value] : values_of(of_run)) {
    if (!files.own.contains(key) || files.own.at(key) == value || named.contains(key) ||
        key == "train.steps" || key == "train.epochs")
      continue;
    choices.push_back(
        fmt::format("{0}={1} as in the run, or {0}={2}", key, value, files.own.at(key)));
  }
  if (choices.empty()) return;
  throw InputError(
      "{} has other settings than {}, and no record of where they came from. Name them once: {}",
      request.out, request.config, fmt::join(choices, "; "));
}

// A timed run keeps its planned steps unless it is given other minutes, steps or epochs.
void keep_or_drop_plan(const StoppingConfig& before, RunSettings& settings) {
  StoppingConfig& now = settings.config.stopping;
  double& planned_minutes = settings.origin.planned_minutes;
  if (planned_minutes > 0 && now.minutes == planned_minutes) {
    now.steps = before.steps;
    now.minutes = before.minutes;
  }
  if (now.steps != before.steps || now.epochs != before.epochs) planned_minutes = 0;
}

// `of_checkpoint` stands in for the config.yaml of early releases, which a refused resume
// overwrote.
RunSettings changed_settings(const TrainRequest& request, const ConfigFiles& files,
                             const std::optional<RunOrigin>& origin, const Config& of_checkpoint) {
  const RunFolder run(request.out);
  std::error_code absent;
  const bool is_runs_own_file = fs::equivalent(request.config, run.config_file(), absent);
  RunSettings settings{is_runs_own_file || (origin && fs::exists(run.config_file()))
                           ? run.read_config()
                           : of_checkpoint,
                       origin.value_or(RunOrigin{.is_init_known = false})};
  const StoppingConfig before = settings.config.stopping;
  if (!is_runs_own_file) {
    if (!origin) check_file_agrees_with_run(request, files, settings.config);
    apply_changes_of(files, request.config, settings);
  }
  const SettingValues values = values_of(settings.config);
  const auto are_both_in_force = [&](const Alternatives& pair) {
    return values.at(std::string(pair.first)) != pair.lifted &&
           values.at(std::string(pair.second)) != pair.lifted;
  };
  apply_settings(with_alternatives(request.overrides, values, are_both_in_force), kCommandLine,
                 settings.config);
  keep_or_drop_plan(before, settings);
  return settings;
}

// Of a run that has started before, and has no checkpoint. With another --init it is a new one.
RunSettings settings_of_restart(const TrainRequest& request, const ConfigFiles& files,
                                const RunOrigin& origin) {
  const std::optional<InitialModel>& init = origin.init;
  if (!request.init.empty() && (!init || as_given(request.init) != init->given))
    return settings_of_new_run(request, files);
  RunSettings settings = changed_settings(request, files, origin, files.config);
  std::set<std::string> shape;
  for (const auto& [key, value] : values_of({})) shape.insert(key);
  if (init)
    start_from(request.init.empty() ? init->folder : request.init, init->given, shape, settings);
  return settings;
}

}  // namespace

RunSettings settings_for(const TrainRequest& request) {
  ConfigFiles files =
      load_config_files(request.config, request.variation.value_or(std::vector<std::string>()));
  if (request.variation) files.own_file = "the sweep";
  const std::optional<RunOrigin> origin = RunOrigin::read(request.out);
  RunSettings settings;
  if (std::optional<StoredModel> newest = newest_readable(RunCheckpoints(request.out).all())) {
    if (origin) check_is_same_init(request, *origin);
    settings = changed_settings(request, files, origin, newest->manifest.config);
    settings.newest = std::move(newest);
  } else {
    settings =
        origin ? settings_of_restart(request, files, *origin) : settings_of_new_run(request, files);
  }
  if (!settings.left_by_rules) check(settings.config);  // the rules check what they complete
  return settings;
}

}  // namespace attend
