#pragma once

#include <QWidget>

#include <functional>

namespace layerline {

// Lines of news above the views, which the user can dismiss.
class Banners : public QWidget
{
    Q_OBJECT

public:
    Banners();

    // Replaces the banner with the same key; an empty text removes it.
    void set(const QString &key, const QString &text, const QString &button = {}, std::function<void()> run = {});
    void clear();
    QStringList texts() const;
};

} // namespace layerline
