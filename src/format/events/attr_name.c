#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "format/attr.h"
#include "format/wire.h"

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static PRINTF(2, 3) void append(struct event_name *name, const char *format, ...)
{
	size_t length = strlen(name->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name->text + length, sizeof(name->text) - length, format, arguments);
	va_end(arguments);
}

static void append_cache(struct event_name *name, uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[][2] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	uint8_t cache = config & 0xff, access = config >> 8 & 0xff, missed = config >> 16 & 0xff;

	if (cache < ARRAY_SIZE(caches) && access < ARRAY_SIZE(accesses) && missed < 2)
		append(name, "%s-%s", caches[cache], accesses[access][missed]);
	else
		append(name, "invalid-cache");
}

static void append_modifiers(struct event_name *name, const struct event_attr *attr)
{
	bool no_kernel = attr_has(attr, ATTR_EXCLUDE_KERNEL);
	bool no_user = attr_has(attr, ATTR_EXCLUDE_USER);
	bool no_hypervisor = attr_has(attr, ATTR_EXCLUDE_HV);
	bool no_host = attr_has(attr, ATTR_EXCLUDE_HOST);
	bool no_guest = attr_has(attr, ATTR_EXCLUDE_GUEST);
	bool narrowed = no_kernel || no_user || no_hypervisor;
	struct event_name letters = { "" };

	if (narrowed)
		append(&letters, "%s%s%s", no_kernel ? "" : "k", no_user ? "" : "u",
		       no_hypervisor ? "" : "h");
	append(&letters, "%.*s", attr->precise_ip, "ppp");
	/* perf leaves guests out unless there is a modifier, and names what departs from that. */
	if (no_host || no_guest == (narrowed || attr->precise_ip))
		append(&letters, "%s%s", no_host ? "" : "H", no_guest ? "" : "G");
	if (*letters.text)
		append(name, ":%s", letters.text);
}

struct event_name attr_name(const struct event_attr *attr)
{
	struct event_name name = { "" };
	/* On hybrid processors the upper half of a generic event names its PMU. */
	uint32_t generic = (uint32_t)attr->config;

	switch (attr->type) {
	case WIRE_TYPE_HARDWARE:
		append(&name, "%s",
		       generic < ARRAY_SIZE(hardware_names) ? hardware_names[generic]
							    : "unknown-hardware");
		break;
	case WIRE_TYPE_SOFTWARE:
		append(&name, "%s",
		       generic < ARRAY_SIZE(software_names) ? software_names[generic]
							    : "unknown-software");
		break;
	case WIRE_TYPE_HW_CACHE:
		append_cache(&name, attr->config);
		break;
	case WIRE_TYPE_RAW:
		append(&name, "raw 0x%" PRIx64, attr->config);
		break;
	case WIRE_TYPE_BREAKPOINT:
		append(&name, "mem:0x%" PRIx64 ":%s%s%s", attr->config1,
		       attr->bp_type & 1 ? "r" : "", attr->bp_type & 2 ? "w" : "",
		       attr->bp_type & 4 ? "x" : "");
		break;
	case WIRE_TYPE_TRACEPOINT:
		append(&name, "unknown:tracepoint_%" PRIu64, attr->config);
		return name;
	default:
		append(&name, "unknown attr type: %" PRIu32, attr->type);
		return name;
	}
	append_modifiers(&name, attr);
	return name;
}
