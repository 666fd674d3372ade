/* Tells whether a Method's address can have changed hands, which takes the unloading of a class.
 * The JVM counts those before it frees anything, in the counters that jstat reads. */
#pragma once

#include "runtime/hotspot/vm.h"

/* Reads the count now. False also if the JVM keeps none, as with -XX:-UsePerfData. */
bool may_have_unloaded_since_sample(struct hotspot *vm);
