#include "app/live/recording_file.h"

#include "app/export/output_file.h"
#include "decoder/loader.h"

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

Result<std::shared_ptr<RecordingFile>> RecordingFile::create(const std::filesystem::path &path)
{
    if (const Status status = checkOrdinary(path); !status)
        return tl::unexpected(status.error());
    const bool isNew = ::access(path.c_str(), F_OK) != 0;
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file)
        return tl::unexpected(cannotWrite(path));
    if (!lock(file))
        return tl::unexpected(aboutFile(path, {"Another Layerline is recording to this file. Choose another name."}));
    return std::shared_ptr<RecordingFile>(new RecordingFile(std::move(file), path, isNew));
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
    m_refill = {};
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
    if ((m_size == 0 && ::ftruncate(m_file.get(), 0) != 0) || !relay::writeAll(m_file.get(), block))
        m_failure = cannotWrite(m_path);
    else
        m_size += block.size();
}

Status RecordingFile::saveAs(const std::filesystem::path &path)
{
    if (Status status = checkOrdinary(path); !status)
        return status;
    m_refill = {};
    std::unique_lock guard(m_mutex);
    if (!m_writer.isEmpty())
        writeBlock(false);
    const bool isGrowing = !m_isClosed && !m_failure;
    const std::vector<std::uint8_t> ending = isGrowing ? m_writer.ending() : std::vector<std::uint8_t>();
    const bool hadUnsavedData = std::exchange(m_hasUnsavedData, false);
    if (std::error_code ignored; !m_wasGivenAway && !std::filesystem::equivalent(m_path, path, ignored) &&
                                 ::rename(m_path.c_str(), path.c_str()) == 0) {
        const Status status = relay::writeAll(m_file.get(), ending) ? Status() : tl::unexpected(cannotWrite(path));
        m_wasGivenAway = !isGrowing;
        if (isGrowing)
            carryOnInNewFile();
        return status;
    }
    const std::uint64_t size = m_size;
    guard.unlock();
    Status status = copyTo(path, size, ending);
    guard.lock();
    m_hasUnsavedData = m_hasUnsavedData || (hadUnsavedData && !status);
    return status;
}

// New blocks go straight to their places, and the part before them is copied back from the saved file meanwhile.
void RecordingFile::carryOnInNewFile()
{
    Descriptor next(::open(m_path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!next || !lock(next) || ::lseek(next.get(), static_cast<off_t>(m_size), SEEK_SET) < 0) {
        m_failure = cannotWrite(m_path);
        m_wasGivenAway = true;
        return;
    }
    std::swap(m_file, next);
    m_refill = std::jthread([this, saved = std::move(next), size = m_size] {
        for (off_t from = 0, to = 0; std::cmp_less(from, size);) {
            if (::copy_file_range(saved.get(), &from, m_file.get(), &to, size - from, 0) <= 0) {
                const Refusal refusal = cannotWrite(m_path);
                const std::scoped_lock guard(m_mutex);
                m_failure = refusal;
                return;
            }
        }
    });
}

Status RecordingFile::copyTo(const std::filesystem::path &path, std::uint64_t size, Bytes ending) const
{
    return writeAtomically(path, std::span(&m_path, 1), [&](std::ostream &out) -> Status {
        std::vector<char> room(std::size_t{1} << 20);
        for (std::uint64_t copied = 0; copied < size && out;) {
            const ssize_t count =
                ::pread(m_file.get(), room.data(), std::min<std::uint64_t>(room.size(), size - copied),
                        static_cast<off_t>(copied));
            if (count <= 0)
                return tl::unexpected(aboutFile(m_path, {"The recording can no longer be read. Check its disk."}));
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
