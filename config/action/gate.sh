#!/usr/bin/env bash
# The second step of action.yml: runs `posture report` on the files, for the log, the job's summary and SARIF.
set -euo pipefail

# fail CODE MESSAGE
fail() { echo "::error title=posture::$2"; exit "$1"; }

# add FLAG TEXT gives the flag once for each line of the text that is not blank.
add() {
  local line
  while read -r line; do
    [ -z "$line" ] || arguments+=("$1=$line")
  done <<<"${2//$'\r'/}"
}

arguments=(report)
add --filename "$INPUT_PATH"
# With no file, posture would judge whatever cluster the runner can reach.
[ ${#arguments[@]} -gt 1 ] || fail 2 "The input path is empty. Give . for the whole repository."
[[ $INPUT_UPLOAD_SARIF =~ ^(true|false)$ ]] || fail 2 "The input upload-sarif must be true or false."
[[ $INPUT_FETCH =~ ^(true|false)$ ]] || fail 2 "The input fetch must be true or false."
add --repo "$INPUT_REPO"
add --exclude "$INPUT_EXCLUDE"
add --values "$INPUT_VALUES"
case $INPUT_LEVEL in
  auto) add --default level=restricted ;;
  *) add --level "$INPUT_LEVEL" ;;
esac
case $INPUT_FAIL_ON in
  auto) add --default fail-on=blockers ;;
  '') arguments+=(--fail-on=) ;; # This overrules the gates of .posture.yaml.
  *) add --fail-on "${INPUT_FAIL_ON// /}" ;;
esac
add --namespace "$INPUT_NAMESPACE"
add --source "$INPUT_SOURCE"
add --version "$INPUT_POD_SECURITY_VERSION"

dir=$(mktemp -d "$RUNNER_TEMP/posture.XXXXXX")
code=0
"$POSTURE" "${arguments[@]}" --fetch="$INPUT_FETCH" --output=sarif </dev/null >"$dir/posture.sarif" 2>"$dir/messages" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
: >"$dir/table"
case $code in 0 | 3 | 4)
  echo "sarif-file=$dir/posture.sarif" >>"$GITHUB_OUTPUT"
  # The same verdict and messages again, so they are dropped. What was fetched is in the cache now.
  "$POSTURE" "${arguments[@]}" </dev/null >"$dir/table" 2>/dev/null || true ;;
esac

# The answer holds names from the pull request. The runner must not take them for commands, nor the summary for Markdown.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
cat "$dir/table" "$dir/messages"
echo "::$token::"
# GitHub drops a summary of more than 1 MiB.
cat "$dir/messages" "$dir/table" | LC_ALL=C awk '
  BEGIN { print "### posture\n" }
  (size += length + 5) < 1000000 { print "    " $0 }
  END { if (size >= 1000000) print "\nThe log has the rest." }' >>"$GITHUB_STEP_SUMMARY"

if [ "$INPUT_UPLOAD_SARIF" = true ] && grep -q '^warning: GitHub will ' "$dir/messages"; then
  echo "::warning title=posture::Code scanning will not show every result. The log says why."
fi

case $code in
  0) ;;
  3) fail 3 "A gate failed. The log names each workload, and 'posture fix' adds the fields that are missing." ;;
  4) fail 4 "Not everything could be judged. Mend what the log names, or accept it in .posture.yaml." ;;
  *) fail "$code" "posture gave no answer. The log says why." ;;
esac
