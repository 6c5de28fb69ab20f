#include "core/base/files.h"

#include "core/base/hash.h"
#include "core/base/json_file.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

TEST(StagingFolder, AppearsOnlyWhenPublished) {
  const ScratchFolder folder;
  {
    const StagingFolder abandoned(folder / "out");
    write_file(abandoned.path() / "a", "half");
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));

  StagingFolder staging(folder / "out/");
  write_file(staging.path() / "a", "whole");
  EXPECT_FALSE(fs::exists(folder / "out"));
  staging.publish();
  EXPECT_EQ(read_file(folder / "out/a"), "whole");
  EXPECT_THAT([&] { const StagingFolder again(folder / "out"); },
              is_refused_with("already exists"));
}

TEST(Files, FailuresGiveThePathAndTheSystemsReason) {
  EXPECT_THAT([] { read_file("/no/such"); }, is_refused_with("/no/such", "No such file"));
  EXPECT_THAT([] { write_file("/dev/full", "x"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("/dev/full: No space left")));
}

TEST(JsonFile, ChecksFormatVersionAndFields) {
  const ScratchFolder folder;
  const FileFormat format{"thing", 2};
  const auto reading = [&](const std::string& text) {
    return [&format, file = folder.write("a.json", text)] {
      read_json_file(file, format, [](const Json& json) { return json.at("size").get<int>(); });
    };
  };
  EXPECT_NO_THROW(reading(to_text(FileFormat{"thing", 1}.stamp({{"size", 1}})))());
  EXPECT_THAT(reading(to_text(FileFormat{"thing", 3}.stamp({{"size", 1}}))),
              is_refused_with("upgrade"));
  EXPECT_THAT(reading(to_text(FileFormat{"other", 1}.stamp({{"size", 1}}))),
              is_refused_with("other"));
  EXPECT_THAT(reading(to_text(format.stamp({{"sighs", 1}}))), is_refused_with("a.json", "size"));
  EXPECT_THAT(reading("{\"format\": "), is_refused_with("damaged"));
}

TEST(Hash, IsXxh3) {
  const ScratchFolder folder;
  EXPECT_EQ(hash_file(folder.write("empty", "")), "2d06800538d394c2");  // xxHash's own test vector
}

TEST(StagingFolder, RefusesAMountPointBeforeAnyWork) {
  EXPECT_THAT([] { StagingFolder("/proc", StagingFolder::Existing::kReplace); },
              is_refused_with("mount point"));
}

}  // namespace
}  // namespace attend
