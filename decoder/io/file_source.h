#pragma once

#include "decoder/io/decompressor.h"

#include <array>
#include <cstdio>
#include <filesystem>

namespace layerline {

// Compressed content may be this large, plus maxExpansion times its compressed size.
constexpr std::uint64_t freelyExpandedBytes = std::uint64_t{256} << 20;

// Aligned to a page: on AMD processors the kernel copies several times slower to the address that malloc would give.
struct alignas(4096) BlockBuffer : std::array<std::uint8_t, recognitionBytes> {
    static std::unique_ptr<BlockBuffer> make() { return std::make_unique_for_overwrite<BlockBuffer>(); }
};

// A file's content in blocks, with gzip or zstd undone. It never seeks, so a pipe will do.
class FileSource
{
public:
    static Result<std::unique_ptr<FileSource>> open(const std::filesystem::path &path);
    ~FileSource();

    // Valid until the next call. Every block but the last holds recognitionBytes; an empty one is the end.
    Bytes next();
    // The same into the caller's memory. Returns the part that it filled.
    Bytes readInto(std::span<std::uint8_t> space);
    // Set when the content ended early because it could not be read or decompressed.
    const std::optional<Problem> &failure() const { return m_failure; }
    std::optional<double> fractionRead() const;

private:
    struct Closer {
        void operator()(std::FILE *file) const { std::fclose(file); }
    };

    FileSource(std::unique_ptr<std::FILE, Closer> file, std::optional<std::uint64_t> size);
    std::span<std::uint8_t> readFile(std::span<std::uint8_t> space);
    void refill();
    std::size_t copyInto(std::span<std::uint8_t> space);
    std::size_t decompressInto(std::span<std::uint8_t> whole);

    std::unique_ptr<std::FILE, Closer> m_file;
    std::optional<std::uint64_t> m_size;
    std::uint64_t m_bytesRead = 0;
    ByteOffset m_bytesDelivered = 0;
    std::unique_ptr<BlockBuffer> m_input = BlockBuffer::make();
    Bytes m_unread;
    std::unique_ptr<BlockBuffer> m_output;
    std::unique_ptr<Decompressor> m_decompressor;
    std::optional<Problem> m_failure;
};

} // namespace layerline
