#include "interop/marian/opus_mt.h"

#include "core/base/files.h"

namespace attend {

decltype(Vocabulary::Parts::replacements) opus_mt_replacements(const fs::path& folder) {
  const fs::path file = folder / "preprocess.sh";
  const std::string script = fs::is_regular_file(file) ? read_file(file, 1 << 20) : "";
  // Older scripts call Moses's tool, and newer ones give its rules to sed.
  if (script.find("replace-unicode-punctuation") == script.npos &&
      script.find("s/’/") == script.npos)
    return {};
  // Less the full-width digits, which their SentencePiece models fold anyway.
  return {{"’", "'"},   {"“", "\""},  {"”", "\""}, {"…", "..."}, {"━", "-"},   {"∶", ":"},
          {"。", ". "}, {"．", ". "}, {"、", ","}, {"，", ","},  {"：", ":"},  {"；", ";"},
          {"？", "?"},  {"！", "!"},  {"％", "%"}, {"～", "~"},  {"「", "\""}, {"」", "\""},
          {"《", "\""}, {"》", "\""}, {"（", "("}, {"）", ")"},  {"〈", "<"},  {"〉", ">"},
          {"【", "["},  {"】", "]"}};
}

}  // namespace attend
