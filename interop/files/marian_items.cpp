#include "interop/files/marian_items.h"

#include <algorithm>
#include <array>

#include "core/base/arithmetic.h"
#include "core/base/little_endian.h"

// The file has its version, the number of items, a header for each, their names, their shapes, and
// then their values.
namespace attend {
namespace {

constexpr uint64_t kMarianBinVersion = 1;
constexpr int64_t kItemAlignment = 256;

struct ItemHeader {
  uint64_t name_bytes;  // with a NUL
  uint64_t type;
  uint64_t axes;
  uint64_t stored_bytes;  // with the padding
};

MarianItem::Type checked_type(uint64_t code, std::string_view name, std::string_view origin) {
  using enum MarianItem::Type;
  for (const MarianItem::Type type : {kText, kFloat16, kFloat32, kIntgemm8}) {
    if (type == code) return type;
  }
  throw InputError(
      "{}: {:?} is of Marian's type {:#x}, and attend reads float32, float16 and intgemm8. Give "
      "the .npz that it was converted from",
      origin, name, code);
}

// The start of `stored` that holds the item's values.
std::string_view values_in(std::string_view stored, const MarianItem& item,
                           std::string_view origin) {
  const auto check = [&](bool is_sound) {
    if (!is_sound)
      throw InputError("{} is damaged: {:?} does not fill its shape", origin, item.name);
  };
  uint64_t bytes = item.type & 0xff;
  for (const int64_t size : item.shape) {
    check(size > 0 && std::cmp_less_equal(size, stored.size() / bytes));
    bytes *= size;
  }
  if (item.type == MarianItem::kIntgemm8) bytes += sizeof(float);
  check(bytes <= stored.size());
  return stored.substr(0, bytes);
}

}  // namespace

bool begins_like_marian_bin(std::string_view file) {
  return file.size() >= 8 && ByteCursor(file, "").number<uint64_t>() == kMarianBinVersion;
}

std::vector<MarianItem> parse_marian_bin(std::string_view file, std::string_view origin) {
  constexpr uint64_t kMostAxes = 4;
  if (!begins_like_marian_bin(file)) throw InputError("{} is not a .bin of Marian's", origin);
  ByteCursor cursor(file.substr(sizeof kMarianBinVersion), origin);
  const std::vector<ItemHeader> headers = cursor.numbers<ItemHeader>(cursor.number<uint64_t>());
  std::vector<MarianItem> items;
  for (const ItemHeader& header : headers) {
    std::string_view name = cursor.bytes(header.name_bytes);
    name = name.substr(0, name.find('\0'));
    if (header.axes > kMostAxes) throw InputError("{} is damaged: {:?} has no shape", origin, name);
    items.push_back({std::string(name), checked_type(header.type, name, origin)});
  }
  for (size_t i = 0; i < items.size(); ++i) {
    const std::vector<int32_t> shape = cursor.numbers<int32_t>(headers[i].axes);
    items[i].shape.assign(shape.begin(), shape.end());
  }
  cursor.bytes(cursor.number<uint64_t>());  // padding
  for (size_t i = 0; i < items.size(); ++i)
    items[i].values = values_in(cursor.bytes(headers[i].stored_bytes), items[i], origin);
  return items;
}

std::string to_marian_bin(std::span<const MarianItem> items) {
  const auto padded = [](size_t size) -> uint64_t { return round_up(size, kItemAlignment); };
  std::string file;
  append_numbers<uint64_t>(std::array{kMarianBinVersion, items.size()}, file);
  for (const auto& [name, type, shape, values] : items)
    append_numbers<ItemHeader>(
        std::array{ItemHeader{name.size() + 1, type, shape.size(), padded(values.size())}}, file);
  for (const MarianItem& item : items) file += item.name + '\0';
  for (const MarianItem& item : items)
    append_numbers<int32_t>(std::vector<int32_t>(item.shape.begin(), item.shape.end()), file);
  const size_t padding_begins = file.size() + sizeof(uint64_t);
  append_numbers<uint64_t>(std::array{padded(padding_begins) - padding_begins}, file);
  for (const MarianItem& item : items) {
    file.resize(padded(file.size()));
    file += item.values;
  }
  file.resize(padded(file.size()));
  return file;
}

}  // namespace attend
