/* What sets this binary apart from an ordinary build. */
#pragma once

/* Whole lines for --version. The static binary links packaging/static.c in place of edition.c. */
extern const char edition_note[];
