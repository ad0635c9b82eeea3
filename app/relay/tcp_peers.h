#pragma once

#include "app/link/sockets.h"

namespace layerline::relay {

// Whether a TCP connection comes from this machine, and is not known to be this user's or root's.
bool isOtherLocalUser(const Descriptor &socket);

} // namespace layerline::relay
