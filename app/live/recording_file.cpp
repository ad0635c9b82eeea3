#include "app/live/recording_file.h"

#include "app/export/output_file.h"

#include <fmt/format.h>

namespace layerline::live {
RecordingFile::RecordingFile(File file, std::filesystem::path path, bool isNew)
    : m_path(std::move(path)), m_isNew(isNew), m_file(std::move(file))
{
}

Result<std::shared_ptr<RecordingFile>> RecordingFile::create(const std::filesystem::path &path, bool isPrivate)
{
    if (const Status status = checkOutput(path, ".llcap"); !status)
        return tl::unexpected(status.error());
    std::filesystem::path name = path;
    std::error_code isNew;
    for (int number = 1; std::filesystem::file_size(name, isNew) > 0 && !isNew; ++number)
        (name = path).replace_extension(fmt::format("{}.llcap", number));
    File file = File::open(name, isPrivate ? File::IfAbsent::CreateForOwner : File::IfAbsent::Create);
    if (!file)
        return cannotWrite(name);
    if (!file.lock())
        return refuse(name, "Another Layerline is recording to this file. Choose another name.");
    return std::shared_ptr<RecordingFile>(new RecordingFile(std::move(file), name, bool{isNew}));
}

std::shared_ptr<RecordingFile> RecordingFile::claim(const std::filesystem::path &path)
{
    File file = File::open(path, File::IfAbsent::Fail);
    if (!file || !file.lock())
        return nullptr;
    std::shared_ptr<RecordingFile> recording(new RecordingFile(std::move(file), path, true));
    recording->m_size = recording->m_file.size();
    recording->m_isClosed = recording->m_hasUnsavedData = true;
    return recording;
}

RecordingFile::~RecordingFile()
{
    if (m_isNew && m_size == 0)
        remove();
}

void RecordingFile::add(const llcap::Record &record)
{
    const std::scoped_lock guard(m_mutex);
    m_hasUnsavedData = m_hasUnsavedData || (!m_failure && std::holds_alternative<llcap::Data>(record));
    m_writer.add(record);
    if (m_writer.isFull())
        writeBlock(false);
}

void RecordingFile::flush()
{
    const std::scoped_lock guard(m_mutex);
    if (!m_writer.isEmpty())
        writeBlock(false);
}

void RecordingFile::close()
{
    const std::scoped_lock guard(m_mutex);
    if (!m_writer.isEmpty() || m_size > 0)
        writeBlock(true);
    m_isClosed = true;
}

void RecordingFile::writeBlock(bool isLast)
{
    const Bytes block = m_writer.seal(isLast);
    if (m_failure)
        return;
    if (!m_file.append(block))
        m_failure = cannotWrite(m_path).value();
    else
        m_size += block.size();
}

Status RecordingFile::saveAs(const std::filesystem::path &path)
{
    if (Status status = checkOutput(path, ".llcap", std::span(&m_path, 1)); !status)
        return status;
    std::unique_lock guard(m_mutex);
    if (!m_writer.isEmpty())
        writeBlock(false);
    const bool isGrowing = !m_isClosed && !m_failure;
    const std::vector<std::uint8_t> ending = isGrowing ? m_writer.ending() : std::vector<std::uint8_t>();
    const bool hadUnsavedData = std::exchange(m_hasUnsavedData, false);
    if (!isGrowing && !m_wasMoved && moveIntoPlace(m_path, path)) {
        m_wasMoved = true;
        m_file.unlock();
        return {};
    }
    const std::uint64_t size = m_size;
    guard.unlock();
    Status status = copyTo(path, size, ending);
    guard.lock();
    m_hasUnsavedData = m_hasUnsavedData || (hadUnsavedData && !status);
    return status;
}

Status RecordingFile::copyTo(const std::filesystem::path &path, std::uint64_t size, Bytes ending) const
{
    return writeAtomically(path, ".llcap", {}, [&](std::ostream &out) -> Status {
        std::vector<char> room(std::size_t{1} << 20);
        for (std::uint64_t copied = 0; copied < size && out;) {
            const std::string_view part =
                m_file.readAt(copied, std::span(room).first(std::min<std::uint64_t>(room.size(), size - copied)));
            if (part.empty())
                return refuse(m_path, "The recording can no longer be read. Check its disk.");
            out << part;
            copied += part.size();
        }
        out << asText(ending);
        return {};
    });
}

bool RecordingFile::hasUnsavedData() const
{
    const std::scoped_lock guard(m_mutex);
    return m_hasUnsavedData;
}

void RecordingFile::remove()
{
    std::error_code ignored;
    std::filesystem::remove(m_path, ignored);
}

std::uint64_t RecordingFile::size() const
{
    const std::scoped_lock guard(m_mutex);
    return m_size;
}

std::optional<Refusal> RecordingFile::failure() const
{
    const std::scoped_lock guard(m_mutex);
    return m_failure;
}

} // namespace layerline::live
