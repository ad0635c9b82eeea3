#include "views/live/dialogs.h"

#include "views/kit/page.h"
#include "views/kit/strings.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QSpinBox>

#include <map>

namespace layerline {
namespace {

QFormLayout *makeForm(QDialog &dialog, const QString &title)
{
    dialog.setWindowTitle(title);
    dialog.setAttribute(Qt::WA_DeleteOnClose);
    auto *form = new QFormLayout(&dialog);
    form->setContentsMargins(18, 16, 18, 14);
    form->setHorizontalSpacing(12);
    form->setVerticalSpacing(9);
    form->setSizeConstraint(QLayout::SetFixedSize);
    return form;
}

QDialogButtonBox *addButtons(QDialog &dialog, QFormLayout &form, const QString &confirmation)
{
    auto *buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(confirmation);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    form.addRow(buttons);
    return buttons;
}

QSpinBox *makeSpinBox(const QString &name, const QString &unit, int lowest, int highest, int value)
{
    auto *box = new QSpinBox;
    box->setAccessibleName(name);
    box->setSuffix(' ' + unit);
    box->setRange(lowest, highest);
    box->setSingleStep(lowest);
    box->setValue(value);
    box->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    return box;
}

// Each form of target, as a button that starts it off in the field.
QLayout *makeTargetForms(QComboBox &field)
{
    const std::array<std::array<QString, 3>, 4> forms{{
        {"local", "local", QDialog::tr("This computer")},
        {"ssh:[USER@]HOST", "ssh:", QDialog::tr("A board, through your ssh and its keys")},
        {"adb[:SERIAL]", "adb", QDialog::tr("An Android device, through your adb")},
        {"tcp:HOST:PORT", "tcp:", QDialog::tr("A layerline-relay --listen that you started")},
    }};
    auto *grid = new QGridLayout;
    grid->setVerticalSpacing(0);
    for (int row = 0; const auto &[form, start, meaning] : forms) {
        auto *button = new QPushButton(form);
        button->setProperty("role", "link");
        button->setAutoDefault(false);
        button->setAccessibleDescription(meaning);
        QObject::connect(button, &QPushButton::clicked, &field, [&field, text = start] {
            field.setEditText(text);
            field.setFocus();
        });
        grid->addWidget(button, row, 0);
        grid->addWidget(makeLabel(meaning, "muted"), row++, 1);
    }
    return grid;
}

} // namespace

ConnectDialog::ConnectDialog(QWidget *parent, const QStringList &recentTargets, int memoryMebibytes, TargetCheck check)
    : QDialog(parent),
      m_target(new QComboBox),
      m_memory(makeSpinBox(tr("Memory limit"), tr("MiB"), 16, 1 << 20, memoryMebibytes))
{
    m_target->setEditable(true);
    m_target->setInsertPolicy(QComboBox::NoInsert);
    m_target->setCompleter(nullptr); // It would turn `adb` into a remembered `adb:SERIAL`.
    m_target->setAccessibleName(tr("Target"));
    m_target->addItems(recentTargets);
    if (!recentTargets.contains("local"))
        m_target->addItem("local");
    m_target->lineEdit()->selectAll();
    QLabel *error = makeParagraph({}, "error");
    error->hide();

    QFormLayout *form = makeForm(*this, tr("Connect"));
    form->addRow(makeParagraph(tr("Connect first, and then start the application with profiling enabled."), nullptr));
    form->addRow(tr("&Target"), m_target);
    form->addRow(QString(), makeTargetForms(*m_target));
    form->addRow(tr("&Memory limit"), m_memory);
    form->addRow(QString(),
                 makeParagraph(tr("Past it the oldest inferences leave the view, but stay in the recording.")));
    form->addRow(error);
    connect(addButtons(*this, *form, tr("Connect")), &QDialogButtonBox::accepted, this,
            [this, error, check = std::move(check)] {
                error->setText(check(target()));
                error->setVisible(!error->text().isEmpty());
                if (error->text().isEmpty())
                    accept();
                else
                    m_target->setFocus();
            });
}

QString ConnectDialog::target() const
{
    return m_target->currentText().trimmed();
}

int ConnectDialog::memoryMebibytes() const
{
    return m_memory->value();
}

CountersDialog::CountersDialog(QWidget *parent, std::span<const Counter> counters, const CounterChoice &choice,
                               std::chrono::milliseconds shortestPeriod, std::chrono::milliseconds longestPeriod)
    : QDialog(parent),
      m_all(new QCheckBox(tr("&All counters, also those of processes that connect later"))),
      m_list(new QListWidget),
      m_period(makeSpinBox(tr("Period"), tr("ms"), static_cast<int>(shortestPeriod.count()),
                           static_cast<int>(longestPeriod.count()), static_cast<int>(choice.period.count())))
{
    std::map<std::uint16_t, const CounterInfo *> newest;
    for (const Counter &counter : counters) {
        if (counter.info.uid)
            newest[*counter.info.uid] = &counter.info;
    }
    for (const auto &[uid, info] : newest) {
        auto *item = new QListWidgetItem(plain(info->name), m_list);
        item->setData(Qt::UserRole, uid);
        item->setToolTip(tooltip(plain(info->name), {plain(info->description), tr("uid %1").arg(uid)}));
        item->setCheckState(!choice.uids || choice.uids->contains(uid) ? Qt::Checked : Qt::Unchecked);
    }
    m_list->setAccessibleName(tr("Counters"));
    m_all->setChecked(!choice.uids);
    connect(m_list, &QListWidget::itemChanged, this, [this](const QListWidgetItem *item) {
        if (item->checkState() == Qt::Unchecked)
            m_all->setChecked(false);
    });
    connect(m_all, &QCheckBox::clicked, this, [this](bool isChecked) {
        for (int row = 0; row < m_list->count(); ++row)
            m_list->item(row)->setCheckState(isChecked ? Qt::Checked : Qt::Unchecked);
    });

    QFormLayout *form = makeForm(*this, tr("Counters"));
    form->addRow(m_all);
    form->addRow(m_list);
    if (newest.empty()) {
        m_list->hide();
        form->addRow(makeParagraph(tr("Counters are listed here once an application has connected.")));
    }
    form->addRow(tr("Sample &every"), m_period);
    connect(addButtons(*this, *form, tr("Apply")), &QDialogButtonBox::accepted, this, &QDialog::accept);
}

CounterChoice CountersDialog::choice() const
{
    CounterChoice choice{.period = std::chrono::milliseconds(m_period->value())};
    if (m_all->isChecked())
        return choice;
    choice.uids.emplace();
    for (int row = 0; row < m_list->count(); ++row) {
        if (const QListWidgetItem *item = m_list->item(row); item->checkState() == Qt::Checked)
            choice.uids->insert(item->data(Qt::UserRole).value<std::uint16_t>());
    }
    return choice;
}

} // namespace layerline
