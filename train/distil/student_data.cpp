#include "train/distil/student_data.h"

#include "core/base/files.h"
#include "core/base/log.h"
#include "data/prepare/prepare.h"

namespace attend {

static std::vector<LabelledFiles> texts_of(std::span<const EvaluationRecord> sets,
                                           const fs::path& folder) {
  std::vector<LabelledFiles> texts;
  for (const auto& [corpus, text] : sets) {
    ParallelFiles files{{folder / text.source.name, folder / text.target.name}};
    files.form = TextForm::kPlain;
    texts.push_back({files, {.name = corpus.name}});
  }
  return texts;
}

void prepare_student_data(const DistilFolder& folder, const Dataset& data,
                          const DistilRequest& request, const std::atomic<bool>& stop_requested) {
  const DataManifest manifest = DataManifest::read(data.folder());
  // The user has accepted the data once, and cannot mend what the teacher has made of it.
  PrepareOptions options{.validation = texts_of(manifest.validation, data.folder()),
                         .test = texts_of(manifest.test, data.folder()),
                         .out = folder.student_data(),
                         .guard = {.is_forced = true},
                         .vocabulary = {.ready = data.folder()},
                         .cleaning = {.max_length = manifest.max_length},
                         .aligns = true,
                         .stop = &stop_requested};
  // The data's own sources have been compared with the validation and test sets.
  options.cleaning.drop_overlap = !request.texts.empty() || request.splices > 0;
  std::vector<std::string> names = data.training().names();
  for (size_t number = 1; number <= request.texts.size(); ++number) {
    std::string name = fmt::format("text{}", number);
    while (std::ranges::count(names, name) > 0) name += '_';
    names.push_back(name);
  }
  for (const std::string& name : names)
    options.training.push_back({{{folder.taught_pairs(options.training.size())}}, {.name = name}});
  try {
    prepare(std::move(options));
  } catch (const PrepareStopped&) {
    log::info("Stopped before the student's data was whole. The same command makes it anew");
  }
}

}  // namespace attend
