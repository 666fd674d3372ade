#define NCURSES_WIDECHAR 1

#include "tui/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum {
	/* Long enough for the bytes of an arrow key to come over a network together. */
	ESCAPE_MILLISECONDS = 50
};

static const struct look {
	short foreground;
	short background;
	attr_t with_colour;
	attr_t without_colour;
} looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = { -1, -1 },
	[STYLE_BAR] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
	[STYLE_HEADING] = { -1, -1, A_BOLD, A_BOLD },
	[STYLE_CURSOR] = { -1, -1, A_REVERSE, A_REVERSE },
	[STYLE_HOT] = { COLOR_RED, -1, A_BOLD, A_BOLD },
	[STYLE_WARM] = { COLOR_GREEN, -1 },
	[STYLE_SOURCE] = { COLOR_CYAN, -1, 0, A_BOLD },
	[STYLE_NOTE] = { COLOR_MAGENTA, -1 },
	[STYLE_FLAME] = { COLOR_BLACK, COLOR_YELLOW },
	[STYLE_FLAME_OTHER] = { COLOR_WHITE, COLOR_RED },
	[STYLE_FLAME_KERNEL] = { COLOR_BLACK, COLOR_CYAN },
	[STYLE_FLAME_MATCH] = { COLOR_WHITE, COLOR_MAGENTA, A_BOLD, A_BOLD | A_UNDERLINE },
};

static const int function_keys[][2] = {
	{ KEY_UP, INPUT_UP },
	{ KEY_DOWN, INPUT_DOWN },
	{ KEY_LEFT, INPUT_LEFT },
	{ KEY_RIGHT, INPUT_RIGHT },
	{ KEY_PPAGE, INPUT_PAGE_UP },
	{ KEY_NPAGE, INPUT_PAGE_DOWN },
	{ KEY_HOME, INPUT_HOME },
	{ KEY_END, INPUT_END },
	{ KEY_BTAB, INPUT_BACK_TAB },
	{ KEY_BACKSPACE, INPUT_BACKSPACE },
	{ KEY_ENTER, INPUT_ENTER },
	{ KEY_F(1), INPUT_HELP },
	{ KEY_RESIZE, TERMINAL_RESIZED },
};

/* The first three ask for an orderly end. */
static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP,	SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,
				      SIGFPE, SIGILL,  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };

/* A signal handler can reach nothing else. */
static struct {
	SCREEN *screen;
	bool has_colour;
	struct termios modes;
	char farewell[256]; /* undoes all that ncurses has sent */
	size_t farewell_size;
	struct sigaction previous[ARRAY_SIZE(ending_signals)];
	volatile sig_atomic_t signal;
} state;

bool terminal_is_usable(void)
{
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	bool can_move = cursor_address;

	del_curterm(cur_term);
	return can_move;
}

static void restore_handlers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		sigaction(ending_signals[i], &state.previous[i], NULL);
}

static void on_signal(int number)
{
	if (!state.signal && (number == SIGINT || number == SIGTERM || number == SIGHUP)) {
		state.signal = number;
		return;
	}
	UNUSED ssize_t written = write(STDOUT_FILENO, state.farewell, state.farewell_size);

	tcsetattr(STDIN_FILENO, TCSANOW, &state.modes);
	restore_handlers();
	raise(number);
}

static void catch_signals(void)
{
	state.signal = 0;
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++) {
		sigaction(ending_signals[i], NULL, &state.previous[i]);
		if (state.previous[i].sa_handler != SIG_IGN)
			sigaction(ending_signals[i], &(struct sigaction){ .sa_handler = on_signal },
				  NULL);
	}
}

static int add_to_farewell(int byte)
{
	if (state.farewell_size < sizeof(state.farewell))
		state.farewell[state.farewell_size++] = (char)byte;
	return byte;
}

static void prepare_farewell(void)
{
	const char *const steps[] = { exit_attribute_mode, cursor_normal, keypad_local,
				      exit_ca_mode };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (steps[i])
			tputs(steps[i], 1, add_to_farewell);
}

static void prepare_colours(void)
{
	const char *refusal = getenv("NO_COLOR");

	state.has_colour = (!refusal || !*refusal) && has_colors() && start_color() == OK &&
			   use_default_colors() == OK;
	for (int style = 1; state.has_colour && style < STYLE_COUNT; style++)
		init_pair((short)style, looks[style].foreground, looks[style].background);
}

struct error *terminal_open(void)
{
	/* Over ssh the user's locale is often one that this machine lacks. */
	if (!setlocale(LC_CTYPE, ""))
		setlocale(LC_CTYPE, "C.UTF-8");
	state.farewell_size = 0;
	tcgetattr(STDIN_FILENO, &state.modes);
	catch_signals();
	state.screen = newterm(NULL, stdout, stdin);
	if (!state.screen) {
		restore_handlers();
		return error_with_remedy(error_new(ERROR_UNSUPPORTED, "cannot use this terminal"),
					 "Set TERM or TERMINFO, or ask for text with --stdio.");
	}
	prepare_farewell();
	prepare_colours();
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);
	set_escdelay(ESCAPE_MILLISECONDS);
	return NULL;
}

void terminal_close(void)
{
	endwin();
	delscreen(state.screen);
	restore_handlers();
	if (state.signal)
		raise(state.signal);
}

struct error *terminal_blank(struct canvas *canvas)
{
	return canvas_reset(canvas, getmaxx(stdscr), getmaxy(stdscr));
}

void terminal_show(const struct canvas *canvas)
{
	const struct cell *cell = canvas->cells;

	erase();
	for (int y = 0; y < canvas->height; y++) {
		for (int x = 0; x < canvas->width; x++, cell++) {
			const struct look *look = &looks[cell->style];
			cchar_t character;

			if (cell->text[0] &&
			    setcchar(&character, cell->text,
				     state.has_colour ? look->with_colour : look->without_colour,
				     (short)(state.has_colour ? cell->style : 0), NULL) == OK)
				mvadd_wch(y, x, &character);
		}
	}
	refresh();
}

static bool has_hung_up(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	return poll(&input, 1, 0) > 0 && input.revents & (POLLHUP | POLLERR | POLLNVAL);
}

int terminal_read(int timeout)
{
	wint_t key = 0;

	wtimeout(stdscr, timeout);
	int kind = state.signal ? ERR : get_wch(&key);

	if (kind == ERR)
		return state.signal || has_hung_up() ? TERMINAL_GONE : INPUT_NONE;
	for (size_t i = 0; kind == KEY_CODE_YES && i < ARRAY_SIZE(function_keys); i++)
		if (key == (wint_t)function_keys[i][0])
			return function_keys[i][1];
	if (kind == KEY_CODE_YES)
		return INPUT_NONE;
	if (key == CONTROL('l'))
		clearok(curscr, TRUE);
	if (key == 0x7f || key == CONTROL('h'))
		return INPUT_BACKSPACE;
	return key == '\r' ? INPUT_ENTER : (int)key;
}
