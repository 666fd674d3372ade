#include "view/info/coverage.h"

#include "base/formats/date.h"
#include "base/formats/text_table.h"
#include "base/text.h"

enum {
	PIECES_SHOWN = 12,
	GAPS_SHOWN = 20,
};

static uint64_t time_of_day(const struct recording *recording, uint64_t time)
{
	return wall_clock_time_of_day(&recording->header.clock, time);
}

static bool follows_gap(const struct recording *recording, const struct piece *piece)
{
	return piece != recording->pieces.items && !piece->continues;
}

static double rate_of(const struct piece *piece)
{
	/* The last piece may be so short that one sample makes it the busiest. */
	return (double)piece->samples * (double)NS_PER_SECOND /
	       (double)MAX(piece->end_time - piece->start_time, 100 * NS_PER_MS);
}

static bool is_among_busiest(const struct recording *recording, const struct piece *piece)
{
	size_t busier = 0;

	vector_for_each(other, &recording->pieces) {
		busier += rate_of(other) > rate_of(piece) ||
			  (other < piece && !(rate_of(other) < rate_of(piece)));
		if (busier == PIECES_SHOWN)
			return false;
	}
	return true;
}

static void print_pieces(const struct recording *recording, struct output *output)
{
	struct text_column columns[] = {
		{ .width = 12 }, { .left = true }, { 0 }, { .left = true }
	};
	struct text_table table = TEXT_TABLE(columns);

	output_printf(output, "\nPieces: %zu. Samples a second in %s\n", recording->pieces.count,
		      recording->pieces.count > PIECES_SHOWN ? "the busiest" : "each");
	vector_for_each(piece, &recording->pieces) {
		if (!is_among_busiest(recording, piece))
			continue;
		output_printf(text_table_cell(&table), "%.1f", rate_of(piece));
		text_table_add(&table,
			       date_to_text(time_of_day(recording, piece->start_time)).text);
		text_table_add(&table, text_duration(piece->end_time - piece->start_time).text);
		output_printf(text_table_cell(&table), "%s%s", piece->name,
			      piece->unfinished ? " (unfinished)" : "");
	}
	text_table_print(&table, output);
}

static void print_gaps(const struct recording *recording, struct output *output)
{
	size_t count = 0, seen = 0;

	vector_for_each(piece, &recording->pieces)
		count += follows_gap(recording, piece);
	output_printf(output, "\nGaps: %zu%s\n", count,
		      count > GAPS_SHOWN ? ". The latest; --json has all" : "");
	vector_for_each(piece, &recording->pieces) {
		if (!follows_gap(recording, piece) || count - seen++ > GAPS_SHOWN)
			continue;
		uint64_t start = time_of_day(recording, piece[-1].end_time);
		uint64_t end = time_of_day(recording, piece->start_time);

		output_printf(output, "  %s to %s, %s%s\n", date_to_text(start).text,
			      date_to_text(end).text, text_duration(end - MIN(start, end)).text,
			      piece[-1].boot != piece->boot ? ", over a reboot" : "");
	}
}

static void print_steps(const struct wall_clock *clock, struct output *output)
{
	const struct clock_anchor *anchors = clock->anchors.items;

	if (clock->anchors.count > 1)
		output_string(output, "\nThe clock was set, or the machine suspended\n");
	for (size_t i = 1; i < clock->anchors.count; i++)
		output_printf(output, "  from %s to %s\n",
			      date_to_text(anchors[i - 1].time_of_day + anchors[i].time -
					   anchors[i - 1].time)
				      .text,
			      date_to_text(anchors[i].time_of_day).text);
}

void coverage_print(const struct recording *recording, struct output *output)
{
	if (recording->form.kind == RECORDING_PIECES) {
		print_pieces(recording, output);
		print_gaps(recording, output);
	}
	print_steps(&recording->header.clock, output);
}

static void write_span(const struct recording *recording, struct time_span span, struct json *json)
{
	bool is_known = recording->header.clock.anchors.count;

	json_if_known(json, "start_time_of_day", time_of_day(recording, span.first), is_known);
	json_if_known(json, "end_time_of_day", time_of_day(recording, span.last), is_known);
}

void coverage_write_json(const struct recording *recording, struct json *json)
{
	write_span(recording, recording->covered, json);
	json_begin_array(json, "pieces");
	vector_for_each(piece, &recording->pieces) {
		json_begin_object(json, NULL);
		json_string(json, "file", piece->name);
		write_span(recording, (struct time_span){ piece->start_time, piece->end_time },
			   json);
		json_unsigned(json, "samples", piece->samples);
		json_bool(json, "unfinished", piece->unfinished);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "gaps");
	vector_for_each(piece, &recording->pieces) {
		if (!follows_gap(recording, piece))
			continue;
		json_begin_object(json, NULL);
		write_span(recording, (struct time_span){ piece[-1].end_time, piece->start_time },
			   json);
		json_bool(json, "reboot", piece[-1].boot != piece->boot);
		json_end_object(json);
	}
	json_end_array(json);
}
