#pragma once

#include <QDialog>

class QLineEdit;

namespace layerline {

// One of ssh's questions: a password, a passphrase, or whether to trust a host.
class LoginPrompt : public QDialog
{
    Q_OBJECT

public:
    // `kind` is what ssh puts in SSH_ASKPASS_PROMPT.
    LoginPrompt(const QString &question, const QString &kind);

    QString answer() const;

private:
    QLineEdit *m_secret = nullptr;
};

// What ssh runs as its SSH_ASKPASS. Returns the exit status.
int askForSsh(char *programName, const char *question);

} // namespace layerline
