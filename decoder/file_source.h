#pragma once

#include "decoder/reader.h"

#include <cstdio>
#include <filesystem>

namespace layerline {

// A file's content in blocks, with gzip or zstd undone. It never seeks, so a pipe will do.
class FileSource
{
public:
    class Decompressor;

    static Result<std::unique_ptr<FileSource>> open(const std::filesystem::path &path);
    ~FileSource();

    // Valid until the next call. Every block but the last holds recognitionBytes; an empty one is the end.
    Bytes next();
    // Set when the content ended early because it could not be read or decompressed.
    const std::optional<Problem> &failure() const { return m_failure; }
    std::optional<double> fractionRead() const;

private:
    struct Closer {
        void operator()(std::FILE *file) const { std::fclose(file); }
    };

    FileSource(std::unique_ptr<std::FILE, Closer> file, std::optional<std::uint64_t> size);
    void refill();
    Bytes decompressBlock();

    std::unique_ptr<std::FILE, Closer> m_file;
    std::optional<std::uint64_t> m_size;
    std::uint64_t m_bytesRead = 0;
    ByteOffset m_bytesDelivered = 0;
    std::vector<std::uint8_t> m_input;
    Bytes m_unread;
    std::vector<std::uint8_t> m_output;
    std::unique_ptr<Decompressor> m_decompressor;
    std::optional<Problem> m_failure;
};

} // namespace layerline
