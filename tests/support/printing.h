#pragma once

// Lets QCOMPARE show the texts that differ.

#include <QTest>

#include <string>

template <>
inline char *QTest::toString(const std::string &text)
{
    return qstrdup(text.c_str());
}
