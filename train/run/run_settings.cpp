#include "train/run/run_settings.h"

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

RunSettings settings_of_new_run(const TrainRequest& request, const ConfigFiles& files) {
  RunSettings settings{files.config, {files.recipe, files.own}};
  std::set<std::string> named = apply_settings(request.overrides, kCommandLine, settings.config);
  if (request.init.empty()) return settings;
  for (const auto& [key, value] : files.own) named.insert(key);
  const auto& [folder, manifest] = settings.init.emplace(open_model(find_model(request.init)));
  settings.config.model = initial_shape(manifest.config.model, settings.config.model, named);
  settings.origin.init = {as_given(request.init), folder, manifest.identity()};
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
    if (origin.init) now.model = before.model.with_dropout_of(now.model);
    for (const SettingChange& change : changes_between(before, now)) {
      if (!files.own.contains(change.key)) keys.insert(change.key);
    }
  }
  for (const auto& [key, value] : files.own) {
    if (!origin.own.contains(key) || origin.own.at(key) != value) keys.insert(key);
  }
  for (const auto& [key, value] : origin.own) {
    if (files.is_own && !files.own.contains(key)) keys.insert(key);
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
  if (files.is_own) settings.origin.own = files.own;
}

RunSettings settings_of_resume(const TrainRequest& request, const ConfigFiles& files,
                               StoredModel newest) {
  const RunFolder run(request.out);
  RunSettings settings{fs::exists(run.config_file()) ? run.read_config() : newest.manifest.config,
                       RunOrigin::read(run.path()).value_or(RunOrigin{.is_init_known = false}),
                       std::move(newest)};
  check_is_same_init(request, settings.origin);
  if (std::error_code absent; !fs::equivalent(request.config, run.config_file(), absent)) {
    apply_changes_of(files, request.config, settings);
  }
  const SettingValues values = values_of(settings.config);
  const auto are_both_in_force = [&](const Alternatives& pair) {
    return values.at(std::string(pair.first)) != pair.lifted &&
           values.at(std::string(pair.second)) != pair.lifted;
  };
  apply_settings(with_alternatives(request.overrides, values, are_both_in_force), kCommandLine,
                 settings.config);
  return settings;
}

}  // namespace

RunSettings settings_for(const TrainRequest& request) {
  ConfigFiles files =
      load_config_files(request.config, request.variation.value_or(std::vector<std::string>()));
  files.is_own = files.is_own || request.variation;
  std::optional<StoredModel> newest = newest_readable(RunCheckpoints(request.out).all());
  RunSettings settings = newest ? settings_of_resume(request, files, *std::move(newest))
                                : settings_of_new_run(request, files);
  check(settings.config);
  return settings;
}

}  // namespace attend
