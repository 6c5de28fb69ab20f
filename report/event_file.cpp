#include "report/event_file.h"

#include <bit>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "core/base/log.h"

// The file is a series of TFRecords, each an Event of TensorBoard's event.proto.
namespace attend {
namespace {

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <class T>
std::string little_endian(T value) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// CRC-32C, rotated and offset as TFRecords have it.
std::string masked_checksum(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const uint8_t byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1));
  }
  return little_endian(std::rotr(~crc, 15) + 0xA282EAD8U);
}

// The wire format of protocol buffers.
enum WireType { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field(int number, WireType type, const std::string& value) {
  return varint(number << 3 | type) + (type == kSized ? varint(value.size()) : "") + value;
}

enum EventField { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7 };

}  // namespace

EventFile::EventFile(const std::filesystem::path& folder, int64_t first_step)
    : path_(folder / fmt::format("events.out.tfevents.{:.6f}.attend", unix_seconds())) {
  constexpr int kStatusField = 1, kStart = 1;
  std::error_code shows_on_writing;
  std::filesystem::create_directories(folder, shows_on_writing);
  file_.open(path_, std::ios::binary);
  write_event(0, field(kFileVersion, kSized, "brain.Event:2"));
  write_event(first_step, field(kSessionLog, kSized, field(kStatusField, kVarint, varint(kStart))));
}

void EventFile::add(int64_t step, const std::map<std::string, double>& scalars) {
  constexpr int kValue = 1, kTag = 1, kSimpleValue = 2;
  std::string summary;
  for (const auto& [tag, value] : scalars) {
    summary += field(
        kValue, kSized,
        field(kTag, kSized, tag) + field(kSimpleValue, kFixed32, little_endian<float>(value)));
  }
  write_event(step, field(kSummary, kSized, summary));
}

void EventFile::write_event(int64_t step, const std::string& content) {
  const std::string event = field(kWallTime, kFixed64, little_endian(unix_seconds())) +
                            field(kStep, kVarint, varint(step)) + content;
  const std::string length = little_endian<uint64_t>(event.size());
  file_ << length << masked_checksum(length) << event << masked_checksum(event) << std::flush;
  if (!file_ && !std::exchange(has_failed_, true)) {
    log::warn("cannot write {}: {}. TensorBoard will lack this part", path_, std::strerror(errno));
  }
}

}  // namespace attend
