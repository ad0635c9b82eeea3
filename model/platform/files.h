#pragma once

#include "model/platform/sockets.h"

#include <cstdio>
#include <filesystem>
#include <memory>
#include <ostream>

namespace layerline {

// Where one of these fails, errno says why.

// "-" is standard input.
std::FILE *openToRead(const std::filesystem::path &path);
std::FILE *openToRead(Bytes content);
// Empty for a pipe and the like.
std::optional<std::uint64_t> sizeOfOrdinaryFile(std::FILE *file);

bool mayReadAndWrite(const std::filesystem::path &path);
// Whether a File holds its lock.
bool isLocked(const std::filesystem::path &path);
// Digits count as numbers, so that run9 comes before run10.
bool isInNaturalOrder(const std::filesystem::path &first, const std::filesystem::path &second);

// An open file that is appended to, and read at any place.
class File
{
public:
    enum class IfAbsent : std::uint8_t { Fail, Create, CreateForOwner };
    static File open(const std::filesystem::path &path, IfAbsent ifAbsent);
    static File inMemory();

    explicit operator bool() const { return bool(m_descriptor); }
    const Descriptor &descriptor() const { return m_descriptor; }

    // False if another holds it. Where the file system has no locks, none does.
    bool lock() const;
    void unlock() const;
    std::uint64_t size() const;
    bool append(Bytes bytes) const { return writeAll(m_descriptor.get(), bytes); }
    // Empty at the end, and on failure.
    std::string_view readAt(std::uint64_t offset, std::span<char> room) const;

private:
    Descriptor m_descriptor;
};

// A file of which nothing is left, however the program ends, unless it is given its name.
class UnnamedFile
{
public:
    explicit UnnamedFile(std::filesystem::path laterName);
    ~UnnamedFile();

    bool isOpen() const;
    std::ostream &stream() { return m_stream; }
    // Once all that was written is on the disk.
    bool giveName();

private:
    struct Output;

    std::filesystem::path m_name;
    std::unique_ptr<Output> m_output;
    std::ostream m_stream;
};

} // namespace layerline
