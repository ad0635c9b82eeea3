#include "app/window/login_prompt.h"

#include "app/live/channel.h"
#include "views/kit/theme.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>

#include <iostream>

namespace layerline {

LoginPrompt::LoginPrompt(const QString &question, const QString &kind)
{
    setWindowTitle(tr("Log in to the device"));
    setMinimumWidth(460);
    const qsizetype choices = question.indexOf(" (yes/no");
    auto *label = new QLabel(choices < 0 ? question.trimmed() : question.left(choices) + '?');
    label->setTextFormat(Qt::PlainText); // A server can choose these words.
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(12);
    layout->addWidget(label);
    if (choices < 0 && kind.isEmpty()) {
        m_secret = new QLineEdit;
        m_secret->setEchoMode(QLineEdit::Password);
        m_secret->setAccessibleName(label->text());
        layout->addWidget(m_secret);
    }
    auto *buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    if (kind != "none")
        buttons->addButton(m_secret      ? tr("Log in")
                           : choices < 0 ? tr("Allow")
                                         : tr("Trust this device"),
                           QDialogButtonBox::AcceptRole);
    layout->addWidget(buttons);
    // A stray Enter or space must not trust a host.
    if (!m_secret) {
        buttons->button(QDialogButtonBox::Cancel)->setDefault(true);
        buttons->button(QDialogButtonBox::Cancel)->setFocus();
    }
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

QString LoginPrompt::answer() const
{
    return m_secret ? m_secret->text() : "yes";
}

int askForSsh(char *programName, const char *question)
{
    const Parent ssh;
    qputenv("QT_LOGGING_RULES", "*=false"); // They would be taken for ssh's reason.
    int argumentCount = 1;
    const QApplication application(argumentCount, &programName);
    applyTheme(QSettings("Layerline", "Layerline").value("theme") == "dark");
    LoginPrompt prompt(QString::fromLocal8Bit(question), qEnvironmentVariable("SSH_ASKPASS_PROMPT"));
    if (prompt.exec() == QDialog::Accepted) {
        std::cout << prompt.answer().toStdString() << '\n';
        return 0;
    }
    // Otherwise ssh would try an empty password, and ask twice more.
    std::cerr << live::loginCancelled << '\n';
    ssh.terminate();
    return 1;
}

} // namespace layerline
