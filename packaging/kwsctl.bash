# SPDX-License-Identifier: GPL-2.0
# Completion for kwsctl. The words come from its own help, so they cannot fall behind.

_kwsctl() {
	local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices=

	if [ "$COMP_CWORD" -eq 1 ]; then
		choices=$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
	elif [[ $word == -* ]]; then
		choices=$("$1" "$command" --help 2>/dev/null |
			sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
	elif [ "$command" = run ] && [ "$COMP_CWORD" -eq 2 ]; then
		choices=$("$1" ops 2>/dev/null | sed '1d; s/ .*//')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _kwsctl kwsctl
