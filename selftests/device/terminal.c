// SPDX-License-Identifier: GPL-2.0
/*
 * terminal TEXT COMMAND...: runs the command on a terminal, copies what it shows, and types Ctrl-C
 * once that holds TEXT. Exits as a shell would report the command.
 */

#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char shown[1 << 16];
	int terminal, status;
	size_t len = 0;
	ssize_t got;

	if (!forkpty(&terminal, NULL, NULL, NULL)) {
		signal(SIGINT, SIG_DFL);
		execvp(argv[2], argv + 2);
		return 127;
	}
	while ((got = read(terminal, shown + len, sizeof(shown) - 1 - len)) > 0) {
		len += got;
		if (strstr(shown, argv[1]) && write(terminal, "\003", 1) != 1)
			break;
	}
	fputs(shown, stdout);
	if (wait(&status) < 0)
		return 126;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
