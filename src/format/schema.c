#include "format/schema.h"

#include "format/limits.h"
#include "format/wire.h"

/* Gives the offset of the next field if `type` has it, and steps over it. */
static uint8_t place(uint64_t type, enum wire_sample_field field, uint8_t *next)
{
	if (!(type & field))
		return 0;
	*next += 8;
	return *next - 8;
}

static void lay_out_sample(struct record_layout *layout, uint64_t type)
{
	uint8_t next = sizeof(struct wire_record_header);
	uint8_t identifier = place(type, WIRE_SAMPLE_IDENTIFIER, &next);

	layout->ip = place(type, WIRE_SAMPLE_IP, &next);
	layout->sample.task = place(type, WIRE_SAMPLE_TID, &next);
	layout->sample.time = place(type, WIRE_SAMPLE_TIME, &next);
	layout->address = place(type, WIRE_SAMPLE_ADDR, &next);
	layout->sample.id = place(type, WIRE_SAMPLE_ID, &next);
	place(type, WIRE_SAMPLE_STREAM_ID, &next);
	layout->sample.cpu = place(type, WIRE_SAMPLE_CPU, &next);
	layout->period = place(type, WIRE_SAMPLE_PERIOD, &next);
	layout->sample.size = next;
	if (identifier)
		layout->sample.id = identifier;
}

static void lay_out_trailer(struct origin_layout *trailer, uint64_t type)
{
	uint8_t next = 8;

	trailer->task = place(type, WIRE_SAMPLE_TID, &next);
	trailer->time = place(type, WIRE_SAMPLE_TIME, &next);
	trailer->id = place(type, WIRE_SAMPLE_ID, &next);
	place(type, WIRE_SAMPLE_STREAM_ID, &next);
	trailer->cpu = place(type, WIRE_SAMPLE_CPU, &next);
	if (type & WIRE_SAMPLE_IDENTIFIER)
		trailer->id = place(type, WIRE_SAMPLE_IDENTIFIER, &next);
	trailer->size = next - 8;
}

static void lay_out(struct schema *schema, struct event *event)
{
	const uint64_t beyond_plain = WIRE_SAMPLE_READ | WIRE_SAMPLE_RAW |
				      WIRE_SAMPLE_BRANCH_STACK | WIRE_SAMPLE_REGS_USER |
				      WIRE_SAMPLE_STACK_USER | WIRE_SAMPLE_WEIGHT |
				      WIRE_SAMPLE_WEIGHT_STRUCT | WIRE_SAMPLE_DATA_SRC;
	const struct event_attr *attr = &event->attr;
	struct record_layout *layout = &event->layout;

	lay_out_sample(layout, attr->sample_type);
	lay_out_trailer(&layout->trailer,
			attr_has(attr, ATTR_SAMPLE_ID_ALL) ? attr->sample_type : 0);
	layout->plain = !(attr->sample_type & beyond_plain);
	layout->default_period = attr_has(attr, ATTR_FREQ) ? 1 : MAX(attr->sample_period, 1);
	schema->lacks_time |= !layout->sample.time;
}

struct error *schema_add_event(struct schema *schema, const struct event_attr *attr,
			       const char *name, struct event **event)
{
	TRY(limit_check("the number of events", schema->events.count + 1, LIMIT_EVENTS));
	struct event *added = arena_new(&schema->arena, struct event);

	TRY_ALLOC(added);
	added->attr = *attr;
	added->index = added->leader = added->logical = (uint32_t)schema->events.count;
	added->name = arena_string(&schema->arena, name ? name : attr_name(attr).text);
	added->logical_name = added->name;
	TRY_ALLOC(added->name && vector_push(&schema->events, added));
	lay_out(schema, added);
	if (event)
		*event = added;
	return NULL;
}

struct error *schema_add_id(struct schema *schema, struct event *event, uint64_t id)
{
	if (map_pointer(&schema->by_id, id))
		return NULL;
	TRY(limit_check("the number of event ids", schema->by_id.count + 1, LIMIT_IDS));
	TRY_ALLOC(vector_push(&event->ids, id) && map_set_pointer(&schema->by_id, id, event));
	return NULL;
}

void schema_refresh(struct schema *schema)
{
	schema->lacks_time = false;
	vector_for_each(event, &schema->events)
		lay_out(schema, *event);
}

void schema_deinit(struct schema *schema)
{
	vector_for_each(event, &schema->events)
		vector_deinit(&(*event)->ids);
	vector_deinit(&schema->events);
	map_deinit(&schema->by_id);
	arena_deinit(&schema->arena);
	schema->lacks_time = false;
}
