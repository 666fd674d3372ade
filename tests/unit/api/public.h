/* The checks of support/test.h, for the errors of the public API. */
#pragma once

#include "perfline/perfline.h"
#include "support/test.h"

#define assert_done(call) assert_ok((struct error *)(call))
#define assert_refused(call, kind, words) \
	assert_fails((struct error *)(call), (enum error_kind)(kind), words)
