#pragma once

#include <filesystem>
#include <string>

namespace layerline {

// Where this program is.
std::filesystem::path ownFolder();
// As `uname -m` has it.
std::string ownMachine();
bool isErrorOutputATerminal();

// Runs that program in place of this one. It returns only if it cannot, and then errno says why.
void becomeProgram(const std::filesystem::path &program, char **arguments);

// Hands back to the system what the allocator holds free.
void releaseFreedMemory();

// Of the calling thread.
void lowerPriority();

// The program that started this one. This one ends when that does.
class Parent
{
public:
    Parent();
    void terminate() const;

private:
    int m_pid;
};

} // namespace layerline
