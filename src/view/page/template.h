/* The page before and after its data. The script `embed` makes both from web/ at build time. */
#pragma once

extern const unsigned char page_template_head[];
extern const unsigned char page_template_tail[];
