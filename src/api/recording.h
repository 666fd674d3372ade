/* A public recording is an analysis. */
#pragma once

#include "analysis/file/analysis.h"
#include "perfline/recording.h"

static inline const struct analysis *analysis_of(const struct perfline_recording *recording)
{
	return (const struct analysis *)recording;
}
