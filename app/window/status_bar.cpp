#include "app/window/status_bar.h"

#include "views/kit/panel.h"
#include "views/kit/strings.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QToolButton>

namespace layerline {

StatusBar::StatusBar(const OpenDocument &document, FileLoader &loader)
    : m_loading(new QWidget), m_progress(new QProgressBar)
{
    auto *cancel = new QToolButton;
    cancel->setText(tr("Cancel"));
    cancel->setObjectName("Cancel");
    m_progress->setTextVisible(false);
    m_progress->setFixedWidth(180);
    m_progress->setAccessibleName(tr("Loading"));
    auto *layout = new QHBoxLayout(m_loading);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(makeLabel(tr("Loading"), "muted"));
    layout->addWidget(m_progress);
    layout->addWidget(cancel);

    QLabel *size = makeElidingLabel();
    size->setContentsMargins(8, 0, 0, 0);
    setSizeGripEnabled(false);
    addWidget(size, 1);
    addPermanentWidget(m_loading);

    connect(cancel, &QToolButton::clicked, &loader, &FileLoader::cancel);
    connect(&loader, &FileLoader::progressed, this, [this](std::optional<double> fraction) {
        m_progress->setMaximum(fraction ? 1000 : 0);
        m_progress->setValue(static_cast<int>(fraction.value_or(0) * 1000));
    });
    connect(&document, &OpenDocument::changed, size, [&document, size] {
        const Trace &trace = document.trace();
        size->setText(trace.format.empty() ? QString() : plain(trace.describeSize() + "  ·  " + trace.format));
    });
}

void StatusBar::showLoading(bool isLoading)
{
    m_progress->setMaximum(0);
    m_loading->setVisible(isLoading);
}

} // namespace layerline
