# shellcheck shell=bash
# For checks that run commands as a user would. Each starts in an empty folder, and ends with `((failures == 0))`.
export LC_ALL=C.UTF-8
unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
failures=0

# expect STATUS PATTERN COMMAND...: the shell pattern must match all of the output, stderr included.
expect() {
  local wanted=$1 pattern=$2 status=0 output
  shift 2
  output=$("$@" 2>&1) || status=$?
  # shellcheck disable=SC2053
  [[ $status == "$wanted" && $output == $pattern ]] && return
  printf 'FAILED: %s\n  wanted status %s and: %s\n  got status %s and: %s\n' "$*" "$wanted" "$pattern" "$status" "$output"
  failures=$((failures + 1))
}
