#include "perfline/version.h"

uint32_t perfline_version(void)
{
	return PERFLINE_VERSION;
}

const char *perfline_version_text(void)
{
	return PERFLINE_VERSION_TEXT;
}
