# Runs the command $2 in the shell $1, beside a watcher that ends the command's
# processes if the gateway dies. Only the gateway can write to descriptor 3, so
# reading it returns when the gateway is gone, however that came about.
#
# This script leads a session and a process group, both numbered $$. The watcher
# is forked twice, so that it is not a child for the command to wait for.
(
	trap '' HUP INT QUIT TERM USR1 USR2 # a command may signal its own group
	(
		read -r _ <&3
		# Programs such as timeout move to another group. Linux can list those.
		for file in /proc/[0-9]*/stat; do
			read -r stat <"$file" || continue
			set -- ${stat##*) } # state, parent, group, session, ...
			[ "$4" = $$ ] && [ "$3" != $$ ] && kill -s KILL -- "-$3"
		done
		kill -s KILL 0
	) &
) >/dev/null 2>&1
exec "$1" -c -- "$2" 3<&-
