# Completion for Brine's commands in bash. Load it with: source <(salt --shell-completion bash)

_brine_complete() {
  local found word lead
  mapfile -t found < <("$1" --words-after "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  # bash replaces only what follows the last = or : of a word.
  lead=${found[0]%"$2"}
  COMPREPLY=()
  for word in "${found[@]:1}"; do
    word=${word#"$lead"}
    # A minion chooses its own id, which must stay one plain word.
    [[ $word == *[^[:alnum:]_.,=@/:+-]* ]] && printf -v word %q "$word"
    COMPREPLY+=("$word")
  done
  [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[.=] ]] && compopt -o nospace
  return 0
}

complete -o default -F _brine_complete salt salt-call salt-cp salt-key salt-run
