#include "cli/edition.h"

const char edition_note[] = "";
