// SPDX-License-Identifier: GPL-2.0
/* The progress bar. It appears only once a command has taken a moment. */

#include <sys/ioctl.h>
#include <unistd.h>

#include "kwsctl.h"

#define FIRST_DRAW_NS	300000000
#define REDRAW_NS	90000000
#define BAR_WIDTH	30

static uint64_t expected, finished, started_at, next_draw;
static bool shown;

bool progress_wanted(void)
{
	static int terminal = -1;

	if (terminal < 0) {
		/* JSON leaves its line open between objects, where the bar would wipe it. */
		terminal = isatty(STDERR_FILENO) && !(json && isatty(STDOUT_FILENO));
		started_at = kws_deadline_in(0);
		next_draw = started_at + FIRST_DRAW_NS;
	}
	return terminal;
}

void progress_expect(uint64_t bytes)
{
	expected += bytes;
}

void progress_add(uint64_t bytes)
{
	finished += bytes;
}

/* @pending has been done too, but is not yet added. */
void progress_draw(uint64_t pending)
{
	uint64_t done = finished + pending, now = kws_deadline_in(0);
	/* A pipe has no size, and a file may grow. */
	double fraction = done < expected ? (double)done / expected : 1;
	struct winsize size = {};
	char line[128];

	if (!progress_wanted() || now < next_draw)
		return;
	next_draw = now + REDRAW_NS;
	snprintf(line, sizeof(line), "%3d%% [%-*.*s] %.0f MB, %.0f MB/s", (int)(100 * fraction),
		 BAR_WIDTH, (int)(BAR_WIDTH * fraction), "##############################", done / 1e6,
		 done * 1e3 / (now - started_at));
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fflush(stdout);
	fprintf(stderr, "\r%.*s\033[K", size.ws_col ? size.ws_col - 1 : 79,
		expected ? line : strchr(line, ']') + 2);
	shown = true;
}

/* Before anything else is printed. */
void progress_clear(void)
{
	if (shown)
		fputs("\r\033[K", stderr);
	shown = false;
}
