#include "app/live/recording_file.h"

#include "app/export/output_file.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace layerline::live {
namespace {

using relay::Descriptor;

// Where the file system has no locks, the file counts as free.
bool lock(const Descriptor &file)
{
    return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

} // namespace

RecordingFile::RecordingFile(Descriptor file, std::filesystem::path path, bool isNew)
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
    Descriptor file(::open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, isPrivate ? 0600 : 0666));
    if (!file)
        return cannotWrite(name);
    if (!lock(file))
        return refuse(name, "Another Layerline is recording to this file. Choose another name.");
    return std::shared_ptr<RecordingFile>(new RecordingFile(std::move(file), name, bool{isNew}));
}

std::shared_ptr<RecordingFile> RecordingFile::claim(const std::filesystem::path &path)
{
    Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!file || !lock(file))
        return nullptr;
    std::shared_ptr<RecordingFile> recording(new RecordingFile(std::move(file), path, true));
    recording->m_size = ::lseek(recording->m_file.get(), 0, SEEK_END);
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
    if (!relay::writeAll(m_file.get(), block))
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
        ::flock(m_file.get(), LOCK_UN);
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
            const ssize_t count =
                ::pread(m_file.get(), room.data(), std::min<std::uint64_t>(room.size(), size - copied),
                        static_cast<off_t>(copied));
            if (count <= 0)
                return refuse(m_path, "The recording can no longer be read. Check its disk.");
            out.write(room.data(), count);
            copied += count;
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
    ::unlink(m_path.c_str());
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
