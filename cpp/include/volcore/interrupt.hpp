#pragma once

namespace volcore {

/// Long loops call this between steps. The host sets it once, to a function that throws when the
/// user has asked to stop, and that is cheap otherwise.
inline void (*check_interrupt)() = [] {};

}  // namespace volcore
