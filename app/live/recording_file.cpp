#include "app/live/recording_file.h"

#include "decoder/loader.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <random>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace layerline::live {
namespace {

using relay::Descriptor;

Refusal cannotWrite(const std::filesystem::path &path)
{
    return aboutFile(path,
                     {fmt::format("Cannot write it: {}. Check the folder and its free space.", relay::lastError())});
}

// Where the file system has no locks, the file counts as free.
bool lock(const Descriptor &file)
{
    return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

Status checkOrdinary(const std::filesystem::path &path)
{
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))
        return tl::unexpected(aboutFile(path, {"This is not an ordinary file. Choose another name."}));
    return {};
}

} // namespace

RecordingFile::RecordingFile(Descriptor file, std::filesystem::path path, bool isNew)
    : m_file(std::move(file)), m_path(std::move(path)), m_isNew(isNew)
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
    return recording;
}

RecordingFile::~RecordingFile()
{
    if (m_isNew && m_size == 0)
        remove();
}

void RecordingFile::add(const llcap::Record &record)
{
    m_writer.add(record);
    if (m_writer.isFull())
        writeBlock(false);
}

void RecordingFile::flush()
{
    if (!m_writer.isEmpty())
        writeBlock(false);
}

void RecordingFile::close()
{
    if (!m_writer.isEmpty() || size() > 0)
        writeBlock(true);
}

void RecordingFile::writeBlock(bool isLast)
{
    const Bytes block = m_writer.seal(isLast);
    const std::scoped_lock guard(m_mutex);
    if (m_failure)
        return;
    if ((m_size == 0 && ::ftruncate(m_file.get(), 0) != 0) || !relay::writeAll(m_file.get(), block))
        m_failure = cannotWrite(m_path);
    else
        m_size += block.size();
}

Status RecordingFile::moveTo(const std::filesystem::path &path)
{
    if (Status status = checkOrdinary(path); !status)
        return status;
    {
        const std::scoped_lock guard(m_mutex);
        if (::rename(m_path.c_str(), path.c_str()) == 0) {
            m_path = path;
            return {};
        }
        if (errno != EXDEV)
            return tl::unexpected(cannotWrite(path));
    }
    return copyTo(path);
}

Status RecordingFile::copyTo(const std::filesystem::path &path)
{
    const auto part = path.parent_path() / fmt::format(".layerline-{:08x}.part", std::random_device()());
    Descriptor copy(::open(part.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!copy)
        return tl::unexpected(cannotWrite(path));
    off_t copied = 0;
    const auto copyUpTo = [&](std::uint64_t end) {
        while (std::cmp_less(copied, end)) {
            if (::sendfile(copy.get(), m_file.get(), &copied, end - copied) <= 0)
                return false;
        }
        return ::fsync(copy.get()) == 0;
    };
    // Recording is held up only for what arrived during the first pass.
    const bool hasMost = lock(copy) && copyUpTo(size());
    const std::scoped_lock guard(m_mutex);
    if (!hasMost || !copyUpTo(m_size) || ::rename(part.c_str(), path.c_str()) != 0) {
        const Refusal refusal = cannotWrite(path);
        ::unlink(part.c_str());
        return tl::unexpected(refusal);
    }
    ::unlink(m_path.c_str());
    m_file = std::move(copy);
    m_path = path;
    return {};
}

void RecordingFile::remove()
{
    ::unlink(path().c_str());
}

std::filesystem::path RecordingFile::path() const
{
    const std::scoped_lock guard(m_mutex);
    return m_path;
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
