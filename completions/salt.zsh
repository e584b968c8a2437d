# Completion for Brine's commands in zsh. After compinit, load it with: source <(salt --shell-completion zsh)

_brine_complete() {
  local -a found
  found=("${(@f)$(${(Q)words[1]} --words-after "${words[1,CURRENT-1]} ${QIPREFIX}${PREFIX}" 2>/dev/null)}")
  shift found
  (( $#found )) || { _files; return }
  compadd -S '' -- ${(M)found:#*[.=]}
  compadd -- ${found:#*[.=]}
  return 0
}

compdef _brine_complete salt salt-call salt-cp salt-key salt-run
