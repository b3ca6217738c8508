// SPDX-License-Identifier: GPL-2.0
/* A timeline as a picture: a lane for each worker, and an arrow for each steal. */

#include <stdlib.h>

#include "timeline.h"

#define LEFT		210
#define WIDTH		720
#define TOP		14
#define LANE_HEIGHT	44
#define BAR_HEIGHT	26
#define LEGEND_LINE	18
/* Nested callbacks are drawn shorter, down to this depth. */
#define DEPTHS		4

/* Okabe and Ito's palette, which most colour-blind readers can tell apart. */
static const char *const colours[] = {
	"#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442",
};

#define COLOURS		(sizeof(colours) / sizeof(*colours))

/* Where a lane is, and how far it has been drawn. What is thinner than a pixel is left out. */
struct place {
	int y;
	double bars[DEPTHS], arrows;
};

static void print_text(const char *text)
{
	size_t len;

	for (; *text; text += len ?: 1) {
		len = character_length(text);
		if (!len || (unsigned char)*text < ' ' || !strncmp(text, "\xef\xbf\xbe", 3) ||
		    !strncmp(text, "\xef\xbf\xbf", 3))
			fputs("&#xfffd;", stdout);
		else if (strchr("<>&", *text))
			printf("&#%d;", *text);
		else
			fwrite(text, 1, len, stdout);
	}
}

static int lane_order(const struct lane *a, const struct lane *b)
{
	return strcmp(a->pool, b->pool) ?: a->cpu - b->cpu ?: a->pid - b->pid;
}

static double x_of(const struct timeline *t, uint64_t time)
{
	return LEFT + (double)time * WIDTH / (t->length ?: 1);
}

static void draw_axis(const struct timeline *t, int y)
{
	uint64_t step = 1000;

	for (int i = 0; t->length / step > 8; i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	for (uint64_t time = 0; time <= t->length; time += step) {
		printf("<path d='M%.1f %dV%d' stroke='#ddd'/>", x_of(t, time), TOP, y);
		printf("<text x='%.1f' y='%d' text-anchor='middle'>%g ms</text>\n", x_of(t, time),
		       y + 14, time / 1e6);
	}
}

static void draw_lanes(const struct timeline *t, struct place *places)
{
	for (size_t i = 0; i < t->nr_lanes; i++) {
		const struct lane *lane = &t->lanes[i];

		places[i].y = TOP + LANE_HEIGHT / 2;
		for (size_t j = 0; j < t->nr_lanes; j++)
			places[i].y += LANE_HEIGHT * (lane_order(&t->lanes[j], lane) < 0);
		printf("<path d='M%d %dh%d' stroke='#bbb'/><text x='6' y='%d'>", LEFT, places[i].y,
		       WIDTH, places[i].y - 3);
		print_text(lane->pool);
		printf("</text><text x='6' y='%d' fill='#555'>CPU %d, ", places[i].y + 12, lane->cpu);
		printf(lane->pid ? "worker %d</text>\n" : "inbox</text>\n", lane->pid);
	}
}

static void draw_slices(const struct timeline *t, struct place *places)
{
	for (const struct slice *s = t->slices; s < t->slices + t->nr_slices; s++) {
		unsigned int depth = s->depth < DEPTHS ? s->depth : DEPTHS - 1;
		double x = x_of(t, s->start), width = x_of(t, s->end) - x;
		double *drawn = &places[s->lane].bars[depth];
		int height = BAR_HEIGHT - 6 * depth;

		if (x + width < *drawn)
			continue;
		width = width < 1 ? 1 : width;
		*drawn = x + width;
		printf("<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'%s/>\n", x,
		       places[s->lane].y - height / 2, width, height, colours[s->function % COLOURS],
		       width > 4 ? " stroke='white'" : "");
	}
}

static void draw_steals(const struct timeline *t, struct place *places)
{
	for (const struct steal *s = t->steals; s < t->steals + t->nr_steals; s++) {
		double x = x_of(t, s->time);

		if (x < places[s->to].arrows)
			continue;
		places[s->to].arrows = x + 1;
		printf("<path d='M%.1f %dV%d' stroke='black' marker-end='url(#tip)'/>\n", x,
		       places[s->from].y, places[s->to].y);
	}
}

void timeline_write_svg(const struct timeline *t)
{
	struct place *places = checked(calloc(t->nr_lanes + 1, sizeof(*places)));
	int bottom = TOP + LANE_HEIGHT * t->nr_lanes, y = bottom + 40;

	printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' ",
	       LEFT + WIDTH + 30, y + LEGEND_LINE * ((t->nr_functions + 2) / 3));
	puts("font-family='sans-serif' font-size='12'>");
	puts("<marker id='tip' refX='7' refY='3' markerWidth='7' markerHeight='6' orient='auto'>");
	puts("<path d='M0 0L7 3L0 6z'/></marker><rect width='100%' height='100%' fill='white'/>");
	draw_axis(t, bottom);
	draw_lanes(t, places);
	draw_slices(t, places);
	draw_steals(t, places);

	printf("<text x='6' y='%d'>%zu callbacks, %zu steals</text>\n", y, t->nr_slices,
	       t->nr_steals);
	for (size_t i = 0; i < t->nr_functions; i++) {
		size_t left = LEFT + i % 3 * WIDTH / 3, line = y + i / 3 * LEGEND_LINE;

		printf("<rect x='%zu' y='%zu' width='12' height='12' fill='%s'/><text x='%zu' y='%zu'>",
		       left, line - 10, colours[i % COLOURS], left + 18, line);
		print_text(t->functions[i]);
		puts("</text>");
	}
	puts("</svg>");
	free(places);
}
