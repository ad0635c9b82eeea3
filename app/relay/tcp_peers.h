#pragma once

#include "app/relay/listening.h"

namespace layerline::relay {

// Whether a TCP connection comes from this machine, and is not known to be this user's or root's.
bool isOtherLocalUser(const Descriptor &socket);

} // namespace layerline::relay
