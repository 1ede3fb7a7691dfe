# Part of agent-taps. Usage: /bin/sh tap-launcher.sh NODE TAP [OPTION...] -- COMMAND...
# Starts a tap without the variables that are meant for the Node of its command. The tap gives them back.
# If Node or the tap has been removed, it starts the command alone. Installations of any version share a copy of it.

# Someone may have taken the tap out of an entry, and left this script in it.
case $2 in
  */acp-tap.cjs | */mcp-tap.cjs) ;;
  *) exec "$@" ;;
esac

if [ -x "$1" ] && [ -f "$2" ]; then
  unset TAPS_CHILD_ENVIRONMENT TAPS_CHILD_NODE_OPTIONS TAPS_CHILD_NODE_DEBUG TAPS_CHILD_NODE_V8_COVERAGE

  # A shell adds variables such as PWD, and may drop one named like log.level. Linux still has them as they were.
  if [ -r /proc/self/environ ]; then
    { TAPS_CHILD_ENVIRONMENT=$(PATH=/usr/bin:/bin:$PATH; exec base64); } 2>/dev/null </proc/self/environ &&
      # No program starts if one of its variables has more than 128 KiB.
      [ "${#TAPS_CHILD_ENVIRONMENT}" -lt 130000 ] && export TAPS_CHILD_ENVIRONMENT
  fi

  [ "${NODE_OPTIONS+set}" ] && export TAPS_CHILD_NODE_OPTIONS="$NODE_OPTIONS"
  [ "${NODE_DEBUG+set}" ] && export TAPS_CHILD_NODE_DEBUG="$NODE_DEBUG"
  [ "${NODE_V8_COVERAGE+set}" ] && export TAPS_CHILD_NODE_V8_COVERAGE="$NODE_V8_COVERAGE"
  unset NODE_OPTIONS NODE_DEBUG NODE_V8_COVERAGE

  # With --tap-http the tap connects in the agent's place, so it must trust the same certificates.
  case " $TAPS_CHILD_NODE_OPTIONS " in
    *' --use-openssl-ca '*) export NODE_OPTIONS=--use-openssl-ca ;;
    *' --use-system-ca '*) "$1" --use-system-ca --version >/dev/null 2>&1 && export NODE_OPTIONS=--use-system-ca ;;
  esac
  exec "$@"
fi

# A tap that reaches a URL has no command that could start without it.
has_command() {
  while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
  [ $# -gt 0 ]
}
if ! has_command "$@"; then
  [ -x "$1" ] && shift
  printf 'agent-taps: this server cannot be reached, since %s is gone. Install agent-taps, then run taps wrap --all or taps unwrap --all.\n' "$1" >&2
  exit 127
fi

# In a subshell, since a write to a closed pipe would end this one.
(
  [ -x "$1" ] && shift
  printf 'agent-taps: not recording, since %s is gone. Install agent-taps, then run taps wrap --all or taps unwrap --all.\n' "$1" >&2
)
until [ "$1" = -- ]; do shift || exit; done
shift
exec "$@"
