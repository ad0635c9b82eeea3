#include "model/platform/files.h"

#include <algorithm>
#include <cstring>
#include <ext/stdio_filebuf.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace layerline {

namespace {

int createUnnamed(const std::filesystem::path &laterName)
{
    int descriptor = ::open(laterName.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    // On a file system that cannot make one without a name, such as NFS or FAT, the name goes at once.
    if (descriptor < 0) {
        descriptor = ::open(laterName.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        if (descriptor >= 0)
            ::unlink(laterName.c_str());
    }
    return descriptor;
}

} // namespace

std::FILE *openToRead(const std::filesystem::path &path)
{
    return path == "-" ? ::fdopen(::dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe");
}

std::FILE *openToRead(Bytes content)
{
    return ::fmemopen(const_cast<std::uint8_t *>(content.data()), content.size(), "rb");
}

std::optional<std::uint64_t> sizeOfOrdinaryFile(std::FILE *file)
{
    struct stat status{};
    if (::fstat(::fileno(file), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return std::nullopt;
    return status.st_size;
}

bool mayReadAndWrite(const std::filesystem::path &path)
{
    return ::access(path.c_str(), R_OK | W_OK) == 0;
}

bool isLocked(const std::filesystem::path &path)
{
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool isInNaturalOrder(const std::filesystem::path &first, const std::filesystem::path &second)
{
    return ::strverscmp(first.c_str(), second.c_str()) < 0;
}

File File::open(const std::filesystem::path &path, IfAbsent ifAbsent)
{
    File file;
    file.m_descriptor = Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC | (ifAbsent == IfAbsent::Fail ? 0 : O_CREAT),
                                          ifAbsent == IfAbsent::CreateForOwner ? 0600 : 0666));
    return file;
}

File File::inMemory()
{
    File file;
    file.m_descriptor = Descriptor(::memfd_create("layerline", MFD_CLOEXEC));
    return file;
}

bool File::lock() const
{
    return ::flock(m_descriptor.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::unlock() const
{
    ::flock(m_descriptor.get(), LOCK_UN);
}

std::uint64_t File::size() const
{
    return std::max<off_t>(0, ::lseek(m_descriptor.get(), 0, SEEK_END));
}

std::string_view File::readAt(std::uint64_t offset, std::span<char> room) const
{
    const ssize_t count = ::pread(m_descriptor.get(), room.data(), room.size(), static_cast<off_t>(offset));
    return {room.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

// It closes its descriptor.
struct UnnamedFile::Output : __gnu_cxx::stdio_filebuf<char> {
    explicit Output(int descriptor) : stdio_filebuf(descriptor, std::ios::out) {}
};

UnnamedFile::UnnamedFile(std::filesystem::path laterName) : m_name(std::move(laterName)), m_stream(nullptr)
{
    if (const int descriptor = createUnnamed(m_name); descriptor >= 0) {
        m_output = std::make_unique<Output>(descriptor);
        m_stream.rdbuf(m_output.get());
    }
}

UnnamedFile::~UnnamedFile() = default;

bool UnnamedFile::isOpen() const
{
    return m_output != nullptr;
}

bool UnnamedFile::giveName()
{
    if (!m_stream.flush() || ::fsync(m_output->fd()) != 0)
        return false;
    const std::string self = "/proc/self/fd/" + std::to_string(m_output->fd());
    if (::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, m_name.c_str(), AT_SYMLINK_FOLLOW) == 0)
        return true;

    // A file that has lost its name cannot be given one, and is copied.
    const Descriptor copy(::open(m_name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    ssize_t count = copy ? 1 : -1;
    for (off_t offset = 0; count > 0;)
        count = ::sendfile(copy.get(), m_output->fd(), &offset, std::size_t{1} << 30);
    return count == 0 && ::fsync(copy.get()) == 0;
}

} // namespace layerline
