#pragma once

#include <filesystem>
#include <string>

namespace layerline {

// Where this program is.
std::filesystem::path ownFolder();
// As `uname -m` has it.
std::string ownMachine();
bool isErrorOutputATerminal();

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
