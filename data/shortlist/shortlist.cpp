#include "data/shortlist/shortlist.h"

#include <algorithm>
#include <array>

#include "core/base/files.h"
#include "core/base/little_endian.h"

namespace attend {
namespace {

constexpr uint64_t kShortlistMagic = 0xF11A48D5013417F5;

// Boost's hash_combine over the whole 64-bit words.
uint64_t marian_checksum(std::string_view bytes) {
  uint64_t hash = 0;
  for (const uint64_t word : ByteCursor(bytes, "").numbers<uint64_t>(bytes.size() / 8))
    hash ^= word + 0x9e3779b9 + (hash << 6) + (hash >> 2);
  return hash;
}

void make_rising(TokenIds& ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
}

}  // namespace

Shortlist::Shortlist(std::vector<TokenIds> lists) : lists_(std::move(lists)) {
  for (TokenIds& list : lists_) make_rising(list);
}

Shortlist Shortlist::from_file(std::string_view content, const Vocabularies& vocabularies,
                               std::string_view origin) {
  ByteCursor file(content, origin);
  if (file.number<uint64_t>() != kShortlistMagic)
    throw InputError("{} is not a binary shortlist of Marian's", origin);
  if (const auto checksum = file.number<uint64_t>(); checksum != marian_checksum(file.rest()))
    throw InputError("{} is damaged: its checksum does not match", origin);
  const std::vector<uint64_t> header = file.numbers<uint64_t>(4);
  const uint64_t always = header[0];  // so many of the first target ids are listed for any source
  const std::vector<uint64_t> offsets = file.numbers<uint64_t>(header[2]);
  const TokenIds ids = file.numbers<TokenId>(header[3]);
  if (offsets.empty() || !std::ranges::is_sorted(offsets) || offsets.back() != ids.size())
    throw InputError("{} is damaged: its lists overlap", origin);
  const auto [sources, targets] = vocabularies.sizes();
  if (std::ssize(offsets) != sources + 1 ||
      std::ranges::any_of(ids, [&](TokenId id) { return id < 0 || id >= targets; })) {
    throw InputError("{} is the shortlist of another vocabulary", origin);
  }

  std::vector<TokenIds> lists;
  lists.reserve(sources);
  for (int64_t source = 0; source < sources; ++source)
    lists.emplace_back(ids.begin() + offsets[source], ids.begin() + offsets[source + 1]);
  for (TokenId id = 0; id < targets && std::cmp_less(id, always); ++id)
    lists[vocabularies.source().end_id()].push_back(id);
  return Shortlist(std::move(lists));
}

std::string Shortlist::to_file() const {
  std::vector<uint64_t> offsets{0};
  TokenIds ids;
  uint64_t longest = 0;
  for (const TokenIds& list : lists_) {
    ids.insert(ids.end(), list.begin(), list.end());
    offsets.push_back(ids.size());
    longest = std::max(longest, list.size());
  }
  if (lists_.back().empty()) {  // Marian refuses a file whose last list is empty
    ids.push_back(0);
    ++offsets.back();
  }
  std::string body;
  append_numbers<uint64_t>(std::array<uint64_t, 4>{0, longest, offsets.size(), ids.size()}, body);
  append_numbers<uint64_t>(offsets, body);
  append_numbers<TokenId>(ids, body);
  return signed_file(body);
}

std::string Shortlist::signed_file(std::string_view body) {
  std::string content;
  append_numbers<uint64_t>(std::array{kShortlistMagic, marian_checksum(body)}, content);
  return content.append(body);
}

Shortlist Shortlist::read(const fs::path& file, const Vocabularies& vocabularies) {
  return from_file(read_file(file), vocabularies, file.string());
}

std::string Shortlist::save(const fs::path& folder) const {
  write_file(folder / kFile, to_file());
  return kFile;
}

std::optional<Shortlist> Shortlist::of_model(const fs::path& folder,
                                             std::span<const FileRecord> files,
                                             const Vocabularies& vocabularies) {
  const auto record = std::ranges::find(files, kFile, &FileRecord::name);
  if (record == files.end()) return {};
  record->check_content(folder);
  return read(folder / kFile, vocabularies);
}

void Shortlist::add(const Shortlist& other) {
  for (size_t source = 0; source < other.lists_.size(); ++source) {
    TokenIds& list = lists_.at(source);
    list.insert(list.end(), other.lists_[source].begin(), other.lists_[source].end());
    make_rising(list);
  }
}

TokenIds Shortlist::candidates(std::span<const TokenId> source, std::span<const TokenId> further,
                               const Vocabularies& vocabularies) const {
  // A bit for each target id, since sorting would take as long as a small model's search.
  std::vector<uint64_t> is_listed(vocabularies.target().size() / 64 + 1);
  const auto add_all = [&](std::span<const TokenId> ids) {
    for (const TokenId id : ids) is_listed[id / 64] |= uint64_t{1} << (id % 64);
  };
  add_all(std::array{vocabularies.target().end_id()});
  add_all(further);
  add_all(lists_[vocabularies.source().end_id()]);
  for (const TokenId token : source) add_all(lists_[token]);
  if (!vocabularies.are_separate()) add_all(source);

  TokenIds ids;
  for (TokenId first = 0; uint64_t bits : is_listed) {
    for (; bits != 0; bits &= bits - 1) ids.push_back(first + std::countr_zero(bits));
    first += 64;
  }
  return ids;
}

}  // namespace attend
